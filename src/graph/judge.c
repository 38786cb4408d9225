#include "graph/judge.h"

static bool is_target(const struct ref_row *row, const struct tag *value,
                      const struct key_cursor *key)
{
    if (key->tag->role != TAG_KEY)
        return false;
    if (row->basis == BASIS_CONVENTION && value->dbref != DBREF_NONE)
        return key->collection == value->dbref;
    return ref_row_has_target(row, key->collection);
}

enum ref_verdict judge_value(const struct judge *judge, uint32_t tag, uint32_t set, uint8_t side)
{
    const struct tag *value = collector_tag(judge->collector, tag);
    const struct ref_row *row = &judge->rows->items[judge_row_of(judge, tag)];
    enum ref_verdict verdict = value->flags & TAG_IS_ZERO ? REF_NO_VALUE : REF_DANGLING;
    for (struct key_cursor key = keys_of(judge->collector, set); key_cursor_next(&key);) {
        if (!(key.tag->flags & side) || !is_target(row, value, &key))
            continue;
        if (key.tag->spelling == value->spelling || value->flags & TAG_IS_NAME)
            return REF_MATCHED;
        verdict = REF_WRONG_TYPE;
    }
    return verdict;
}
