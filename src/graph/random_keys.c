/* find_basis, at the end, has the rules in their order. */
#include "graph/random_keys.h"

/* Beside a target that the path names, so few values are strays, unless they are a fifth of all. */
#define FEWEST_OF_SECOND_TARGET 20

/* A column that has some of the path's values. */
struct target_candidate {
    struct column *column;
    uint64_t values;
    uint64_t unexplained; /* of those, how many are in no target that is chosen so far */
    bool shares_with_target;
    const struct match_count *last_count; /* so that two spellings in one set count once */
};

struct target_search {
    struct evidence *evidence;
    struct name_hints hints;
    size_t named;                            /* the collection, or NO_NAME */
    const struct target_candidate *of_named; /* its best column, or NULL */
    bool is_own_key;
    ARRAY(struct target_candidate) candidates;
    uint64_t values;
    uint64_t objectids;
};

/* ---- Candidates */

/* The all-zero id is no evidence. */
static uint64_t weight_of(const struct target_search *search, const struct match_count *count)
{
    const struct tag *tag = evidence_tag(search->evidence, count);
    return tag->role == TAG_VALUE && tag_may_be_random(tag) && !(tag->flags & TAG_IS_ZERO)
               ? count->count
               : 0;
}

static bool meets_a_target(const struct evidence *evidence, uint32_t set)
{
    for (struct evidence_cursor at = evidence_keys(evidence, set);
         evidence->binding.keys.count > 0 && evidence_next(&at);) {
        if (at.key.tag->role != TAG_ADMITTED_KEY && evidence_has_key(evidence, at.key.tag->path))
            return true;
    }
    return false;
}

/* A collection's own key refers only if it holds the ObjectIds that are other documents' _ids. */
static struct target_candidate *candidate_for(struct target_search *search,
                                              const struct key_cursor *key)
{
    struct column *column = evidence_column(search->evidence, key);
    if (!column || !column_key_is_random(column, key->tag) ||
        (search->is_own_key && !(column->reasons & KEY_IS_ID && key->tag->kind == KIND_OBJECTID)))
        return NULL;
    if (!column->candidate) {
        array_push(&search->candidates, (struct target_candidate){.column = column});
        column->candidate = (uint32_t)search->candidates.count;
    }
    return &search->candidates.items[column->candidate - 1];
}

/* Counts for each candidate the values that it has, and that no target has. Returns those
 * of all. */
static uint64_t count_unexplained(struct target_search *search)
{
    FOR_EACH (candidate, &search->candidates) {
        candidate->unexplained = 0;
        candidate->last_count = NULL;
    }
    uint64_t total = 0;
    FOR_EACH (count, &search->evidence->counts) {
        if (weight_of(search, count) == 0 || meets_a_target(search->evidence, count->set))
            continue;
        total += count->count;
        for (struct evidence_cursor at = evidence_keys(search->evidence, count->set);
             evidence_next(&at);) {
            struct target_candidate *candidate = candidate_for(search, &at.key);
            if (candidate && candidate->last_count != count) {
                candidate->unexplained += count->count;
                candidate->last_count = count;
            }
        }
    }
    return total;
}

static bool is_of_documents(const struct target_candidate *candidate)
{
    return candidate->column->reasons != 0;
}

/* Of columns that share, a role such as parent decides first, and then how many paths name each. */
static bool is_better(const struct target_search *search, const struct target_candidate *one,
                      const struct target_candidate *other)
{
    if (!other)
        return true;
    const uint64_t *times_named = search->evidence->inference->times_named;
    size_t by_role = search->hints.link == LINK_BY_ROLE ? search->hints.collection : NO_NAME;
    int order = COMPARE(one->column->collection == by_role, other->column->collection == by_role);
    order = order ? order
                  : COMPARE(times_named[one->column->collection],
                            times_named[other->column->collection]);
    order = order ? order : COMPARE(one->values, other->values);
    return order ? order > 0
                 : evidence_compare_columns(search->evidence, one->column, other->column) < 0;
}

/* Of collections that are called alike, as user and users are, the path names the one that has
 * most. */
static void gather_candidates(struct target_search *search)
{
    search->values = count_unexplained(search);
    FOR_EACH (count, &search->evidence->counts)
        search->objectids += evidence_tag(search->evidence, count)->kind == KIND_OBJECTID
                                 ? weight_of(search, count)
                                 : 0;
    FOR_EACH (candidate, &search->candidates)
        candidate->values = candidate->unexplained;
    FOR_EACH (candidate, &search->candidates) {
        const struct target_candidate *best = search->of_named;
        bool has_more = !best || candidate->values > best->values ||
                        (candidate->values == best->values && is_better(search, candidate, best));
        if (has_more && is_of_documents(candidate) &&
            evidence_names(search->evidence, search->named, candidate->column->collection))
            search->of_named = candidate;
    }
}

static void mark_sharing_with_targets(struct target_search *search)
{
    const struct inference *inference = search->evidence->inference;
    FOR_EACH (set, &inference->columns->shared_sets) {
        if (!meets_a_target(search->evidence, *set))
            continue;
        for (struct evidence_cursor at = evidence_keys(search->evidence, *set);
             evidence_next(&at);) {
            const struct column *column = at.key.tag->role == TAG_KEY
                                              ? columns_at(inference->columns, at.key.tag->path)
                                              : NULL;
            if (column && column->candidate)
                search->candidates.items[column->candidate - 1].shares_with_target = true;
        }
    }
}

/* ---- Paths that only look like references */

/* Subdocuments' own ids, of which under a tenth were copied from documents that the path does not
 * name. */
static bool is_seldom_copied(const struct target_search *search)
{
    uint64_t copied = 0;
    FOR_EACH (candidate, &search->candidates)
        copied += candidate->values;
    return evidence_is_own_id(search->evidence) && !search->of_named &&
           10 * copied < search->values;
}

/* The field id, in which many mappers repeat a document's _id as text. */
static bool is_id_as_text(const struct target_search *search)
{
    const struct evidence *evidence = search->evidence;
    const struct column *id =
        columns_at(evidence->inference->columns,
                   evidence_schema(evidence)->collections[evidence->collection].id_path);
    if (strcmp(evidence->text, "id") != 0 || !id || !id->candidate)
        return false;
    FOR_EACH (count, &evidence->counts) {
        if (evidence_tag(evidence, count)->type == BSON_TYPE_OID)
            return false;
    }
    return 2 * id->as_text < id->of_kind[KIND_OBJECTID];
}

/* ---- By values */

static bool is_stray(const struct target_search *search, const struct target_candidate *candidate)
{
    return candidate->unexplained < FEWEST_OF_SECOND_TARGET &&
           5 * candidate->unexplained < search->values;
}

static const struct target_candidate *next_document_target(struct target_search *search)
{
    count_unexplained(search);
    bool may_share = false;
    FOR_EACH (candidate, &search->candidates)
        may_share |= candidate->unexplained > 0 && candidate->column->shares;
    if (may_share && !search->of_named)
        mark_sharing_with_targets(search);

    const struct target_candidate *best = NULL;
    FOR_EACH (candidate, &search->candidates) {
        bool is_stand_in = search->of_named
                               ? candidate->column->shares || is_stray(search, candidate)
                               : candidate->shares_with_target;
        if (candidate->unexplained > 0 && is_of_documents(candidate) && !is_stand_in &&
            is_better(search, candidate, best))
            best = candidate;
    }
    return best;
}

static const struct target_candidate *next_subdocument_target(struct target_search *search)
{
    count_unexplained(search);
    const struct target_candidate *best = NULL;
    FOR_EACH (candidate, &search->candidates) {
        if (candidate->unexplained == 0 || is_of_documents(candidate) ||
            (search->of_named && !evidence_names_subdocuments(search->evidence, candidate->column)))
            continue;
        if (!best || candidate->unexplained > best->unexplained ||
            (candidate->unexplained == best->unexplained &&
             evidence_compare_columns(search->evidence, candidate->column, best->column) < 0))
            best = candidate;
    }
    return best;
}

/* The columns that have its values. A collection that the path names comes first, and a further one
 * must then share its keys with no other. Subdocuments come last. They are often deleted with
 * nobody minding, so by themselves they need the path's name, or else all of its values. */
static bool by_values(struct target_search *search)
{
    struct evidence *evidence = search->evidence;
    const struct target_candidate *next =
        search->of_named ? search->of_named : next_document_target(search);
    for (; next; next = next_document_target(search))
        evidence_add_key(evidence, next->column->path);
    bool is_sure = evidence->binding.keys.count > 0;
    while ((next = next_subdocument_target(search))) {
        is_sure |= evidence_names_subdocuments(search->evidence, next->column);
        evidence_add_key(evidence, next->column->path);
    }
    if (!is_sure && count_unexplained(search) > 0) {
        array_free(&evidence->binding.keys);
        evidence->binding = (struct binding){0};
    }
    return evidence->binding.keys.count > 0;
}

/* ---- By name */

static bool is_only_a_subdocument_id(const struct evidence *evidence,
                                     const struct match_count *count)
{
    for (struct evidence_cursor at = evidence_keys(evidence, count->set); evidence_next(&at);) {
        if (at.key.tag->role == TAG_KEY)
            return false;
    }
    return count->set != EMPTY_SET;
}

/* Whether the value is of the usual kind and type of the column's keys. An empty collection has
 * none, and is taken to have ObjectIds. */
static bool is_usual_for(const struct column *column, const struct tag *value)
{
    if (!column)
        return value->type == BSON_TYPE_OID;
    struct key_look look = {0};
    key_look_add(&look, column, false);
    if (value->kind == KIND_TEXT)
        return value->spelling & TEXT_LOOKS_RANDOM &&
               key_look_fits((struct key_look){0, look.token_lengths}, value);
    if (2 * column->of_kind[value->kind] < column->keys)
        return false;
    if (value->kind == KIND_UUID)
        return value->spelling == column->uuid_spelling;
    return (value->type != BSON_TYPE_OID) == (2 * column->as_text > column->of_kind[KIND_OBJECTID]);
}

/* With nothing but its name to go by, a path needs values like the keys. They must not be mostly
 * the ids of subdocuments. */
static bool is_plausible(const struct target_search *search, const struct column *column)
{
    uint64_t fitting = 0;
    uint64_t embedded = 0;
    FOR_EACH (count, &search->evidence->counts) {
        uint64_t weight = weight_of(search, count);
        fitting +=
            weight > 0 && is_usual_for(column, evidence_tag(search->evidence, count)) ? weight : 0;
        embedded += is_only_a_subdocument_id(search->evidence, count) ? weight : 0;
    }
    return fitting > 0 && embedded <= search->values / 2 &&
           (search->objectids > 0 || 2 * fitting >= search->values);
}

/* A role or an abbreviation is enough only for keys other than ObjectIds, since those are the _ids
 * of everything. A subdocument's id names a collection only if the subdocument stands alone, and
 * its id is not the last field, where Mongoose puts one of its own. */
static size_t named_without_values(const struct target_search *search)
{
    const struct evidence *evidence = search->evidence;
    if (evidence_is_own_id(evidence) &&
        (evidence_is_in_array(evidence) || search->hints.is_plural ||
         schema_notes(evidence_schema(evidence), evidence->path).was_last))
        return NO_NAME;
    if (search->objectids > 0)
        return search->named;
    return search->hints.link <= LINK_BY_ROLE && !search->hints.is_foreign && !search->is_own_key
               ? search->hints.collection
               : NO_NAME;
}

static uint32_t find_plausible_key(const struct target_search *search, size_t named)
{
    const struct evidence *evidence = search->evidence;
    const struct schema_collection *target = &evidence_schema(evidence)->collections[named];
    const struct columns *columns = evidence->inference->columns;
    if ((target->documents == 0 || columns_at(columns, target->id_path)) &&
        is_plausible(search, columns_at(columns, target->id_path)))
        return target->id_path;
    const struct column *best = NULL;
    for (size_t i = 0; search->objectids == 0 && i < columns->list.count; i++) {
        const struct column *column = &columns->list.items[i];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with a count has items */
        if (column->collection == named && column_is_own_key(column) &&
            is_plausible(search, column) &&
            (!best || evidence_compare_columns(evidence, column, best) < 0))
            best = column;
    }
    return best ? best->path : NO_PATH;
}

/* The path names a collection that has none of its values, and every column of documents that has
 * some is one that shares. A path that is just its own collection's name holds a second id. */
static bool by_name(const struct target_search *search)
{
    struct evidence *evidence = search->evidence;
    size_t named = named_without_values(search);
    if (named == NO_NAME || search->of_named ||
        !evidence_schema(evidence)->collections[named].has_known_ids)
        return false;
    bool has_candidates = false;
    FOR_EACH (candidate, &search->candidates) {
        if (is_of_documents(candidate) &&
            (!candidate->column->shares || named != search->named || evidence_is_own_id(evidence)))
            return false;
        has_candidates |= is_of_documents(candidate);
    }
    const struct schema *schema = evidence_schema(evidence);
    struct named whole = naming_find(&schema->naming, catalog_at(schema->catalog, named)->database,
                                     span_of(evidence->text));
    uint32_t key = whole.is_whole && named == evidence->collection
                       ? NO_PATH
                       : find_plausible_key(search, named);
    if (key == NO_PATH && has_candidates && search->objectids > 0)
        key = schema->collections[named].id_path;
    if (key != NO_PATH)
        evidence_add_key(evidence, key);
    return key != NO_PATH;
}

static enum ref_basis find_basis(struct target_search *search)
{
    if (search->values == 0 || is_id_as_text(search))
        return BASIS_NONE;
    if (by_name(search))
        return BASIS_NAME;
    return !is_seldom_copied(search) && by_values(search) ? BASIS_VALUES : BASIS_NONE;
}

void random_keys_infer(struct evidence *evidence)
{
    const struct column *own = columns_at(evidence->inference->columns, evidence->path);
    struct target_search search = {evidence, evidence_hints(evidence),
                                   .is_own_key = own && column_is_own_key(own)};
    search.named = search.hints.link == LINK_BY_NAME ? search.hints.collection : NO_NAME;
    gather_candidates(&search);
    evidence->basis = find_basis(&search);
    FOR_EACH (candidate, &search.candidates)
        candidate->column->candidate = 0;
    array_free(&search.candidates);
}
