/* Gives a number to each path of each collection, so that work can be done and counted by path.
 * Number N, for N below the count of collections, is the root of collection N.
 *
 * Paths are given first, by rules or options, and are then found in documents by several threads.
 * Documents that use data as field names have no end of paths, so each collection has a limit. The
 * paths that it then holds are those that come first in its documents, whatever the threads do. The
 * numbers of found paths vary from run to run. */
#ifndef DOCUMENT_PATH_TREE_H
#define DOCUMENT_PATH_TREE_H

#include "base/names_cache.h"
#include "document/path.h"

#include <pthread.h>

#define PATH_LIMIT 50000
#define PATH_BYTES_LIMIT ((size_t)4 << 20)

#define NO_PATH UINT32_MAX

struct path {
    uint32_t parent; /* NO_PATH for a root */
    uint32_t collection;
    enum path_part part;
    struct span name;
    size_t length; /* of its whole text, plus one */
};

struct path_quota {
    size_t paths;
    size_t bytes;
    bool is_spent;
};

struct path_tree {
    bool is_fixed; /* set this to find no paths beside the given ones */

    size_t collection_count;
    struct names given;
    ARRAY(bool) is_map; /* for roots and given paths: any name below counts as the star */

    pthread_mutex_t lock; /* guards all below */
    struct names found;
    ARRAY(struct path) paths;
    struct path_quota (*quotas)[2]; /* for each collection: the usual one, and that of no id */
};

void path_tree_start(struct path_tree *tree, size_t collection_count);
void path_tree_free(struct path_tree *tree);

/* Adds a path that is written as path.h describes, before any document is labelled. Its star stands
 * for names of 24 hex digits. */
uint32_t path_tree_give(struct path_tree *tree, size_t collection, struct span text);

/* Makes the stars of a given path stand for any name that no other given path has there. */
void path_tree_widen(struct path_tree *tree, uint32_t path);

/* One thread's way into a tree. Set the first three members, and leave the rest as zeros. */
struct path_labeller {
    struct path_tree *tree;
    /* Waits until all earlier documents are labelled, before a path is added. False means that the
     * work has failed. It may be NULL for a fixed tree, or for a single thread. */
    bool (*wait_turn)(const void *context);
    const void *context;

    struct names_cache *cache;
    struct names absent; /* some that a fixed tree lacks, so that the cache can hold those too */
};

void path_labeller_free(struct path_labeller *labeller);

/* Sets the path of each node but those within an id. It is NO_PATH if the tree cannot have it. */
void path_tree_label(struct path_labeller *labeller, size_t collection, struct outline *outline);

/* After that: the path at which the node's name is a value, which ends in $key. */
uint32_t path_tree_label_key(struct path_labeller *labeller, size_t collection,
                             const struct outline *outline, const struct node *node);

/* For a caller that walks documents itself. The first gives a child that is quick to find, or else
 * NO_PATH. Eight bytes of the name must be readable. The second finds or adds it. Paths that are
 * `plain`, and lead to no id, have a limit of their own, so that they crowd out no others. */
uint32_t path_tree_recall(struct path_labeller *labeller, uint32_t parent, struct span name);
uint32_t path_tree_child(struct path_labeller *labeller, uint32_t parent, struct span name,
                         bool is_plain);

/* Names for those calls. A real name holds no NUL. They are padded to eight bytes. */
#define PATH_STAR_NAME SPAN("\0" PATH_ANY_ID "\0\0\0\0\0\0")
#define PATH_KEY_NAME SPAN("\0" PATH_KEY "\0\0\0")

static inline bool path_tree_is_given(const struct path_tree *tree, uint32_t path)
{
    return path < tree->collection_count + names_count(&tree->given);
}

static inline bool path_tree_is_map(const struct path_tree *tree, uint32_t path)
{
    return path < tree->is_map.count && tree->is_map.items[path];
}

/* The calls below are for when no thread is labelling. */

static inline uint32_t path_tree_count(const struct path_tree *tree)
{
    return (uint32_t)tree->paths.count;
}

static inline const struct path *path_tree_at(const struct path_tree *tree, uint32_t path)
{
    return &tree->paths.items[path];
}

static inline bool path_tree_is_cut_short(const struct path_tree *tree, size_t collection)
{
    return tree->quotas[collection][0].is_spent;
}

void path_tree_append(const struct path_tree *tree, uint32_t path, enum path_writing writing,
                      struct buffer *out);

#endif
