#include "database/store/plan.h"

#include "document/key.h"

#define FOUR_FROM(byte) (byte), (byte) + 1, (byte) + 2, (byte) + 3
#define SIXTEEN_FROM(byte)                                                                         \
    FOUR_FROM(byte), FOUR_FROM((byte) + 4), FOUR_FROM((byte) + 8), FOUR_FROM((byte) + 12)
#define SIXTY_FOUR_FROM(byte)                                                                      \
    SIXTEEN_FROM(byte), SIXTEEN_FROM((byte) + 16), SIXTEEN_FROM((byte) + 32),                      \
        SIXTEEN_FROM((byte) + 48)

/* The one-byte key `byte`, which sorts before all others that start with it. */
static struct span edge(unsigned byte)
{
    static const uint8_t bytes[] = {SIXTY_FOUR_FROM(0), SIXTY_FOUR_FROM(64), SIXTY_FOUR_FROM(128),
                                    SIXTY_FOUR_FROM(192)};
    return (struct span){(const char *)&bytes[byte], 1};
}

static struct store_key_range range_of_types(const struct filter_condition *condition)
{
    unsigned lowest = KEY_MAX;
    unsigned highest = KEY_MIN;
    for (unsigned type = 0; type <= UINT8_MAX; type++) {
        if (filter_condition_has_type(condition, type)) {
            unsigned class = key_class_of(type);
            lowest = class < lowest ? class : lowest;
            highest = class > highest ? class : highest;
        }
    }
    return (struct store_key_range){edge(lowest), edge(highest + 1)};
}

static struct store_key_range range_of_bound(const struct filter_condition *condition)
{
    struct span bound = condition->keys.items[0];
    unsigned class = (uint8_t)*bound.data;
    if (condition->test == FILTER_GT || condition->test == FILTER_GTE)
        return (struct store_key_range){bound, edge((class == KEY_MIN ? KEY_MAX : class) + 1)};
    return (struct store_key_range){edge(class == KEY_MAX ? KEY_MIN : class), bound};
}

struct store_plan store_plan_for(const struct filter *filter)
{
    struct store_plan plan = {.range = {edge(KEY_MIN), edge(KEY_MAX)}, .count = 1};
    FOR_EACH (condition, &filter->conditions) {
        if (!span_is(condition->path, "_id") || condition->negated ||
            condition->test == FILTER_EXISTS)
            continue;
        if (condition->test == FILTER_IN) {
            plan.points = condition->keys.items;
            plan.count = condition->keys.count;
            break;
        }
        struct store_key_range range =
            condition->test == FILTER_TYPE ? range_of_types(condition) : range_of_bound(condition);
        if (span_compare(range.low, plan.range.low) > 0)
            plan.range.low = range.low;
        if (span_compare(range.high, plan.range.high) < 0)
            plan.range.high = range.high;
    }
    return plan;
}
