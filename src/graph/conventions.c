#include "graph/conventions.h"

static uint32_t id_of(const struct evidence *evidence, size_t collection)
{
    return evidence_schema(evidence)->collections[collection].id_path;
}

static bool settle_files_id(struct evidence *evidence)
{
    const struct schema *schema = evidence_schema(evidence);
    const struct catalog_entry *own = catalog_at(schema->catalog, evidence->collection);
    if (!collection_is_chunks_path(own->collection->name, evidence->text))
        return false;
    size_t files = catalog_find_fellow(schema->catalog, own, ".chunks", ".files");
    evidence->is_unjudged = files == NO_NAME || !schema->collections[files].takes_part;
    if (!evidence->is_unjudged) {
        evidence_add_key(evidence, id_of(evidence, files));
        evidence->binding.look = EVERY_KEY_LOOK;
    }
    return true;
}

static bool names_present(const struct tag *tag)
{
    return tag->role == TAG_VALUE && tag->dbref != DBREF_NONE && tag->dbref != DBREF_ABSENT;
}

/* Among loose files, a collection that is absent may just not have been given. */
static bool settle_pointers(struct evidence *evidence)
{
    bool has_absent = false;
    FOR_EACH (count, &evidence->counts) {
        const struct tag *tag = evidence_tag(evidence, count);
        has_absent |= tag->dbref == DBREF_ABSENT;
        if (names_present(tag))
            evidence_add_key(evidence, id_of(evidence, tag->dbref));
    }
    if (evidence->binding.keys.count == 0)
        return false;
    evidence->binding.look = EVERY_KEY_LOOK;
    if (has_absent &&
        catalog_at(evidence_schema(evidence)->catalog, evidence->collection)->source->is_loose)
        evidence->binding.keys.count = 0;
    return true;
}

/* The key of a named collection that values have met. Its _id goes first. */
static const struct column *find_named_key(const struct evidence *evidence, size_t collection)
{
    const struct column *best = NULL;
    FOR_EACH (count, &evidence->counts) {
        for (struct evidence_cursor at = evidence_keys(evidence, count->set);
             evidence_tag(evidence, count)->dbref == collection && evidence_next(&at);) {
            const struct column *column = evidence_column(evidence, &at.key);
            if (column && column->reasons && at.key.collection == collection &&
                (!best || evidence_compare_columns(evidence, column, best) < 0))
                best = column;
        }
    }
    return best;
}

/* A field called type may name a collection by chance, so the values must not say otherwise. */
static bool are_neighbours_credible(const struct evidence *evidence)
{
    uint64_t values = 0;
    uint64_t named = 0;
    uint64_t found = 0;
    uint64_t found_elsewhere = 0;
    bool are_random = true;
    FOR_EACH (count, &evidence->counts) {
        const struct tag *tag = evidence_tag(evidence, count);
        if (tag->role != TAG_VALUE || tag->flags & (TAG_IS_ZERO | TAG_IS_SENTINEL))
            continue;
        bool is_found = false;
        bool is_elsewhere = false;
        for (struct evidence_cursor at = evidence_keys(evidence, count->set); evidence_next(&at);)
            *(at.key.collection == tag->dbref ? &is_found : &is_elsewhere) |=
                evidence_column(evidence, &at.key) != NULL;
        values += count->count;
        named += names_present(tag) ? count->count : 0;
        found += is_found ? count->count : 0;
        found_elsewhere += is_elsewhere && !is_found && tag_may_be_random(tag) ? count->count : 0;
        are_random &= tag_may_be_random(tag);
    }
    if (named == 0 || 10 * named < 9 * values || found_elsewhere > found)
        return false;
    if (!are_random)
        return 2 * found >= named;
    return found > 0 || !evidence_hints(evidence).is_only_mark;
}

static bool settle_by_neighbours(struct evidence *evidence)
{
    if (!are_neighbours_credible(evidence))
        return false;
    FOR_EACH (count, &evidence->counts) {
        const struct tag *tag = evidence_tag(evidence, count);
        if (!names_present(tag))
            continue;
        const struct column *key = find_named_key(evidence, tag->dbref);
        evidence_add_key(evidence, key ? key->path : id_of(evidence, tag->dbref));
    }
    return true;
}

bool conventions_settle(struct evidence *evidence)
{
    struct span name = evidence_hints(evidence).name;
    bool is_pointer = span_is(name, "$id") || span_starts_with(name, "_p_");
    if (!settle_files_id(evidence) &&
        !(is_pointer ? settle_pointers(evidence) : settle_by_neighbours(evidence)))
        return false;
    evidence->binding.follows_dbrefs = true;
    evidence->basis = evidence->binding.keys.count > 0 ? BASIS_CONVENTION : BASIS_NONE;
    return true;
}
