/* Pairs the collections of the two sides, and decides which are compared. */
#include "base/utf8.h"
#include "commands/diff/run.h"

#include <stdlib.h>

/* An entry of the catalog, under the name by which it is paired. */
struct member {
    struct collection_name name;
    const struct collection *collection;
    size_t entry;
    size_t side;
    bool is_asked_for;
    bool is_excluded;
};

struct pairing {
    struct diff_run *run;
    struct member *members;
    size_t count;
    bool has_metadata[DIFF_SIDES];
};

static const struct source *source_of(const struct pairing *pairing, size_t side)
{
    return catalog_source(pairing->run->job->catalog, side);
}

static void skip(const struct diff_run *run, size_t number, const char *reason)
{
    const struct catalog_entry *entry = catalog_at(run->job->catalog, number);
    struct skip skip = {entry->collection->name, entry->collection->file,
                        entry->is_excluded ? "it is excluded" : reason};
    array_push(&run->diff->skips, skip);
    run->diff->is_complete &= entry->is_excluded || entry->is_harmless;
}

static bool is_asked_for(const struct diff_options *options, struct collection_name name)
{
    for (size_t i = 0; i < options->name_count; i++) {
        if (collection_is_called(name, span_of(options->names[i])))
            return true;
    }
    return options->name_count == 0;
}

static bool is_unlisted_by_servers(struct collection_name name)
{
    return span_starts_with(span_of(name.name), "system.");
}

/* It holds the server's version, which mongodump copies and mongorestore leaves alone. */
static bool is_servers_version(struct collection_name name)
{
    return collection_is_called(name, SPAN("admin.system.version"));
}

/* What mongodump copies of a cluster's config database, which a server lists only by its name. */
static bool is_clusters_own(struct collection_name name, const struct source *server)
{
    static const char *const names[] = {"chunks", "collections", "databases", "settings",
                                        "shards", "tags",        "version"};
    if (strcmp(name.database, "config") != 0 || strcmp(server->database, "config") == 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(name.name, names[i]) == 0)
            return true;
    }
    return false;
}

static void add_member(struct pairing *pairing, size_t entry)
{
    const struct diff_run *run = pairing->run;
    const struct collection *collection = catalog_at(run->job->catalog, entry)->collection;
    bool is_excluded = catalog_at(run->job->catalog, entry)->is_excluded;
    struct member member = {collection->name,
                            collection,
                            entry,
                            diff_side_of(run, entry),
                            !is_excluded && is_asked_for(run->options, collection->name),
                            is_excluded};
    const struct source *other = source_of(pairing, !member.side);
    pairing->has_metadata[member.side] |= collection->metadata.length > 0;
    if (is_excluded)
        skip(run, entry, NULL);
    if (!*member.name.name && collection_is_unread(collection)) {
        if (!is_excluded &&
            (collection->kind != COLLECTION_HIDDEN || run->options->name_count == 0))
            skip(run, entry, collection->reason);
    } else if (other->kind == SOURCE_SERVER && is_unlisted_by_servers(member.name)) {
        if (member.is_asked_for && !is_servers_version(member.name))
            skip(run, entry, "a server's system collections are not read");
    } else if (other->kind != SOURCE_SERVER || !is_clusters_own(member.name, other)) {
        pairing->members[pairing->count++] = member;
    }
}

static bool check_names(const struct diff_run *run, struct failure *failure)
{
    const struct catalog *catalog = run->job->catalog;
    for (size_t i = 0; i < run->options->name_count; i++) {
        struct span name = span_of(run->options->names[i]);
        bool is_found = false;
        for (size_t j = 0; j < catalog_count(catalog) && !is_found; j++)
            is_found = collection_is_called(catalog_at(catalog, j)->collection->name, name);
        if (is_found && name.length > 0)
            continue;
        struct buffer list = {0};
        catalog_append_names(catalog, &list);
        failure_set(failure, FAILURE_REQUEST, "there is no collection '%s' among: %.*s",
                    utf8_excerpt(name).text, (int)list.length, buffer_span(&list).data);
        buffer_free(&list);
        return false;
    }
    return true;
}

/* ---- Names that need not agree */

static int order_names(struct collection_name a, struct collection_name b)
{
    int order = strcmp(a.name, b.name);
    return order ? order : strcmp(a.database, b.database);
}

/* What some members have in common. */
struct common {
    const struct member *first; /* NULL if there are none */
    bool is_one_database;
    bool is_one_collection;
};

/* Of a side's members; or of those that are asked for; or of those among them with this name. */
static struct common find_common(const struct pairing *pairing, size_t side, bool only_asked_for,
                                 const char *name)
{
    struct common common = {NULL, true, false};
    for (size_t i = 0; i < pairing->count; i++) {
        const struct member *member = &pairing->members[i];
        if (member->side != side || (only_asked_for && !member->is_asked_for) ||
            (name && strcmp(member->name.name, name) != 0))
            continue;
        if (!common.first)
            common = (struct common){member, true, true};
        common.is_one_database &= strcmp(member->name.database, common.first->name.database) == 0;
        common.is_one_collection &= order_names(member->name, common.first->name) == 0;
    }
    return common;
}

/* Gives a side's members this database, and this name unless it is NULL. */
static void rename_side(struct pairing *pairing, size_t side, const char *database,
                        const char *name)
{
    for (size_t i = 0; i < pairing->count; i++) {
        struct member *member = &pairing->members[i];
        if (member->side == side)
            member->name = (struct collection_name){database, name ? name : member->name.name};
    }
}

/* A lone file goes with the collection of its name, or else with the only one that there is. */
static bool match_file(struct pairing *pairing, size_t side)
{
    const struct member *file = find_common(pairing, side, false, NULL).first;
    if (!source_of(pairing, side)->is_loose || !file)
        return false;
    struct common other = find_common(pairing, !side, true, file->name.name);
    if (!other.is_one_collection)
        other = find_common(pairing, !side, true, NULL);
    if (!other.first && source_of(pairing, !side)->is_loose)
        other = find_common(pairing, !side, false, NULL);
    if (!other.first || !other.is_one_collection)
        return false;
    rename_side(pairing, side, other.first->name.database, other.first->name.name);
    return true;
}

/* A lone database goes with the only one that the other side has, or that is asked for there. */
static bool match_database(struct pairing *pairing, size_t side)
{
    if (!find_common(pairing, side, false, NULL).is_one_database)
        return false;
    struct common other = find_common(pairing, !side, false, NULL);
    if (!other.is_one_database)
        other = find_common(pairing, !side, true, NULL);
    if (!other.first || !other.is_one_database)
        return false;
    rename_side(pairing, side, other.first->name.database, NULL);
    return true;
}

static void match_names(struct pairing *pairing)
{
    if (match_file(pairing, DIFF_B) || match_file(pairing, DIFF_A))
        return;
    if (!match_database(pairing, DIFF_B))
        match_database(pairing, DIFF_A);
}

/* ---- Rows */

static int order_members(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    int order = order_names(a->name, b->name);
    return order ? order : (a->entry > b->entry) - (a->entry < b->entry);
}

/* Of several namesakes, one with documents stands for its side, and if possible with metadata. */
static bool stands_before(const struct collection *collection, const struct collection *other)
{
    if (!other || collection->kind < other->kind)
        return true;
    return collection->kind == other->kind && other->metadata.length == 0;
}

/* Notes the members that cannot be read. One that is lost is a failure. */
static bool skip_unread(const struct diff_run *run, const struct member *members, size_t count,
                        struct failure *failure)
{
    for (size_t i = 0; i < count; i++) {
        const struct collection *collection = members[i].collection;
        if (members[i].is_excluded)
            continue;
        if (collection->kind == COLLECTION_LOST) {
            failure_set(failure, FAILURE_INPUT, "%s", collection->reason);
            return failure_locate(failure, ((struct place){collection->file, PLACE_FILE, 0}));
        }
        if (collection_is_unread(collection))
            skip(run, members[i].entry, collection->reason);
    }
    return true;
}

static bool add_row(struct pairing *pairing, const struct member *members, size_t count,
                    struct failure *failure)
{
    struct diff_run *run = pairing->run;
    struct diff_row row = {.name = members->name};
    bool is_wanted = false;
    bool has_excluded[DIFF_SIDES] = {false};
    for (size_t i = 0; i < count; i++) {
        const struct member *member = &members[i];
        is_wanted |= member->is_asked_for;
        has_excluded[member->side] |= member->is_excluded;
        if (!member->is_excluded &&
            stands_before(member->collection, row.collections[member->side]))
            row.collections[member->side] = member->collection;
    }
    /* What is excluded on one side is not missed there. */
    for (size_t side = 0; side < DIFF_SIDES; side++)
        is_wanted &= row.collections[side] || !has_excluded[side];
    if (!is_wanted)
        return true;
    if (!skip_unread(run, members, count, failure))
        return false;
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        if (row.collections[side] && collection_is_unread(row.collections[side]))
            return true;
    }
    if (!run->options->ignores_metadata && pairing->has_metadata[DIFF_A] &&
        pairing->has_metadata[DIFF_B] && !diff_compare_settings(run->diff, &row, failure))
        return false;

    for (size_t side = 0; side < DIFF_SIDES; side++) {
        if (row.collections[side] && row.collections[side]->kind == COLLECTION_VIEW)
            row.collections[side] = NULL;
    }
    if (!row.collections[DIFF_A] && !row.collections[DIFF_B])
        return true;
    for (size_t i = 0; i < count; i++) {
        if (collection_has_documents(members[i].collection) && !members[i].is_excluded)
            run->rows[members[i].entry] = diff_count(run->diff);
    }
    buffer_add(&run->diff->rows, &row, sizeof row);
    return buffer_check(&run->diff->rows, failure);
}

static bool add_rows(struct pairing *pairing, struct failure *failure)
{
    struct diff_run *run = pairing->run;
    for (size_t i = 0; i < catalog_count(run->job->catalog); i++) {
        run->rows[i] = DIFF_NO_ROW;
        add_member(pairing, i);
    }
    match_names(pairing);
    struct member *members = pairing->members;
    qsort(members, pairing->count, sizeof *members, order_members);
    for (size_t first = 0, end = 0; first < pairing->count; first = end) {
        while (end < pairing->count && order_names(members[first].name, members[end].name) == 0)
            end++;
        if (!add_row(pairing, members + first, end - first, failure))
            return false;
    }
    if (diff_count(run->diff) == 0 && run->diff->is_complete && !run->diff->has_compared_metadata)
        return failure_request(failure, "there is no collection to compare");
    return true;
}

bool diff_make_rows(struct diff_run *run, struct failure *failure)
{
    if (!check_names(run, failure))
        return false;
    run->diff->is_complete = true;
    size_t count = catalog_count(run->job->catalog);
    struct pairing pairing = {.run = run, .members = calloc(count + 1, sizeof(struct member))};
    for (size_t side = 0; side < DIFF_SIDES; side++)
        pairing.has_metadata[side] = source_of(&pairing, side)->kind == SOURCE_SERVER;
    run->rows = calloc(count + 1, sizeof *run->rows);
    bool ok = pairing.members && run->rows ? add_rows(&pairing, failure) : failure_memory(failure);
    free(pairing.members);
    return ok;
}
