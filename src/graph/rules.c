/* The rules that choose a path's targets. rules_apply, at the end, has them in their order. A false
 * alarm costs more than a miss. */
#include "graph/state.h"

/* A collection that holds some of the path's values. */
struct candidate {
    size_t collection;
    uint64_t values;
    uint64_t times_named;
    const char *name;
};

struct evidence {
    const struct refs_search *search;
    struct ref_row *row;
    struct tally *const *tallies;
    size_t tally_count;
    size_t database;
    struct named named;
    struct buffer candidates;
};

static const struct catalog_entry *entry_of(const struct refs_search *search, size_t collection)
{
    return catalog_at(search->job->catalog, collection);
}

static bool holds_any(struct holding holding, const struct ref_row *row)
{
    for (size_t i = 0; i < refs_target_count(row); i++) {
        if (holding_has(holding, refs_target(row, i)))
            return true;
    }
    return false;
}

static void add_target(struct ref_row *row, size_t collection)
{
    if (!rows_has_target(row, collection))
        buffer_add(&row->targets, &collection, sizeof collection);
}

/* ---- Sharing */

static bool shares_with_a_target(const struct evidence *evidence, size_t collection)
{
    const struct refs_search *search = evidence->search;
    if (!search->members[collection].shares || refs_target_count(evidence->row) == 0)
        return false;
    for (size_t number = 0; number < names_count(&search->sharings); number++) {
        struct holding sharing = holding_of_bytes(names_at(&search->sharings, number)->text);
        if (holding_has(sharing, collection) && holds_any(sharing, evidence->row))
            return true;
    }
    return false;
}

/* ---- Candidates */

static size_t candidate_count(const struct evidence *evidence)
{
    return BUFFER_COUNT(evidence->candidates, struct candidate);
}

static struct candidate *candidate_at(const struct evidence *evidence, size_t index)
{
    return &BUFFER_ITEMS(evidence->candidates, struct candidate)[index];
}

static struct candidate *find_candidate(const struct evidence *evidence, size_t collection)
{
    for (size_t i = 0; i < candidate_count(evidence); i++) {
        if (candidate_at(evidence, i)->collection == collection)
            return candidate_at(evidence, i);
    }
    return NULL;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->times_named != b->times_named)
        return a->times_named > b->times_named ? -1 : 1;
    if (a->values != b->values)
        return a->values > b->values ? -1 : 1;
    if (strlen(a->name) != strlen(b->name))
        return strlen(a->name) < strlen(b->name) ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void gather_candidates(struct evidence *evidence)
{
    const struct refs_search *search = evidence->search;
    for (size_t t = 0; t < evidence->tally_count; t++) {
        const struct tally *tally = evidence->tallies[t];
        for (size_t i = 0; i < tally->holding.count && !(tally->flags & USE_IS_ZERO); i++) {
            size_t collection = tally->holding.items[i] / 2;
            const struct catalog_entry *entry = entry_of(search, collection);
            if (entry->database != evidence->database ||
                holding_has((struct holding){tally->holding.items, i}, collection))
                continue;
            struct candidate *known = find_candidate(evidence, collection);
            struct candidate fresh = {collection, tally->count,
                                      search->members[collection].times_named,
                                      entry->collection->name.name};
            if (known)
                known->values += tally->count;
            else
                buffer_add(&evidence->candidates, &fresh, sizeof fresh);
        }
    }
    if (candidate_count(evidence) > 1)
        qsort(evidence->candidates.data, candidate_count(evidence), sizeof(struct candidate),
              compare_candidates);
}

/* Of collections that are called alike, as user and users are, it names the one that holds most. */
static void settle_named(struct evidence *evidence)
{
    if (evidence->named.collection == NO_NAME)
        return;
    const char *name =
        entry_of(evidence->search, evidence->named.collection)->collection->name.name;
    uint64_t most = 0;
    for (size_t i = 0; i < candidate_count(evidence); i++) {
        const struct candidate *candidate = candidate_at(evidence, i);
        if (candidate->values > most && naming_is_alike(span_of(name), span_of(candidate->name))) {
            most = candidate->values;
            evidence->named.collection = candidate->collection;
        }
    }
}

static bool explains_more(const struct evidence *evidence, size_t collection)
{
    for (size_t t = 0; t < evidence->tally_count; t++) {
        const struct tally *tally = evidence->tallies[t];
        if (!(tally->flags & USE_IS_ZERO) && holding_has(tally->holding, collection) &&
            !holds_any(tally->holding, evidence->row))
            return true;
    }
    return false;
}

/* ---- Paths that only look like references */

static bool is_own_id(const struct evidence *evidence)
{
    struct span path = span_of(evidence->row->path);
    return span_ends_with(path, "._id") || span_ends_with(path, ".id");
}

/* Subdocuments' own ids, of which under a tenth were copied from documents that it does not name.
 */
static bool is_seldom_copied(const struct evidence *evidence)
{
    if (!is_own_id(evidence) || find_candidate(evidence, evidence->named.collection))
        return false;
    uint64_t values = 0;
    uint64_t held = 0;
    for (size_t t = 0; t < evidence->tally_count; t++)
        values += evidence->tallies[t]->flags & USE_IS_ZERO ? 0 : evidence->tallies[t]->count;
    for (size_t i = 0; i < candidate_count(evidence); i++)
        held += candidate_at(evidence, i)->values;
    return 10 * held < values;
}

/* The field id, in which many mappers repeat a document's _id as text. */
static bool is_id_as_text(const struct evidence *evidence)
{
    size_t own = evidence->row->collection;
    if (strcmp(evidence->row->path, "id") != 0 || !find_candidate(evidence, own))
        return false;
    for (size_t t = 0; t < evidence->tally_count; t++) {
        if (!(evidence->tallies[t]->flags & USE_IS_TEXT))
            return false;
    }
    struct id_counts ids = evidence->search->members[own].ids;
    return ids.objectids > ids.strings;
}

/* Whether it is GridFS's files_id, and if so the name of its bucket. */
static bool is_files_id(const struct evidence *evidence, struct span *bucket)
{
    *bucket = span_of(entry_of(evidence->search, evidence->row->collection)->collection->name.name);
    return strcmp(evidence->row->path, "files_id") == 0 && span_drop_suffix(bucket, ".chunks");
}

/* The collection that it names, or its bucket's files, may hold all of it for all that we know. */
static bool is_target_unread(const struct evidence *evidence)
{
    size_t named = evidence->named.collection;
    struct span bucket;
    return is_files_id(evidence, &bucket) ||
           (named != NO_NAME && evidence->search->members[named].collection == NO_COLLECTION);
}

/* Some DBRefs point into the loose files, and some at collections that may just not be given. */
static bool points_past_loose_files(const struct evidence *evidence)
{
    bool has_present = false;
    bool has_absent = false;
    for (size_t t = 0; t < evidence->tally_count; t++) {
        has_present |= evidence->tallies[t]->pin < PIN_ABSENT;
        has_absent |= evidence->tallies[t]->pin == PIN_ABSENT;
    }
    return has_present && has_absent &&
           entry_of(evidence->search, evidence->row->collection)->source->is_loose;
}

/* ---- The rules. Each gives the row its targets and returns true, or does neither. */

/* A DBRef's $ref, and GridFS's files_id. */
static bool by_convention(const struct evidence *evidence)
{
    struct ref_row *row = evidence->row;
    for (size_t t = 0; t < evidence->tally_count; t++) {
        if (evidence->tallies[t]->pin < PIN_ABSENT)
            add_target(row, evidence->tallies[t]->pin);
    }
    struct span bucket;
    if (is_files_id(evidence, &bucket)) {
        char name[512];
        snprintf(name, sizeof name, "%.*s.files", (int)bucket.length, bucket.data);
        size_t files =
            catalog_find(evidence->search->job->catalog, evidence->database, span_of(name));
        if (files != NO_NAME && evidence->search->members[files].collection != NO_COLLECTION)
            add_target(row, files);
    }
    return row->targets.length > 0;
}

/* The collections whose _ids it holds. One that it names comes first, and then another is added
 * only if that one shares with none. Otherwise it takes, of those that share, the one that most
 * paths name. */
static bool by_values(const struct evidence *evidence)
{
    bool has_named = find_candidate(evidence, evidence->named.collection) != NULL;
    if (has_named)
        add_target(evidence->row, evidence->named.collection);
    for (size_t i = 0; i < candidate_count(evidence); i++) {
        size_t collection = candidate_at(evidence, i)->collection;
        bool is_stand_in = has_named ? evidence->search->members[collection].shares
                                     : shares_with_a_target(evidence, collection);
        if (!is_stand_in && explains_more(evidence, collection))
            add_target(evidence->row, collection);
    }
    return evidence->row->targets.length > 0;
}

/* With nothing but its name to go by, a path needs values of the usual type of that collection's
 * _ids. They must not be mostly the ids of subdocuments, or a second id of its own documents. */
static bool is_plausible(const struct evidence *evidence)
{
    struct id_counts ids = evidence->search->members[evidence->named.collection].ids;
    bool wants_text = ids.strings > ids.objectids;
    if (ids.others > ids.objectids + ids.strings ||
        (evidence->named.is_whole && evidence->named.collection == evidence->row->collection))
        return false;
    uint64_t values = 0;
    uint64_t fitting = 0;
    uint64_t embedded = 0;
    for (size_t t = 0; t < evidence->tally_count; t++) {
        const struct tally *tally = evidence->tallies[t];
        if (tally->flags & USE_IS_ZERO)
            continue;
        values += tally->count;
        fitting += wants_text == !!(tally->flags & USE_IS_TEXT) ? tally->count : 0;
        embedded += tally->embedded;
    }
    return fitting > 0 && embedded <= values / 2;
}

/* It names a collection that holds none of its values, and every collection that holds some is one
 * that shares. It is never used for a subdocument's own _id. */
static bool by_name(const struct evidence *evidence)
{
    size_t named = evidence->named.collection;
    if (named == NO_NAME || find_candidate(evidence, named) || is_own_id(evidence))
        return false;
    for (size_t i = 0; i < candidate_count(evidence); i++) {
        if (!evidence->search->members[candidate_at(evidence, i)->collection].shares)
            return false;
    }
    if (candidate_count(evidence) == 0 && !is_plausible(evidence))
        return false;
    add_target(evidence->row, named);
    return true;
}

static enum ref_basis find_basis(const struct evidence *evidence)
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

bool rules_apply(const struct refs_search *search, struct ref_row *row,
                 struct tally *const *tallies, size_t tally_count, struct failure *failure)
{
    size_t database = entry_of(search, row->collection)->database;
    struct evidence evidence = {
        .search = search,
        .row = row,
        .tallies = tallies,
        .tally_count = tally_count,
        .database = database,
        .named = naming_find(&search->naming, database, span_of(row->path)),
    };
    gather_candidates(&evidence);
    settle_named(&evidence);
    row->basis = find_basis(&evidence);
    row->is_unjudged = row->basis == BASIS_NONE && is_target_unread(&evidence);
    if (row->basis != BASIS_NONE)
        row->kind = REF_REFERENCE;
    else
        row->kind = is_own_id(&evidence) ? REF_EMBEDDED_ID : REF_UNKNOWN;

    bool is_whole = !evidence.candidates.failed && !row->targets.failed;
    buffer_free(&evidence.candidates);
    return is_whole || failure_memory(failure);
}
