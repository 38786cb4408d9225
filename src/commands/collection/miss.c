#include "commands/collection/miss.h"

#include "database/live.h"
#include "document/id_rules.h"

static bool matches_other_type(struct buffer *filter, const struct collection_target *target,
                               const struct query *query)
{
    if (!id_rules_swap_filter(filter, query->filter))
        return false;
    struct query swapped = {.filter = buffer_span(filter), .bounds = query->bounds, .limit = 1};
    uint64_t count = 0;
    struct failure ignored;
    return source_count(target->source, target->name, &swapped, &count, &ignored) && count > 0;
}

void miss_explain(struct filter_miss *miss, const struct collection_target *target,
                  const struct query *query)
{
    enum absence absence = source_find_absence(target->source, target->name);
    if (target->source->is_missing)
        miss->kind = MISS_NO_FILE;
    else if (absence == ABSENT_DATABASE)
        miss->kind = MISS_NO_DATABASE;
    else if (absence == ABSENT_COLLECTION)
        miss->kind = MISS_NO_COLLECTION;
    else if (matches_other_type(&miss->filter, target, query))
        miss->kind = MISS_WRONG_ID_TYPE;
}
