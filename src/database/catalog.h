/* All the collections of a job's sources, numbered together from 0. */
#ifndef DATABASE_CATALOG_H
#define DATABASE_CATALOG_H

#include "database/source.h"

struct catalog_entry {
    const struct collection *collection;
    struct source *source;
    /* Entries with one number belong to one database. That goes by its name, across sources.
     * Loose files all share the database that has none. */
    size_t database;
    /* The first entry with its database and name, which may be itself. Views count for no name. */
    size_t namesake;
    bool is_selected; /* it is among those asked for, or none was named; and it is not excluded */
    bool is_excluded; /* it is left out on purpose, also as a target */
    bool is_harmless; /* it is not read, and is known to hold no documents */
};

/* Start it as all zeros. */
struct catalog {
    ARRAY(struct source *) sources;
    ARRAY(struct catalog_entry)
    entries; /* those of each source lie together, in the order of its listing */
    struct names databases;
    struct names names;             /* scoped by database */
    size_array firsts;              /* the first entry with each of those names */
    struct names bare_names;        /* the same names, whatever their database */
    size_array bare_name_databases; /* the one database with each bare name, or NO_NAME */
    bool has_selection;
    bool seeks_only_ids; /* set it first, to have a dump's time series read by meta */
    bool allows_empty;   /* set it to have catalog_check take sources with no collection */
};

/* Lists the source and adds its collections. The catalog takes it over, also on failure. */
bool catalog_add(struct catalog *catalog, struct source *source, struct failure *failure);

/* Selects the collections so called, as NAME or DATABASE.NAME. With no names, all stay selected. It
 * fails if a name is that of none. */
bool catalog_select(struct catalog *catalog, const char *const *names, size_t name_count,
                    struct failure *failure);

/* After that: leaves out the collections so called, or the files of that name or path. It returns
 * whether there was any. */
bool catalog_exclude(struct catalog *catalog, const char *name);

/* The first entry of this name in the database, or NO_NAME. */
size_t catalog_find(const struct catalog *catalog, size_t database, struct span name);

/* The collection of the entry's database whose name has the `other` ending in place of its `own`,
 * as fs.files is for fs.chunks. NO_NAME if there is none, or if the entry's name ends otherwise. */
size_t catalog_find_fellow(const struct catalog *catalog, const struct catalog_entry *entry,
                           const char *own, const char *other);

#define DBREF_NONE ((size_t)UINT32_MAX)  /* the document has no $ref */
#define DBREF_ABSENT (DBREF_NONE - 1)    /* its database has no such collection */
#define DBREF_ELSEWHERE (DBREF_NONE - 2) /* its database is not among the sources */

/* The collection that a DBRef in this entry points into, or one of the above. */
size_t catalog_follow_dbref(const struct catalog *catalog, size_t entry, struct span dbref);

/* Reads the COLLECTION of COLLECTION.PATH: the longest NAME or DATABASE.NAME that exists. It leaves
 * the PATH in `text`, or no bytes if there is none. It fails if there is no such collection, with
 * CODE_NAMESPACE_NOT_FOUND, or if there is one in each of two databases. */
bool catalog_take_name(const struct catalog *catalog, struct span *text, size_t *collection,
                       struct failure *failure);

/* By name, and then by database. */
int catalog_compare_names(const struct catalog *catalog, size_t left, size_t right);

/* Appends "app.orders, app.users" for a message, cut short if there are many. */
void catalog_append_names(const struct catalog *catalog, struct buffer *out);

/* For a job that gives a verdict. It fails if there is nothing to read, as in a mistyped database,
 * or if a source is damaged in a way that could hide documents. */
bool catalog_check(const struct catalog *catalog, struct failure *failure);

/* Something that a job did not read. */
struct skip {
    struct collection_name name; /* its `name` is "" if it is no collection */
    const char *file;            /* "" if it is not in one */
    const char *reason;
};

typedef ARRAY(struct skip) skip_array;

/* Appends a skip for all that is excluded or passed over, whatever is selected. */
void catalog_append_skips(const struct catalog *catalog, skip_array *skips);

/* Whether nothing that may hold documents is passed over, unless the user has left it out. */
bool catalog_is_complete(const struct catalog *catalog);

/* The same, for a job that writes: the failure names the first thing that is not read. */
bool catalog_require_complete(const struct catalog *catalog, struct failure *failure);

/* After the reading: fails unless each live source was read at one moment, or was not written to.
 * Only the entries whose flag is set count; with NULL, all that are not excluded. */
bool catalog_require_one_moment(const struct catalog *catalog, const bool *watched,
                                struct failure *failure);

/* The moment of the catalog's one source, or 0 if that has none or there are several. */
uint64_t catalog_moment(const struct catalog *catalog);

/* Completes a failure to read: a server's refusal counts as trouble, and a live collection, if
 * `entry` is one, becomes the place. `entry` may be NULL. */
void catalog_blame(const struct catalog_entry *entry, struct failure *failure);

void catalog_free(struct catalog *catalog);

static inline size_t catalog_count(const struct catalog *catalog)
{
    return catalog->entries.count;
}

static inline const struct catalog_entry *catalog_at(const struct catalog *catalog, size_t number)
{
    return &catalog->entries.items[number];
}

static inline size_t catalog_source_count(const struct catalog *catalog)
{
    return catalog->sources.count;
}

static inline struct source *catalog_source(const struct catalog *catalog, size_t number)
{
    return catalog->sources.items[number];
}

#endif
