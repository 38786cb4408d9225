/* Checks the places that a user has named against those that hold ids. */
#include "base/utf8.h"
#include "commands/mend/rules.h"
#include "document/path.h"

/* The branch at the path's end, or NO_BRANCH. It sets `has_passed` if it comes by `wanted`. */
static uint32_t follow(const struct mend_plan *plan, struct mend_spot spot, uint32_t wanted,
                       bool *has_passed, struct buffer *name)
{
    uint32_t branch = NO_BRANCH;
    while (spot.path.data) {
        name->length = 0;
        enum path_part part = path_take_name(&spot.path, name);
        size_t scope = rules_scope(spot.collection, branch);
        size_t number =
            names_find(&plan->rules->tree, scope,
                       part == PART_ANY_ID ? BRANCH_ANY_ID
                       : part == PART_KEY  ? BRANCH_KEY
                                           : places_fold_key(plan, scope, buffer_span(name)));
        if (number == NO_NAME)
            return NO_BRANCH;
        branch = (uint32_t)number;
        *has_passed |= branch == wanted;
    }
    return branch;
}

static bool leads_to_ids(const struct mend_plan *plan, struct mend_spot spot, struct buffer *name)
{
    bool has_passed = false;
    uint32_t branch = follow(plan, spot, NO_BRANCH, &has_passed, name);
    uint32_t end = plan->rules->collections[spot.collection].end_place;
    for (uint32_t i = plan->collections[spot.collection].id_place; i < end && !has_passed; i++) {
        spot.path = span_of(mend_place_at(plan, i)->path);
        follow(plan, spot, branch, &has_passed, name);
    }
    return has_passed;
}

static bool check(struct mend_plan *plan, struct buffer *name, struct failure *failure)
{
    const struct mend_options *options = plan->options;
    for (size_t i = 0; i < BUFFER_COUNT(options->keeps, struct mend_spot); i++) {
        struct mend_spot spot = BUFFER_ITEMS(options->keeps, struct mend_spot)[i];
        if (spot.path.length == 0 || options->allows_idle_keeps || plan->rules->keeps_text_ids[i] ||
            leads_to_ids(plan, spot, name))
            continue;
        if (!buffer_check(name, failure))
            return false;
        const char *collection = catalog_at(plan->catalog, spot.collection)->collection->name.name;
        return failure_request(failure,
                               "there is nothing to keep, since no document of %s has an id at or "
                               "within '%s'; check its spelling",
                               utf8_excerpt(span_of(collection)).text,
                               utf8_excerpt(spot.path).text);
    }
    for (size_t i = 0; i < BUFFER_COUNT(options->fields, struct mend_spot); i++) {
        struct mend_spot spot = BUFFER_ITEMS(options->fields, struct mend_spot)[i];
        bool has_passed = false;
        uint32_t branch = follow(plan, spot, NO_BRANCH, &has_passed, name);
        if (branch == NO_BRANCH || rules_branch(plan->rules, branch)->place == NO_PLACE)
            buffer_add(&plan->idle_fields, &spot, sizeof spot);
    }
    return buffer_check(name, failure) && buffer_check(&plan->idle_fields, failure);
}

bool spots_check(struct mend_plan *plan, struct failure *failure)
{
    struct buffer name = {0};
    bool is_sound = check(plan, &name, failure);
    buffer_free(&name);
    return is_sound;
}
