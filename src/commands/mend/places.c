/* Lists the places of a plan, and says for each whether its ids change. */
#include "commands/mend/rules.h"
#include "document/path.h"

bool mend_is_internal(struct collection_name name)
{
    struct span database = span_of(name.database);
    return span_is(database, "admin") || span_is(database, "config") ||
           span_is(database, "local") || span_starts_with(span_of(name.name), "system.") ||
           span_ends_with(span_of(name.name), MEND_SET_ASIDE);
}

static bool is_changed_on_server(const struct mend_plan *plan, const struct catalog_entry *entry)
{
    return plan->options->is_in_place && entry->source->kind == SOURCE_SERVER;
}

static enum mend_stay stay_of(const struct mend_plan *plan, const struct catalog_entry *entry)
{
    const struct collection *collection = entry->collection;
    if (mend_is_internal(collection->name))
        return STAY_INTERNAL;
    if (!entry->is_selected)
        return entry->is_excluded ? STAY_EXCLUDED : STAY_LEFT_OUT;
    if (collection->kind == COLLECTION_TIME_SERIES)
        return STAY_TIME_SERIES;
    if (is_changed_on_server(plan, entry) && collection->metadata.length > 0) {
        struct value capped = path_get(collection->metadata, SPAN("options.capped"));
        if (capped.type && (capped.type != BSON_TYPE_BOOL || *capped.bytes.data))
            return STAY_CAPPED;
    }
    return STAY_NEVER;
}

struct span places_fold_key(const struct mend_plan *plan, size_t scope, struct span name)
{
    bool is_mended =
        names_find(&plan->rules->tree, scope, BRANCH_ANY_ID) < plan->rules->foreign_branches &&
        id_shape_is_foreign_key(name, plan->options->to);
    return is_mended ? BRANCH_ANY_ID : name;
}

/* Returns the branch at the path's end, or NULL if memory ran out. `inherited` becomes the first
 * reason to stay that lies on the way. */
static struct branch *grow(struct mend_plan *plan, size_t collection, struct span path,
                           enum mend_stay *inherited)
{
    struct mend_rules *rules = plan->rules;
    struct buffer name = {0};
    struct branch *branch = NULL;
    for (uint32_t parent = NO_BRANCH; path.data;) {
        name.length = 0;
        enum path_part part = path_take_name(&path, &name);
        size_t scope = rules_scope(collection, parent);
        size_t number =
            names_add(&rules->tree, scope,
                      part == PART_ANY_ID ? BRANCH_ANY_ID
                      : part == PART_KEY  ? BRANCH_KEY
                                          : places_fold_key(plan, scope, buffer_span(&name)));
        if (number == BUFFER_COUNT(rules->branches, struct branch))
            buffer_add(&rules->branches, &(struct branch){.place = NO_PLACE},
                       sizeof(struct branch));
        branch = number == NO_NAME || rules->branches.failed || name.failed
                     ? NULL
                     : rules_branch(rules, number);
        if (!branch)
            break;
        *inherited = *inherited ? *inherited : branch->stay;
        parent = (uint32_t)number;
    }
    buffer_free(&name);
    return branch;
}

static bool mark(struct mend_plan *plan, struct mend_spot spot, enum mend_stay stay)
{
    enum mend_stay inherited = STAY_NEVER;
    struct branch *branch = grow(plan, spot.collection, spot.path, &inherited);
    if (branch && stay == STAY_NEVER)
        branch->is_field = true;
    else if (branch && !branch->stay)
        branch->stay = stay;
    return branch != NULL;
}

static bool mark_shard_key(struct mend_plan *plan, const struct catalog_entry *entry)
{
    if (!is_changed_on_server(plan, entry) || entry->collection->shard_key.length == 0)
        return true;
    struct cursor field;
    for (cursor_start(&field, entry->collection->shard_key); cursor_next(&field);) {
        if (!mark(plan, (struct mend_spot){entry->namesake, field.name}, STAY_SHARD_KEY))
            return false;
    }
    return true;
}

/* A declaration's `*` matches only keys in hex, so the tree must carry it to those that are mended.
 */
static bool mark_declared_maps(struct mend_plan *plan)
{
    const struct rules *declarations = &plan->options->refs.rules;
    for (size_t i = 0; i < declarations->list.count; i++) {
        const struct rule *own = &declarations->list.items[i];
        struct mend_spot spot = {own->collection, span_of(own->path)};
        if (!rule_has_target(own) && strstr(own->path, PATH_ANY_ID) &&
            !mark(plan, spot, STAY_NO_REFERENCE))
            return false;
    }
    return true;
}

static bool mark_spots(struct mend_plan *plan)
{
    const struct mend_options *options = plan->options;
    bool is_whole = true;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, i);
        plan->collections[i].stay = stay_of(plan, entry);
        plan->rules->has_excluded |=
            catalog_at(&plan->rules->all, i)->is_excluded && !entry->is_harmless &&
            entry->collection->kind != COLLECTION_VIEW && !entry->collection->is_oplog;
    }
    for (size_t i = 0; i < BUFFER_COUNT(options->keeps, struct mend_spot); i++) {
        struct mend_spot spot = BUFFER_ITEMS(options->keeps, struct mend_spot)[i];
        if (spot.path.length == 0)
            plan->collections[spot.collection].stay = STAY_KEPT;
        else
            is_whole &= mark(plan, spot, STAY_KEPT);
    }
    for (size_t i = 0; i < BUFFER_COUNT(options->fields, struct mend_spot); i++)
        is_whole &= mark(plan, BUFFER_ITEMS(options->fields, struct mend_spot)[i], STAY_NEVER);
    for (size_t i = 0; i < catalog_count(plan->catalog); i++)
        is_whole &= mark_shard_key(plan, catalog_at(plan->catalog, i));
    if (id_shape_is_foreign(options->to)) {
        is_whole &= mark_declared_maps(plan);
        plan->rules->foreign_branches = BUFFER_COUNT(plan->rules->branches, struct branch);
    }
    return is_whole;
}

/* With --to objectid, such a path stays as it is in any case. */
static bool may_refer_to_excluded(const struct mend_plan *plan, const struct ref_row *row)
{
    bool is_unknown = row->kind == REF_UNKNOWN && row->basis != BASIS_DECLARED;
    return plan->options->to != SHAPE_OBJECTID &&
           (row->is_unjudged || (is_unknown && plan->rules->has_excluded));
}

static bool add_place(struct mend_plan *plan, size_t collection, const struct ref_row *row)
{
    struct mend_place place = {
        .collection = collection, .path = row ? row->path : "_id", .row = row};
    struct branch *branch = grow(plan, collection, span_of(place.path), &place.stay);
    if (!branch)
        return false;
    enum mend_stay of_all = plan->collections[collection].stay;
    if (place.stay != STAY_KEPT && of_all)
        place.stay = of_all;
    bool is_followed =
        !row || branch->is_field || (row->kind == REF_REFERENCE && row->basis != BASIS_NAME);
    if (!place.stay && !is_followed)
        place.stay = may_refer_to_excluded(plan, row) ? STAY_UNJUDGED : STAY_NO_REFERENCE;

    /* An _id may also be declared a reference. Its own place then decides. */
    if (branch->place == NO_PLACE)
        branch->place = (uint32_t)mend_place_count(plan);
    plan->rules->collections[collection].has_declared |= row && row->basis == BASIS_DECLARED;
    for (size_t i = 0; row && row->basis == BASIS_DECLARED && i < row->targets.count; i++)
        plan->rules->collections[row->targets.items[i]].is_declared_target = true;
    buffer_add(&plan->places, &place, sizeof place);
    plan->rules->collections[collection].end_place = (uint32_t)mend_place_count(plan);
    return !plan->places.failed;
}

static bool add_places(struct mend_plan *plan, size_t *first_rows)
{
    const struct graph *refs = &plan->refs;
    for (size_t i = refs->rows.count; i-- > 0;)
        first_rows[refs->rows.items[i].collection] = i;
    for (size_t collection = 0; collection < catalog_count(plan->catalog); collection++) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, collection);
        plan->collections[collection].id_place = NO_PLACE;
        if (entry->namesake != collection || !collection_has_documents(entry->collection))
            continue;
        plan->collections[collection].id_place = (uint32_t)mend_place_count(plan);
        if (!add_place(plan, collection, NULL))
            return false;
        for (size_t i = first_rows[collection];
             i < refs->rows.count && refs->rows.items[i].collection == collection; i++) {
            if (!add_place(plan, collection, &refs->rows.items[i]))
                return false;
        }
    }
    return true;
}

bool places_make(struct mend_plan *plan, struct failure *failure)
{
    size_t count = catalog_count(plan->catalog);
    plan->collections = calloc(count, sizeof *plan->collections);
    plan->rules->collections = calloc(count, sizeof *plan->rules->collections);
    size_t *first_rows = calloc(count, sizeof *first_rows);
    bool is_whole = plan->collections && plan->rules->collections && first_rows &&
                    mark_spots(plan) && add_places(plan, first_rows);
    free(first_rows);
    return is_whole || failure_memory(failure);
}
