#include "database/catalog.h"

#include "base/utf8.h"
#include "database/live.h"
#include "database/stray.h"
#include "database/time_series.h"
#include "document/codes.h"

#define LONGEST_NAME_LIST 500

static void note_bare_name(struct catalog *catalog, size_t database, struct span name)
{
    size_t number = names_add(&catalog->bare_names, 0, name);
    if (number == catalog->bare_name_databases.count)
        array_push(&catalog->bare_name_databases, database);
    else if (catalog->bare_name_databases.items[number] != database)
        catalog->bare_name_databases.items[number] = NO_NAME;
}

static void find_namesake(struct catalog *catalog, struct catalog_entry *entry)
{
    entry->namesake = catalog_count(catalog);
    if (entry->collection->kind == COLLECTION_VIEW || !*entry->collection->name.name)
        return;
    struct span name = span_of(entry->collection->name.name);
    note_bare_name(catalog, entry->database, name);
    size_t number = names_add(&catalog->names, entry->database, name);
    if (number == catalog->firsts.count)
        array_push(&catalog->firsts, entry->namesake);

    /* One that can be read stands for those that cannot. */
    size_t *first = &catalog->firsts.items[number];
    if (*first < entry->namesake &&
        !collection_has_documents(catalog_at(catalog, *first)->collection))
        *first = entry->namesake;
    entry->namesake = *first;
}

static bool is_harmless(const struct source *source, const struct collection *collection)
{
    return collection->kind == COLLECTION_SKIPPED && !*collection->name.name && *collection->file &&
           !collection->is_bad_metadata && !collection->is_empty_export &&
           !stray_may_hold_documents(source->files, collection->file);
}

static bool add_entries(struct catalog *catalog, struct source *source, struct failure *failure)
{
    if (catalog_count(catalog) + listing_count(&source->listing) > LISTING_LIMIT)
        return failure_limit(failure, "there are more collections than the limit of 1,000,000");
    for (size_t i = 0; i < listing_count(&source->listing); i++) {
        const struct collection *collection = listing_at(&source->listing, i);
        const char *database = source->is_loose ? "" : collection->name.database;
        struct catalog_entry entry = {
            .collection = collection,
            .source = source,
            .database = names_add(&catalog->databases, 0, span_of(database)),
            .is_selected = true,
            .is_harmless = is_harmless(source, collection),
        };
        find_namesake(catalog, &entry);
        array_push(&catalog->entries, entry);
    }
    return true;
}

bool catalog_add(struct catalog *catalog, struct source *source, struct failure *failure)
{
    array_push(&catalog->sources, source);
    if (!source_list(source, failure)) {
        catalog_blame(NULL, failure);
        return false;
    }
    if (catalog->seeks_only_ids)
        time_series_read_by_meta(source);
    return add_entries(catalog, source, failure);
}

static bool select_by_name(struct catalog *catalog, const char *name)
{
    bool is_found = false;
    FOR_EACH (entry, &catalog->entries) {
        const struct collection *collection = entry->collection;
        if (collection->kind != COLLECTION_VIEW && *collection->name.name &&
            collection_is_called(collection->name, span_of(name)))
            is_found = entry->is_selected = true;
    }
    return is_found;
}

bool catalog_select(struct catalog *catalog, const char *const *names, size_t name_count,
                    struct failure *failure)
{
    catalog->has_selection = name_count > 0;
    for (size_t i = 0; i < catalog_count(catalog); i++)
        catalog->entries.items[i].is_selected = name_count == 0;

    for (size_t i = 0; i < name_count; i++) {
        if (select_by_name(catalog, names[i]))
            continue;
        struct buffer list = {0};
        catalog_append_names(catalog, &list);
        failure_set(failure, FAILURE_REQUEST, "there is no collection '%s' among: %.*s", names[i],
                    (int)list.length, buffer_span(&list).data);
        buffer_free(&list);
        return false;
    }
    return true;
}

/* A file goes by its path, or by the last parts of that. */
static bool is_file_called(const char *file, const char *name)
{
    struct span path = span_of(file);
    return *name && span_drop_suffix(&path, name) &&
           (path.length == 0 || span_ends_with(path, "/"));
}

bool catalog_exclude(struct catalog *catalog, const char *name)
{
    bool is_found = false;
    FOR_EACH (entry, &catalog->entries) {
        const struct collection *collection = entry->collection;
        if (is_file_called(collection->file, name) ||
            (*collection->name.name && collection_is_called(collection->name, span_of(name)))) {
            is_found = entry->is_excluded = true;
            entry->is_selected = false;
        }
    }
    return is_found;
}

size_t catalog_find(const struct catalog *catalog, size_t database, struct span name)
{
    size_t number = names_find(&catalog->names, database, name);
    return number == NO_NAME ? NO_NAME : catalog->firsts.items[number];
}

size_t catalog_find_fellow(const struct catalog *catalog, const struct catalog_entry *entry,
                           const char *own, const char *other)
{
    struct span stem = span_of(entry->collection->name.name);
    if (!span_drop_suffix(&stem, own))
        return NO_NAME;
    struct buffer name = {0};
    buffer_add_span(&name, stem);
    buffer_add_string(&name, other);
    size_t fellow = catalog_find(catalog, entry->database, buffer_span(&name));
    buffer_free(&name);
    return fellow;
}

size_t catalog_follow_dbref(const struct catalog *catalog, size_t entry, struct span dbref)
{
    const struct catalog_entry *own = catalog_at(catalog, entry);
    struct value name = document_get(dbref, SPAN("$ref"));
    struct value other = document_get(dbref, SPAN("$db"));
    if (name.type != BSON_TYPE_UTF8)
        return DBREF_NONE;
    size_t database = own->database;
    if (other.type == BSON_TYPE_UTF8 && !span_is(value_text(other), own->collection->name.database))
        database = names_find(&catalog->databases, 0, value_text(other));
    if (database == NO_NAME)
        return DBREF_ELSEWHERE;
    size_t target = catalog_find(catalog, database, value_text(name));
    return target == NO_NAME ? DBREF_ABSENT : target;
}

/* The collections that a name could mean. */
struct name_meanings {
    size_t collection; /* or NO_NAME */
    bool are_several;
};

/* Adds the database's collection `own`, if it has one that is called `name`. */
static void add_meaning(struct name_meanings *meanings, const struct catalog *catalog,
                        size_t database, struct span own, struct span name)
{
    size_t first = catalog_find(catalog, database, own);
    if (first == NO_NAME ||
        !collection_is_called(catalog_at(catalog, first)->collection->name, name))
        return;
    meanings->are_several |= meanings->collection != NO_NAME && meanings->collection != first;
    meanings->collection = first;
}

/* Gives STEP_END if no collection is so called. */
static enum step find_called(const struct catalog *catalog, struct span name, size_t *collection,
                             struct failure *failure)
{
    struct name_meanings meanings = {NO_NAME, false};
    size_t bare = names_find(&catalog->bare_names, 0, name);
    if (bare != NO_NAME) {
        size_t owner = catalog->bare_name_databases.items[bare];
        meanings.are_several = owner == NO_NAME;
        add_meaning(&meanings, catalog, owner, name, name);
    }
    /* A loose file may name a database, and still belongs to the one that has no name. */
    size_t loose = names_find(&catalog->databases, 0, SPAN(""));
    for (size_t dot = 0; dot < name.length; dot++) {
        if (name.data[dot] != '.')
            continue;
        size_t database = names_find(&catalog->databases, 0, (struct span){name.data, dot});
        add_meaning(&meanings, catalog, database, span_after(name, dot + 1), name);
        add_meaning(&meanings, catalog, loose, span_after(name, dot + 1), name);
    }
    *collection = meanings.collection;
    if (meanings.are_several) {
        failure_set(failure, FAILURE_REQUEST,
                    "several databases have a collection '%s'; write DATABASE.NAME",
                    utf8_excerpt(name).text);
        return STEP_FAILED;
    }
    return *collection == NO_NAME ? STEP_END : STEP_OK;
}

bool catalog_take_name(const struct catalog *catalog, struct span *text, size_t *collection,
                       struct failure *failure)
{
    for (size_t length = text->length; length > 0; length--) {
        if (length < text->length && text->data[length] != '.')
            continue;
        enum step step =
            find_called(catalog, (struct span){text->data, length}, collection, failure);
        if (step == STEP_OK)
            *text = span_after(*text, length + (length < text->length));
        if (step != STEP_END)
            return step == STEP_OK;
    }
    struct buffer list = {0};
    catalog_append_names(catalog, &list);
    failure_set(failure, FAILURE_REQUEST, "'%s' starts with the name of no collection among: %.*s",
                utf8_excerpt(*text).text, (int)list.length, buffer_span(&list).data);
    failure->code = CODE_NAMESPACE_NOT_FOUND;
    buffer_free(&list);
    return false;
}

int catalog_compare_names(const struct catalog *catalog, size_t left, size_t right)
{
    struct collection_name a = catalog_at(catalog, left)->collection->name;
    struct collection_name b = catalog_at(catalog, right)->collection->name;
    int order = strcmp(a.name, b.name);
    return order ? order : strcmp(a.database, b.database);
}

void catalog_append_names(const struct catalog *catalog, struct buffer *out)
{
    size_t start = out->length;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct collection *collection = catalog_at(catalog, i)->collection;
        if (!collection_has_documents(collection))
            continue;
        buffer_add_string(out, out->length > start ? ", " : "");
        if (out->length - start > LONGEST_NAME_LIST) {
            buffer_add_string(out, "...");
            return;
        }
        struct collection_name name = collection->name;
        buffer_format(out, "%s%s%s", name.database, *name.database ? "." : "", name.name);
    }
}

void catalog_blame(const struct catalog_entry *entry, struct failure *failure)
{
    if (failure->kind == FAILURE_REFUSAL)
        failure->kind = FAILURE_SERVER;
    if (!entry || !source_is_live(entry->source))
        return;
    char label[sizeof failure->file];
    snprintf(label, sizeof label, "%s.%s", entry->collection->name.database,
             entry->collection->name.name);
    failure_at(failure, (struct place){label, PLACE_FILE, 0});
}

static bool check_source(const struct catalog *catalog, struct source *source,
                         struct failure *failure)
{
    bool has_hidden = false;
    bool has_others = false;
    for (size_t i = 0; i < listing_count(&source->listing); i++) {
        enum collection_kind kind = listing_at(&source->listing, i)->kind;
        has_hidden |= kind == COLLECTION_HIDDEN;
        has_others |= kind != COLLECTION_HIDDEN && kind != COLLECTION_VIEW;
    }
    if (has_hidden && !has_others && !catalog->has_selection)
        return failure_request(failure, "there is no collection that this user may list");
    return source_check(source, failure);
}

bool catalog_check(const struct catalog *catalog, struct failure *failure)
{
    for (size_t i = 0; i < catalog_source_count(catalog); i++) {
        if (!check_source(catalog, catalog_source(catalog, i), failure))
            return false;
    }
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        if (catalog_at(catalog, i)->collection->kind != COLLECTION_VIEW)
            return true;
    }
    return catalog->allows_empty ||
           failure_request(failure, "there is no collection to read; check the database's name");
}

/* Each collection that was asked for by name has been found, so none of them is hidden. */
static bool is_skipped(const struct catalog *catalog, const struct collection *collection)
{
    if (collection_is_read_by_meta(collection))
        return *collection->has_unread_ids;
    return collection_is_unread(collection) &&
           !(collection->kind == COLLECTION_HIDDEN && catalog->has_selection);
}

void catalog_append_skips(const struct catalog *catalog, skip_array *skips)
{
    FOR_EACH (entry, &catalog->entries) {
        const struct collection *collection = entry->collection;
        struct skip skip = {collection->name, collection->file,
                            entry->is_excluded ? "it is excluded" : collection->reason};
        if (entry->is_excluded || is_skipped(catalog, collection))
            array_push(skips, skip);
    }
}

/* A file that has no collection's name may belong to any that is selected. */
static const struct catalog_entry *find_gap(const struct catalog *catalog)
{
    FOR_EACH (entry, &catalog->entries) {
        if (is_skipped(catalog, entry->collection) && !entry->is_excluded && !entry->is_harmless &&
            (entry->is_selected || !*entry->collection->name.name))
            return entry;
    }
    return NULL;
}

bool catalog_is_complete(const struct catalog *catalog)
{
    return !find_gap(catalog);
}

bool catalog_require_complete(const struct catalog *catalog, struct failure *failure)
{
    const struct catalog_entry *entry = find_gap(catalog);
    if (!entry)
        return true;
    const struct collection *gap = entry->collection;
    if (gap->kind == COLLECTION_HIDDEN)
        return failure_input(failure, "not everything can be read: %s", gap->reason);
    /* To exclude all that a source holds would be no cure. */
    if (!*gap->name.name && entry->source->is_loose && !gap->is_bad_metadata)
        return failure_input(failure, "there is no document to read in %s: %s", gap->file,
                             gap->reason);
    failure_set(failure, FAILURE_INPUT, "%s may hold documents, and is not read: %s",
                *gap->name.name ? gap->name.name : gap->file, gap->reason);
    return failure_suggest(failure, CURE_EXCLUDE);
}

bool catalog_require_one_moment(const struct catalog *catalog, const bool *watched,
                                struct failure *failure)
{
    bool *flags = xcalloc(catalog_count(catalog), sizeof *flags);
    for (size_t i = 0; i < catalog_count(catalog); i++)
        flags[i] = watched ? watched[i] : !catalog_at(catalog, i)->is_excluded;
    bool ok = true;
    size_t first_entry = 0;
    FOR_EACH (source, &catalog->sources) {
        if (ok && source_is_live(*source) && !(*source)->moment)
            ok = source_check_unwritten(*source, flags + first_entry, failure);
        first_entry += listing_count(&(*source)->listing);
    }
    free(flags);
    if (!ok)
        catalog_blame(NULL, failure);
    return ok;
}

uint64_t catalog_moment(const struct catalog *catalog)
{
    return catalog_source_count(catalog) == 1 ? catalog_source(catalog, 0)->moment : 0;
}

void catalog_free(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog_source_count(catalog); i++)
        source_close(catalog_source(catalog, i));
    array_free(&catalog->sources);
    array_free(&catalog->entries);
    names_free(&catalog->databases);
    names_free(&catalog->names);
    array_free(&catalog->firsts);
    names_free(&catalog->bare_names);
    array_free(&catalog->bare_name_databases);
}
