/* find_basis, at the end, has the rules in their order. */
#include "graph/infer.h"

/* A collection whose _ids some of the path's values are. */
struct target_candidate {
    size_t collection;
    uint64_t values;
    uint64_t unexplained; /* of those, how many are in no target that is chosen so far */
    bool shares_with_target;
    size_t last_count; /* so that two spellings in one set count once */
};

/* What is known of one path. */
struct evidence {
    struct inference *inference;
    const struct collector *collector;
    const struct catalog *catalog;
    struct ref_row *row;
    const struct match_count *counts;
    const struct match_count *end;
    size_t database;
    struct named named;
    ARRAY(struct target_candidate) candidates;
    uint64_t values;
};

/* ---- What is known of each collection */

static bool is_id_key(const struct key_cursor *key)
{
    return key->tag->role == TAG_KEY && key->tag->kind == KIND_OBJECTID;
}

static void note_shared_set(struct inference *inference, uint32_t set, size_t *last_in_database,
                            uint32_t *last_set)
{
    const struct collector *collector = inference->collector;
    const struct catalog *catalog = collector->job->catalog;
    bool is_shared = false;
    for (struct key_cursor key = keys_of(collector, set); key_cursor_next(&key);) {
        if (key.tag->role != TAG_KEY)
            continue;
        size_t *other = &last_in_database[catalog_at(catalog, key.collection)->database];
        inference->collections[key.collection].has_twins |= last_set[key.collection] == set;
        last_set[key.collection] = set;
        if (is_id_key(&key) && *other != key.collection && *other != NO_NAME &&
            last_set[*other] == set)
            is_shared = inference->collections[key.collection].shares =
                inference->collections[*other].shares = true;
        *other = key.collection;
    }
    if (is_shared)
        array_push(&inference->shared_sets, set);
}

static void find_sharing(struct inference *inference)
{
    const struct catalog *catalog = inference->collector->job->catalog;
    const struct tag_sets *sets = join_sets(inference->collector->join);
    size_t *last_in_database = xcalloc(names_count(&catalog->databases), sizeof *last_in_database);
    uint32_t *last_set = xcalloc(catalog_count(catalog), sizeof *last_set);
    for (size_t i = 0; i < names_count(&catalog->databases); i++)
        last_in_database[i] = NO_NAME;
    for (uint32_t set = 1; set < sets->sets.count; set++) {
        if (sets->sets.items[set].keys > 0)
            note_shared_set(inference, set, last_in_database, last_set);
    }
    free(last_in_database);
    free(last_set);
}

static void count_ids(struct inference *inference)
{
    const struct tag_sets *sets = join_sets(inference->collector->join);
    for (uint32_t i = 0; i < sets->counts.count; i++) {
        const struct tag *tag = collector_tag(inference->collector, i);
        if (tag->role != TAG_KEY)
            continue;
        struct collection_facts *facts =
            &inference->collections[collector_collection_of(inference->collector, tag)];
        facts->has_twins |= sets->counts.items[i].repeats > 0;
        if (tag->kind != KIND_OBJECTID)
            continue;
        bool is_objectid = tag->spelling == SPELLED_NATIVELY || tag->spelling == SPELLED_AS_MENDED;
        *(is_objectid ? &facts->objectids : &facts->hex_strings) += sets->counts.items[i].keys;
    }
}

void inference_start(struct inference *inference, const struct collector *collector)
{
    const struct catalog *catalog = collector->job->catalog;
    *inference = (struct inference){
        collector, .collections = xcalloc(catalog_count(catalog), sizeof *inference->collections)};
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        if (entry->collection->kind != COLLECTION_VIEW && *entry->collection->name.name &&
            entry->namesake == i)
            naming_add(&inference->naming, catalog, i);
    }
    count_ids(inference);
    find_sharing(inference);
}

void inference_free(struct inference *inference)
{
    naming_free(&inference->naming);
    free(inference->collections);
    array_free(&inference->shared_sets);
}

void inference_note_path(struct inference *inference, size_t collection, struct span path)
{
    size_t database = catalog_at(inference->collector->job->catalog, collection)->database;
    struct named named = naming_find(&inference->naming, database, path);
    if (named.collection != NO_NAME)
        inference->collections[named.collection].times_named++;
}

/* ---- Candidates */

static const struct tag *tag_of(const struct evidence *evidence, const struct match_count *count)
{
    return collector_tag(evidence->collector, count->tag);
}

/* The all-zero id is no evidence. */
static uint64_t weight_of(const struct evidence *evidence, const struct match_count *count)
{
    return tag_of(evidence, count)->flags & TAG_IS_ZERO ? 0 : count->count;
}

static struct collection_facts *facts_of(const struct evidence *evidence, size_t collection)
{
    return &evidence->inference->collections[collection];
}

static const char *name_of(const struct evidence *evidence, size_t collection)
{
    return catalog_at(evidence->catalog, collection)->collection->name.name;
}

static struct target_candidate *find_candidate(const struct evidence *evidence, size_t collection)
{
    uint32_t number = collection == NO_NAME ? 0 : facts_of(evidence, collection)->candidate;
    return number > 0 ? &evidence->candidates.items[number - 1] : NULL;
}

static bool meets_a_target(const struct evidence *evidence, uint32_t set)
{
    for (struct key_cursor key = keys_of(evidence->collector, set); key_cursor_next(&key);) {
        if (key.tag->role == TAG_KEY && ref_row_has_target(evidence->row, key.collection))
            return true;
    }
    return false;
}

/* Counts for each candidate the values that it has, and that no target has. */
static void count_unexplained(struct evidence *evidence)
{
    FOR_EACH (candidate, &evidence->candidates)
        candidate->unexplained = candidate->last_count = 0;
    for (const struct match_count *count = evidence->counts; count < evidence->end; count++) {
        if (weight_of(evidence, count) == 0 ||
            (evidence->row->targets.count > 0 && meets_a_target(evidence, count->set)))
            continue;
        size_t number = (size_t)(count - evidence->counts) + 1;
        for (struct key_cursor key = keys_of(evidence->collector, count->set);
             key_cursor_next(&key);) {
            if (key.tag->role != TAG_KEY ||
                catalog_at(evidence->catalog, key.collection)->database != evidence->database)
                continue;
            if (!find_candidate(evidence, key.collection)) {
                array_push(&evidence->candidates,
                           (struct target_candidate){.collection = key.collection});
                facts_of(evidence, key.collection)->candidate =
                    (uint32_t)evidence->candidates.count;
            }
            struct target_candidate *candidate = find_candidate(evidence, key.collection);
            candidate->unexplained += candidate->last_count == number ? 0 : count->count;
            candidate->last_count = number;
        }
    }
}

static void gather_candidates(struct evidence *evidence)
{
    for (const struct match_count *count = evidence->counts; count < evidence->end; count++)
        evidence->values += weight_of(evidence, count);
    count_unexplained(evidence);
    FOR_EACH (candidate, &evidence->candidates)
        candidate->values = candidate->unexplained;
}

static bool is_better(const struct evidence *evidence, const struct target_candidate *one,
                      const struct target_candidate *other)
{
    if (!other)
        return true;
    int order = COMPARE(facts_of(evidence, one->collection)->times_named,
                        facts_of(evidence, other->collection)->times_named);
    order = order ? order : COMPARE(one->values, other->values);
    if (order)
        return order > 0;
    const char *names[] = {name_of(evidence, one->collection),
                           name_of(evidence, other->collection)};
    order = COMPARE(strlen(names[0]), strlen(names[1]));
    return (order ? order : strcmp(names[0], names[1])) < 0;
}

/* Of collections that are called alike, as user and users are, the path names the one that has
 * most. */
static void settle_named(struct evidence *evidence)
{
    if (evidence->named.collection == NO_NAME)
        return;
    struct span name = span_of(name_of(evidence, evidence->named.collection));
    const struct target_candidate *best = NULL;
    FOR_EACH (candidate, &evidence->candidates) {
        bool has_more = !best || candidate->values > best->values ||
                        (candidate->values == best->values && is_better(evidence, candidate, best));
        if (has_more && naming_is_alike(name, span_of(name_of(evidence, candidate->collection))))
            best = candidate;
    }
    if (best)
        evidence->named.collection = best->collection;
}

static void add_target(struct ref_row *row, size_t collection)
{
    if (!ref_row_has_target(row, collection))
        array_push(&row->targets, collection);
}

static void mark_sharing_with_targets(struct evidence *evidence)
{
    FOR_EACH (set, &evidence->inference->shared_sets) {
        if (!meets_a_target(evidence, *set))
            continue;
        for (struct key_cursor key = keys_of(evidence->collector, *set); key_cursor_next(&key);) {
            if (is_id_key(&key) && find_candidate(evidence, key.collection))
                find_candidate(evidence, key.collection)->shares_with_target = true;
        }
    }
}

/* ---- Paths that only look like references */

static bool is_own_id(const struct evidence *evidence)
{
    struct span path = span_of(evidence->row->path);
    return span_ends_with(path, "._id") || span_ends_with(path, ".id");
}

/* Subdocuments' own ids, of which under a tenth were copied from documents that the path does not
 * name. */
static bool is_seldom_copied(const struct evidence *evidence)
{
    if (!is_own_id(evidence) || find_candidate(evidence, evidence->named.collection))
        return false;
    uint64_t copied = 0;
    FOR_EACH (candidate, &evidence->candidates)
        copied += candidate->values;
    return 10 * copied < evidence->values;
}

/* The field id, in which many mappers repeat a document's _id as text. */
static bool is_id_as_text(const struct evidence *evidence)
{
    size_t own = evidence->row->collection;
    if (strcmp(evidence->row->path, "id") != 0 || !find_candidate(evidence, own))
        return false;
    for (const struct match_count *count = evidence->counts; count < evidence->end; count++) {
        if (tag_of(evidence, count)->type == BSON_TYPE_OID)
            return false;
    }
    return facts_of(evidence, own)->objectids > facts_of(evidence, own)->hex_strings;
}

/* Whether the path is GridFS's files_id, and if so the name of its bucket. */
static bool is_files_id(const struct evidence *evidence, struct span *bucket)
{
    *bucket = span_of(name_of(evidence, evidence->row->collection));
    return strcmp(evidence->row->path, "files_id") == 0 && span_drop_suffix(bucket, ".chunks");
}

/* The collection that the path names, or its bucket's files, may have every value for all we know.
 */
static bool is_target_unread(const struct evidence *evidence)
{
    size_t named = evidence->named.collection;
    struct span bucket;
    return is_files_id(evidence, &bucket) ||
           (named != NO_NAME && !evidence->collector->schema.collections[named].takes_part);
}

/* Some DBRefs point into the loose files, and some at collections that may just not be given. */
static bool points_past_loose_files(const struct evidence *evidence)
{
    bool has_present = false;
    bool has_absent = false;
    for (const struct match_count *count = evidence->counts; count < evidence->end; count++) {
        uint32_t dbref = tag_of(evidence, count)->dbref;
        has_present |= dbref != DBREF_NONE && dbref != DBREF_ABSENT;
        has_absent |= dbref == DBREF_ABSENT;
    }
    return has_present && has_absent &&
           catalog_at(evidence->catalog, evidence->row->collection)->source->is_loose;
}

/* ---- The rules. Each gives the row its targets and returns true, or does neither. */

/* A DBRef's $ref, and GridFS's files_id. */
static bool by_convention(const struct evidence *evidence)
{
    for (const struct match_count *count = evidence->counts; count < evidence->end; count++) {
        uint32_t dbref = tag_of(evidence, count)->dbref;
        if (dbref != DBREF_NONE && dbref != DBREF_ABSENT)
            add_target(evidence->row, dbref);
    }
    struct span bucket;
    if (is_files_id(evidence, &bucket)) {
        char name[512];
        snprintf(name, sizeof name, "%.*s.files", (int)bucket.length, bucket.data);
        size_t files = catalog_find(evidence->catalog, evidence->database, span_of(name));
        if (files != NO_NAME && evidence->collector->schema.collections[files].takes_part)
            add_target(evidence->row, files);
    }
    return evidence->row->targets.count > 0;
}

static const struct target_candidate *next_target(struct evidence *evidence, bool has_named)
{
    count_unexplained(evidence);
    bool may_share = false;
    FOR_EACH (candidate, &evidence->candidates)
        may_share |=
            candidate->unexplained > 0 && facts_of(evidence, candidate->collection)->shares;
    if (may_share && !has_named && evidence->row->targets.count > 0)
        mark_sharing_with_targets(evidence);

    const struct target_candidate *best = NULL;
    FOR_EACH (candidate, &evidence->candidates) {
        bool is_stand_in = has_named ? facts_of(evidence, candidate->collection)->shares
                                     : candidate->shares_with_target;
        if (candidate->unexplained > 0 && !is_stand_in && is_better(evidence, candidate, best))
            best = candidate;
    }
    return best;
}

/* The collections whose _ids the values are. A collection that the path names comes first, and a
 * further one must then share its _ids with no other. Without a name, of the collections that
 * share, the target is the one that most paths name. */
static bool by_values(struct evidence *evidence)
{
    bool has_named = find_candidate(evidence, evidence->named.collection) != NULL;
    if (has_named)
        add_target(evidence->row, evidence->named.collection);
    for (const struct target_candidate *next; (next = next_target(evidence, has_named));)
        add_target(evidence->row, next->collection);
    return evidence->row->targets.count > 0;
}

static bool is_only_a_subdocument_id(const struct evidence *evidence, uint32_t set)
{
    for (struct key_cursor key = keys_of(evidence->collector, set); key_cursor_next(&key);) {
        if (key.tag->role == TAG_KEY)
            return false;
    }
    return set != EMPTY_SET;
}

/* With nothing but its name to go by, a path needs values of the usual type of that collection's
 * _ids. They must not be mostly the ids of subdocuments, or a second id of its own documents. */
static bool is_plausible(const struct evidence *evidence)
{
    size_t named = evidence->named.collection;
    const struct collection_facts *facts = facts_of(evidence, named);
    bool wants_text = facts->hex_strings > facts->objectids;
    if (evidence->collector->schema.collections[named].documents >
            2 * (facts->objectids + facts->hex_strings) ||
        (evidence->named.is_whole && named == evidence->row->collection))
        return false;
    uint64_t fitting = 0;
    uint64_t embedded = 0;
    for (const struct match_count *count = evidence->counts; count < evidence->end; count++) {
        bool is_text = tag_of(evidence, count)->type != BSON_TYPE_OID;
        fitting += is_text == wants_text ? weight_of(evidence, count) : 0;
        embedded += is_only_a_subdocument_id(evidence, count->set) ? weight_of(evidence, count) : 0;
    }
    return fitting > 0 && embedded <= evidence->values / 2;
}

/* The path names a collection that has none of its values, and every collection that has some is
 * one that shares. This is never used for a subdocument's own id. */
static bool by_name(const struct evidence *evidence)
{
    size_t named = evidence->named.collection;
    if (named == NO_NAME || find_candidate(evidence, named) || is_own_id(evidence))
        return false;
    FOR_EACH (candidate, &evidence->candidates) {
        if (!facts_of(evidence, candidate->collection)->shares)
            return false;
    }
    if (evidence->candidates.count == 0 && !is_plausible(evidence))
        return false;
    add_target(evidence->row, named);
    return true;
}

static enum ref_basis find_basis(struct evidence *evidence)
{
    if (points_past_loose_files(evidence))
        return BASIS_NONE;
    if (by_convention(evidence))
        return BASIS_CONVENTION;
    if (is_target_unread(evidence) || is_id_as_text(evidence) || is_seldom_copied(evidence))
        return BASIS_NONE;
    if (by_name(evidence))
        return BASIS_NAME;
    return by_values(evidence) ? BASIS_VALUES : BASIS_NONE;
}

void inference_choose(struct inference *inference, struct ref_row *row,
                      const struct match_count *counts, size_t count)
{
    const struct catalog *catalog = inference->collector->job->catalog;
    size_t database = catalog_at(catalog, row->collection)->database;
    struct evidence evidence = {
        .inference = inference,
        .collector = inference->collector,
        .catalog = catalog,
        .row = row,
        .counts = counts,
        .end = counts + count,
        .database = database,
        .named = naming_find(&inference->naming, database, span_of(row->path)),
    };
    gather_candidates(&evidence);
    settle_named(&evidence);
    row->basis = find_basis(&evidence);
    row->is_unjudged = row->basis == BASIS_NONE && is_target_unread(&evidence);
    if (row->basis != BASIS_NONE)
        row->kind = REF_REFERENCE;
    else
        row->kind = is_own_id(&evidence) ? REF_EMBEDDED_ID : REF_UNKNOWN;

    FOR_EACH (candidate, &evidence.candidates)
        inference->collections[candidate->collection].candidate = 0;
    array_free(&evidence.candidates);
}
