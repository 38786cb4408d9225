#include "jobs/change.h"

#include "base/utf8.h"
#include "document/codes.h"

/* A server would take an update without operators for a replacement, and lose the other fields. */
static bool check_shape(const struct change *change, struct failure *failure)
{
    if (change->kind == CHANGE_UPDATE && change->document.length == EMPTY_DOCUMENT.length)
        return failure_refusal(failure, CODE_FAILED_TO_PARSE,
                               "an update needs an operator, such as $set");

    struct cursor field;
    for (cursor_start(&field, change->document); cursor_next(&field);) {
        bool is_operator = *field.name.data == '$';
        if (change->kind == CHANGE_UPDATE && !is_operator) {
            (void)failure_refusal(failure, CODE_FAILED_TO_PARSE,
                                  "'%s' is no operator; write {$set: {...}}",
                                  utf8_excerpt(field.name).text);
            return failure_suggest(failure, CURE_USE_REPLACE);
        }
        if (change->kind == CHANGE_REPLACE && is_operator) {
            (void)failure_refusal(failure, CODE_DOLLAR_PREFIXED_FIELD_NAME,
                                  "a replacement cannot hold '%s'", utf8_excerpt(field.name).text);
            return failure_suggest(failure, CURE_USE_UPDATE);
        }
    }
    return true;
}

bool change_run(const struct target *target, const struct change *change,
                struct change_result *result, struct miss *miss, struct failure *failure)
{
    *result = (struct change_result){0};
    if (!check_shape(change, failure))
        return false;
    if (!source_change(target->source, target->name, change, result, failure))
        return false;
    if (result->matched == 0) {
        struct query query = query_for(change->filter, 1);
        miss_explain(miss, target, &query);
    }
    return true;
}
