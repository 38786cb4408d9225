/* The rows of an audit, which its steps fill in, and where a document lies. */
#ifndef COMMANDS_AUDIT_SCOPE_H
#define COMMANDS_AUDIT_SCOPE_H

#include "commands/audit/findings.h"
#include "exec/scan.h"
#include "exec/sorter.h"

#define AUDIT_NO_ROW UINT32_MAX

struct audit_row {
    struct collection_name name;
    size_array entries; /* its collections in the catalog, several with as_one */
    bool is_live;       /* its documents are known by their shard keys, and not by file and line */
    const char *caveat; /* a sentence on what the audit could not tell, or NULL */
    struct findings findings;
    size_t broken_references; /* how many of its paths have a value that no join finds */
};

typedef ARRAY(struct audit_row) audit_row_array;

/* What each step is given. */
struct audit_scope {
    const struct job *job;
    bool as_one;
    bool can_reread; /* no source is a pipe or live */
    audit_row_array *rows;
    uint32_t *entry_rows; /* for each entry of the catalog, or AUDIT_NO_ROW */
    struct sorter *list;  /* NULL unless every finding is asked for */
};

struct audit_place {
    uint32_t row;
    size_t collection;
    uint64_t position;     /* twice the line plus one, or twice the byte */
    struct span shard_key; /* a document, or no bytes */
};

static inline uint64_t audit_position_of(struct place place)
{
    return place.position << 1 | (place.unit == PLACE_LINE);
}

static inline struct audit_row *audit_row_at(const struct audit_scope *scope, size_t row)
{
    return &scope->rows->items[row];
}

static inline size_t audit_duplicate_limit(const struct audit_row *row)
{
    return row->is_live ? MANY_EXAMPLES : FEW_EXAMPLES;
}

#endif
