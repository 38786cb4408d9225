/* What lies within the records of a journal. A function that takes something off some bytes
 * returns false if they do not start with a whole one. What it gives points into them. */
#ifndef CHANGE_JOURNAL_CODEC_H
#define CHANGE_JOURNAL_CODEC_H

#include "database/catalog.h"
#include "database/live.h"
#include "document/id_shape.h"

struct journal_plan {
    struct span command;
    struct span source;  /* its identity */
    struct span options; /* any text that is the same for the same options */
    enum id_shape shape; /* of the new _ids, whose text may then be the key of a map */
    uint64_t matched_before;
    uint64_t matched_after;
    struct span rules;           /* those that were inferred, each with a NUL after it */
    struct span new_collections; /* names, as journal_append_name writes them */
    uint64_t unfixable;          /* as in the plan; UINT64_MAX if that is not known */
    struct span memo;
};

/* The atomic groups of one record. Start it as all zeros. */
struct journal_groups {
    ARRAY(struct atomic_group) groups;
    ARRAY(struct document_change) changes;
    ARRAY(struct atomic_guard) guards;
};

void journal_append_bytes(struct buffer *out, struct span bytes);
bool journal_take_bytes(struct span *rest, struct span *bytes);

void journal_append_name(struct buffer *out, struct collection_name name);
bool journal_take_name(struct span *rest, struct collection_name *name);

void journal_append_group(struct buffer *out, const struct atomic_group *group);

/* Replaces the groups by all that the bytes hold. */
bool journal_read_groups(struct journal_groups *groups, struct span bytes);
void journal_groups_free(struct journal_groups *groups);

/* For the text of the options: appends the lead, and then COLLECTION[.PATH]. */
void journal_append_option(struct buffer *out, const struct catalog *catalog, const char *lead,
                           size_t collection, struct span path);

void journal_append_plan(struct buffer *out, const struct journal_plan *plan);
bool journal_read_plan(struct journal_plan *plan, struct span bytes);

/* Whether it changes or removes a document, rather than adding one or leaving it as it is. */
static inline bool journal_counts_change(const struct document_change *change)
{
    return change->before.length > 0 && !span_equal(change->before, change->after);
}

uint64_t journal_count_documents(const struct atomic_group *group);

static inline struct value journal_id_of(struct span document)
{
    return document_get(document, SPAN("_id"));
}

/* A collection's name in a journal. A store file's database is only the name of the file. */
static inline struct collection_name journal_name_of(const struct catalog *catalog,
                                                     size_t collection)
{
    const struct catalog_entry *entry = catalog_at(catalog, collection);
    struct collection_name name = entry->collection->name;
    if (entry->source->kind == SOURCE_STORE)
        name.database = "";
    return name;
}

#endif
