/* The one judge of whether a reference matches. */
#ifndef GRAPH_JUDGE_H
#define GRAPH_JUDGE_H

#include "graph/columns.h"
#include "graph/row.h"

#define NO_ROW UINT32_MAX

/* What the values of one rule, or of one inferred row, must be. */
struct binding {
    const struct rule *rule; /* NULL if the row is inferred */
    uint32_array keys;       /* paths */
    struct key_look look;
    bool follows_dbrefs;
};

struct judged_path {
    uint32_t row; /* plus one, or 0 */
    uint32_t first_binding;
};

/* Set the collector, and leave the rest as zeros. */
struct judge {
    const struct collector *collector;
    ARRAY(struct judged_path) paths;
    ARRAY(struct binding) bindings;
};

void judge_free(struct judge *judge);

/* Gives the path its row. Then add its one binding, which the judge takes over, or those of its
 * rules. */
void judge_add_row(struct judge *judge, uint32_t path, size_t row);

/* With no columns, values of every kind count as keys. */
void judge_add_rules(struct judge *judge, uint32_t path, const struct columns *columns);

/* The row of a tag of values, or NO_ROW. */
static inline uint32_t judge_row_of(const struct judge *judge, uint32_t number)
{
    const struct tag *tag = collector_tag(judge->collector, number);
    return (tag->role == TAG_VALUE && tag->path < judge->paths.count
                ? judge->paths.items[tag->path].row
                : 0) -
           1;
}

/* That of a tag whose path has a row, or NULL if no rule is for its values. */
static inline const struct binding *judge_binding_of(const struct judge *judge, uint32_t number)
{
    const struct tag *tag = collector_tag(judge->collector, number);
    return tag->branch == NO_BRANCH
               ? NULL
               : &judge->bindings.items[judge->paths.items[tag->path].first_binding + tag->branch];
}

/* Judges the values of a tag whose path has a row, if they met this set of keys. `side` is
 * TAG_BEFORE or TAG_AFTER, and says which of the keys count. */
enum ref_verdict judge_value(const struct judge *judge, uint32_t tag, uint32_t set, uint8_t side);

/* Whether each value of the tag has an admission, so that judge_admission has the last word
 * on it. */
bool judge_needs_admission(const struct judge *judge, uint32_t tag);
enum ref_verdict judge_admission(const struct judge *judge, enum ref_verdict verdict,
                                 uint32_t admission_set, uint8_t side);

/* Some values are text whatever their key is, and match by what they spell. */
bool judge_is_text_on_purpose(const struct binding *binding, const struct tag *value);

/* Whether a rule lets the tag's values dangle. */
bool judge_keeps(const struct judge *judge, uint32_t tag);

#endif
