#include "graph/infer.h"

#include "graph/codes.h"
#include "graph/conventions.h"
#include "graph/random_keys.h"

static bool has_random_values(const struct evidence *evidence)
{
    FOR_EACH (count, &evidence->counts) {
        const struct tag *tag = evidence_tag(evidence, count);
        if (tag->role == TAG_VALUE && tag_may_be_random(tag))
            return true;
    }
    return false;
}

static void infer_path(struct evidence *evidence)
{
    if (conventions_settle(evidence))
        return;
    /* A collection that the path names may have every value, for all we know. */
    struct name_hints hints = evidence_hints(evidence);
    evidence->is_unjudged = hints.link == LINK_BY_NAME &&
                            !evidence_schema(evidence)->collections[hints.collection].has_known_ids;
    if (!evidence->is_unjudged)
        random_keys_infer(evidence);
    const struct column *own = columns_at(evidence->inference->columns, evidence->path);
    if (!evidence->is_unjudged && evidence->basis == BASIS_NONE && !(own && column_is_own_key(own)))
        codes_infer(evidence);
}

/* Copies of other documents' ids would vouch for documents that are gone. */
static bool are_ids_of_subdocuments(const struct evidence *evidence)
{
    FOR_EACH (count, &evidence->counts) {
        for (struct evidence_cursor at = evidence_keys(evidence, count->set);
             tag_may_be_random(evidence_tag(evidence, count)) && evidence_next(&at);) {
            if (at.key.tag->role == TAG_KEY && at.key.tag->path != evidence->path)
                return false;
        }
    }
    return evidence->basis == BASIS_NONE && !evidence->is_unjudged;
}

/* ---- What the paths of one collection say of each other */

static size_t first_target(const struct evidence *evidence)
{
    return path_tree_at(&evidence_schema(evidence)->paths, evidence->binding.keys.items[0])
        ->collection;
}

/* Beside a reference to a user, the user's name is a copy, which may rightly be out of date. */
static bool is_copied_value(const struct evidence *evidence, const struct evidence *first,
                            const struct evidence *end)
{
    if (evidence->basis != BASIS_NAME_AND_VALUES)
        return false;
    uint8_t reasons =
        columns_at(evidence->inference->columns, evidence->binding.keys.items[0])->reasons;
    bool is_of_ids = !reasons || reasons & KEY_IS_ID;
    if (is_of_ids ||
        evidence_names(evidence, evidence_hints(evidence).collection, first_target(evidence)))
        return false;
    for (const struct evidence *other = first; other < end; other++) {
        if (other->binding.keys.count > 0 && first_target(other) == first_target(evidence) &&
            !evidence_has_key(other, evidence->binding.keys.items[0]))
            return true;
    }
    return false;
}

/* Finds parts that come twice in a row, as children does in children.children.owner. */
static bool find_repeat(const char *path, size_t *start, size_t *length)
{
    for (*start = 0; path[*start]; *start += strcspn(path + *start, ".") + 1) {
        for (const char *dot = strchr(path + *start, '.'); dot; dot = strchr(dot + 1, '.')) {
            *length = (size_t)(dot + 1 - (path + *start));
            if (strncmp(path + *start, dot + 1, *length) == 0)
                return true;
        }
        if (!strchr(path + *start, '.'))
            break;
    }
    return false;
}

/* The levels of a recursive structure take the same targets. `by_text` numbers the collection's
 * paths. */
static void inherit_targets(struct evidence *evidence, const struct evidence *first,
                            const struct names *by_text)
{
    size_t start;
    size_t length;
    if (evidence->basis != BASIS_NONE || evidence->is_unjudged || evidence_is_own_id(evidence) ||
        !has_random_values(evidence) || !find_repeat(evidence->text, &start, &length))
        return;
    char *text = xstrdup(evidence->text);
    while (evidence->basis == BASIS_NONE &&
           strncmp(text + start, evidence->text + start, length) == 0) {
        memmove(text + start, text + start + length, strlen(text + start + length) + 1);
        size_t number = names_find(by_text, 0, span_of(text));
        if (number == NO_NAME || first[number].basis != BASIS_VALUES)
            continue;
        FOR_EACH (key, &first[number].binding.keys)
            evidence_add_key(evidence, *key);
        evidence->basis = BASIS_VALUES;
    }
    free(text);
}

static void compare_paths(struct evidence *first, const struct evidence *end)
{
    struct names by_text = {0};
    for (struct evidence *evidence = first; evidence < end; evidence++)
        names_add(&by_text, 0, span_of(evidence->text));
    for (struct evidence *evidence = first; evidence < end; evidence++) {
        inherit_targets(evidence, first, &by_text);
        if (is_copied_value(evidence, first, end)) {
            evidence->suggested_key = evidence->binding.keys.items[0];
            evidence->basis = BASIS_NONE;
            evidence->binding.keys.count = 0;
        }
    }
    names_free(&by_text);
}

void infer_targets(struct inference *inference, evidence_array *paths)
{
    FOR_EACH (evidence, paths) {
        struct name_hints hints = evidence_hints(evidence);
        if (hints.link == LINK_BY_NAME && has_random_values(evidence))
            inference->times_named[hints.collection]++;
    }
    FOR_EACH (evidence, paths)
        evidence_list_likely(evidence);
    /* The ids of subdocuments go first, since other paths may refer to those that refer
     * to nothing. */
    FOR_EACH (evidence, paths) {
        if (evidence->basis != BASIS_NONE || !evidence_is_own_id(evidence))
            continue;
        infer_path(evidence);
        struct column *column = columns_at(inference->columns, evidence->path);
        if (column && !column->reasons)
            column->is_target = are_ids_of_subdocuments(evidence);
    }
    FOR_EACH (evidence, paths) {
        if (evidence->basis == BASIS_NONE && !evidence_is_own_id(evidence))
            infer_path(evidence);
    }
    for (size_t start = 0, end = 0; start < paths->count; start = end) {
        while (end < paths->count && paths->items[end].collection == paths->items[start].collection)
            end++;
        compare_paths(paths->items + start, paths->items + end);
    }
}

/* ---- Collections that share their _ids */

static bool is_named_more(const struct inference *inference, size_t one, size_t other)
{
    int order =
        other == NO_NAME ? 1 : COMPARE(inference->times_named[one], inference->times_named[other]);
    return order ? order > 0 : one < other;
}

size_t *infer_owners(const struct inference *inference)
{
    const struct catalog *catalog = inference->collector->schema->catalog;
    size_t *owners = xcalloc(catalog_count(catalog), sizeof *owners);
    for (size_t i = 0; i < catalog_count(catalog); i++)
        owners[i] = NO_NAME;
    FOR_EACH (set, &inference->columns->shared_sets) {
        size_t owner = NO_NAME;
        for (struct key_cursor key = keys_of(inference->collector, *set); key_cursor_next(&key);)
            owner = key_cursor_is_id(&key) && is_named_more(inference, key.collection, owner)
                        ? key.collection
                        : owner;
        for (struct key_cursor key = keys_of(inference->collector, *set); key_cursor_next(&key);) {
            if (key_cursor_is_id(&key) &&
                inference->times_named[owner] > inference->times_named[key.collection] &&
                catalog_at(catalog, owner)->database ==
                    catalog_at(catalog, key.collection)->database &&
                is_named_more(inference, owner, owners[key.collection]))
                owners[key.collection] = owner;
        }
    }
    return owners;
}
