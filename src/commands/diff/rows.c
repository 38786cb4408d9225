#include "commands/diff/rows.h"

#include "base/utf8.h"
#include "commands/diff/settings.h"

/* An entry of the catalog, under the name by which it is paired. */
struct diff_member {
    struct collection_name name;
    const struct collection *collection;
    size_t entry;
    size_t side;
    bool is_asked_for;
    bool is_excluded;
};

struct diff_pairing {
    const struct catalog *catalog;
    const struct diff_options *options;
    struct diff *diff;
    ARRAY(struct diff_member) members;
    bool has_metadata[DIFF_SIDES];
};

static const struct source *source_of(const struct diff_pairing *pairing, size_t side)
{
    return catalog_source(pairing->catalog, side);
}

static void skip(const struct diff_pairing *pairing, size_t number, const char *reason)
{
    const struct catalog_entry *entry = catalog_at(pairing->catalog, number);
    struct skip skip = {entry->collection->name, entry->collection->file,
                        entry->is_excluded ? "it is excluded" : reason};
    array_push(&pairing->diff->skips, skip);
    pairing->diff->is_complete &= entry->is_excluded || entry->is_harmless;
}

static bool is_asked_for(const struct diff_options *options, struct collection_name name)
{
    FOR_EACH (wanted, &options->names) {
        if (collection_is_called(name, span_of(*wanted)))
            return true;
    }
    return options->names.count == 0;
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

static void add_member(struct diff_pairing *pairing, size_t entry)
{
    const struct collection *collection = catalog_at(pairing->catalog, entry)->collection;
    bool is_excluded = catalog_at(pairing->catalog, entry)->is_excluded;
    struct diff_member member = {collection->name,
                                 collection,
                                 entry,
                                 diff_side_of(pairing->catalog, entry),
                                 !is_excluded && is_asked_for(pairing->options, collection->name),
                                 is_excluded};
    const struct source *other = source_of(pairing, !member.side);
    pairing->has_metadata[member.side] |= collection->metadata.length > 0;
    if (is_excluded)
        skip(pairing, entry, NULL);
    if (!*member.name.name && collection_is_unread(collection)) {
        if (!is_excluded &&
            (collection->kind != COLLECTION_HIDDEN || pairing->options->names.count == 0))
            skip(pairing, entry, collection->reason);
    } else if (other->kind == SOURCE_SERVER && is_unlisted_by_servers(member.name)) {
        if (member.is_asked_for && !is_servers_version(member.name))
            skip(pairing, entry, "a server's system collections are not read");
    } else if (other->kind != SOURCE_SERVER || !is_clusters_own(member.name, other)) {
        array_push(&pairing->members, member);
    }
}

static bool check_names(const struct diff_pairing *pairing, struct failure *failure)
{
    const struct catalog *catalog = pairing->catalog;
    FOR_EACH (wanted, &pairing->options->names) {
        struct span name = span_of(*wanted);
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
struct diff_common {
    const struct diff_member *first; /* NULL if there are none */
    bool is_one_database;
    bool is_one_collection;
};

/* Of a side's members; or of those that are asked for; or of those among them with this name. */
static struct diff_common find_common(const struct diff_pairing *pairing, size_t side,
                                      bool only_asked_for, const char *name)
{
    struct diff_common common = {NULL, true, false};
    FOR_EACH (member, &pairing->members) {
        if (member->side != side || (only_asked_for && !member->is_asked_for) ||
            (name && strcmp(member->name.name, name) != 0))
            continue;
        if (!common.first)
            common = (struct diff_common){member, true, true};
        common.is_one_database &= strcmp(member->name.database, common.first->name.database) == 0;
        common.is_one_collection &= order_names(member->name, common.first->name) == 0;
    }
    return common;
}

/* Gives a side's members this database, and this name unless it is NULL. */
static void rename_side(struct diff_pairing *pairing, size_t side, const char *database,
                        const char *name)
{
    FOR_EACH (member, &pairing->members) {
        if (member->side == side)
            member->name = (struct collection_name){database, name ? name : member->name.name};
    }
}

/* A lone file goes with the collection of its name, or else with the only one that there is. */
static bool match_file(struct diff_pairing *pairing, size_t side)
{
    const struct diff_member *file = find_common(pairing, side, false, NULL).first;
    if (!source_of(pairing, side)->is_loose || !file)
        return false;
    struct diff_common other = find_common(pairing, !side, true, file->name.name);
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
static bool match_database(struct diff_pairing *pairing, size_t side)
{
    if (!find_common(pairing, side, false, NULL).is_one_database)
        return false;
    struct diff_common other = find_common(pairing, !side, false, NULL);
    if (!other.is_one_database)
        other = find_common(pairing, !side, true, NULL);
    if (!other.first || !other.is_one_database)
        return false;
    rename_side(pairing, side, other.first->name.database, NULL);
    return true;
}

static void match_names(struct diff_pairing *pairing)
{
    if (match_file(pairing, DIFF_B) || match_file(pairing, DIFF_A))
        return;
    if (!match_database(pairing, DIFF_B))
        match_database(pairing, DIFF_A);
}

/* ---- Rows */

static int order_members(const void *left, const void *right)
{
    const struct diff_member *a = left;
    const struct diff_member *b = right;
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
static bool skip_unread(const struct diff_pairing *pairing, const struct diff_member *members,
                        size_t count, struct failure *failure)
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
            skip(pairing, members[i].entry, collection->reason);
    }
    return true;
}

static bool add_row(struct diff_pairing *pairing, const struct diff_member *members, size_t count,
                    struct failure *failure)
{
    struct diff_row row = {.name = members->name};
    bool is_wanted = false;
    bool has_excluded[DIFF_SIDES] = {false};
    for (size_t i = 0; i < count; i++) {
        const struct diff_member *member = &members[i];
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
    if (!skip_unread(pairing, members, count, failure))
        return false;
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        if (row.collections[side] && collection_is_unread(row.collections[side]))
            return true;
    }
    if (!pairing->options->ignores_metadata && pairing->has_metadata[DIFF_A] &&
        pairing->has_metadata[DIFF_B])
        diff_compare_settings(pairing->diff, &row);

    for (size_t side = 0; side < DIFF_SIDES; side++) {
        if (row.collections[side] && row.collections[side]->kind == COLLECTION_VIEW)
            row.collections[side] = NULL;
    }
    if (!row.collections[DIFF_A] && !row.collections[DIFF_B])
        return true;
    for (size_t i = 0; i < count; i++) {
        if (collection_has_documents(members[i].collection) && !members[i].is_excluded)
            pairing->diff->entry_rows[members[i].entry] = pairing->diff->rows.count;
    }
    array_push(&pairing->diff->rows, row);
    return true;
}

static bool add_rows(struct diff_pairing *pairing, struct failure *failure)
{
    for (size_t i = 0; i < catalog_count(pairing->catalog); i++) {
        pairing->diff->entry_rows[i] = DIFF_NO_ROW;
        add_member(pairing, i);
    }
    match_names(pairing);
    array_sort(&pairing->members, order_members);
    const struct diff_member *members = pairing->members.items;
    for (size_t first = 0, end = 0; first < pairing->members.count; first = end) {
        while (end < pairing->members.count &&
               order_names(members[first].name, members[end].name) == 0)
            end++;
        if (!add_row(pairing, members + first, end - first, failure))
            return false;
    }
    if (pairing->diff->rows.count == 0 && pairing->diff->is_complete &&
        !pairing->diff->has_compared_metadata)
        return failure_request(failure, "there is no collection to compare");
    return true;
}

bool diff_make_rows(const struct catalog *catalog, const struct diff_options *options,
                    struct diff *diff, struct failure *failure)
{
    struct diff_pairing pairing = {.catalog = catalog, .options = options, .diff = diff};
    for (size_t side = 0; side < DIFF_SIDES; side++)
        pairing.has_metadata[side] = source_of(&pairing, side)->kind == SOURCE_SERVER;
    diff->is_complete = true;
    diff->entry_rows = xcalloc(catalog_count(catalog), sizeof *diff->entry_rows);
    bool ok = check_names(&pairing, failure) && add_rows(&pairing, failure);
    array_free(&pairing.members);
    return ok;
}
