#include "change/layout.h"

#include "database/live.h"
#include "document/builder.h"

/* Where MongoDB's tools go if no database is named. */
#define DEFAULT_DATABASE "test"
#define MAX_DATABASE_LENGTH 63

/* A collection of the new dump, until it is defined. */
struct layout_outlet {
    struct collection collection;
    struct buffer joined; /* its metadata, once a second source has added to it */
};

struct layout_builder {
    struct layout *layout;
    const struct catalog *catalog;
    struct names names; /* numbers the outlets; the scope is the catalog's database */
    ARRAY(struct layout_outlet) outlets;
};

static bool refuse(const struct collection *collection, const char *cause, struct failure *failure)
{
    struct collection_name name = collection->name;
    failure_set(failure, FAILURE_REQUEST, "%s%s%s cannot be copied to a new dump: %s",
                name.database, *name.database && *name.name ? "." : "",
                *name.database || *name.name ? name.name : "it", cause);
    if (*collection->file)
        failure_at(failure, (struct place){collection->file, PLACE_FILE, 0});
    return false;
}

static bool check_entry(const struct catalog_entry *entry, struct failure *failure)
{
    const struct collection *collection = entry->collection;
    if (collection->kind == COLLECTION_HIDDEN)
        return failure_request(failure, "a new dump would lack %s", collection->reason);
    if (collection->kind == COLLECTION_LOST || collection->is_bad_metadata)
        return refuse(collection, collection->reason, failure);
    if (entry->source->kind == SOURCE_SERVER && collection->metadata.length == 0)
        return refuse(collection, "this user may not read its indexes and options", failure);
    return true;
}

/* ---- Databases. A dump's is named by its folder, which may have been called anything. */

static bool is_database_name(const char *name)
{
    return *name && strlen(name) <= MAX_DATABASE_LENGTH && !strpbrk(name, "/\\. \"$");
}

/* One name is all that a change gives, since two databases must not become one. */
static bool name_database(struct layout_builder *builder, const struct catalog_entry *entry,
                          size_t *nameless, struct failure *failure)
{
    if (is_database_name(entry->collection->name.database) || *nameless == entry->database)
        return true;
    if (*nameless != NO_NAME)
        return refuse(entry->collection,
                      "it is of a second database with no name that a server would take; "
                      "rename the folder",
                      failure);
    *nameless = entry->database;
    char *name = builder->layout->given_database;
    size_t size = sizeof builder->layout->given_database;
    snprintf(name, size, DEFAULT_DATABASE);
    for (size_t i = 2; names_find(&builder->catalog->databases, 0, span_of(name)) != NO_NAME; i++)
        snprintf(name, size, DEFAULT_DATABASE "%zu", i);
    return true;
}

/* ---- Collections of one name */

static struct span part_of(struct span metadata, const char *name)
{
    struct value part = document_get(metadata, span_of(name));
    return part.type == BSON_TYPE_DOCUMENT || part.type == BSON_TYPE_ARRAY ? part.bytes
                                                                           : EMPTY_DOCUMENT;
}

static struct value index_name(struct value index)
{
    return index.type == BSON_TYPE_DOCUMENT ? document_get(index.bytes, SPAN("name"))
                                            : MISSING_VALUE;
}

static struct value find_index(struct span indexes, struct value name)
{
    struct cursor index;
    for (cursor_start(&index, indexes); name.type && cursor_next(&index);) {
        if (value_identical(index_name(index.value), name))
            return index.value;
    }
    return MISSING_VALUE;
}

/* Gives false if two indexes of one name differ. */
static bool build_indexes(struct buffer *out, struct span first, struct span second)
{
    size_t list = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("indexes"));
    size_t count = 0;
    struct cursor index;
    for (cursor_start(&index, first); cursor_next(&index);)
        build_element(out, count++, index.value);
    for (cursor_start(&index, second); cursor_next(&index);) {
        struct value namesake = find_index(first, index_name(index.value));
        if (!namesake.type)
            build_element(out, count++, index.value);
        else if (!value_identical(namesake, index.value))
            return false;
    }
    build_end_document(out, list);
    return true;
}

static bool join_metadata(struct layout_outlet *outlet, const struct collection *other,
                          struct failure *failure)
{
    struct span own = outlet->collection.metadata;
    if (own.length == 0)
        outlet->collection.metadata = other->metadata;
    if (own.length == 0 || other->metadata.length == 0)
        return true;
    if (!span_equal(part_of(own, "options"), part_of(other->metadata, "options")))
        return refuse(other, "another of its name has other options", failure);

    struct buffer joined = {0};
    size_t start = build_begin(&joined);
    struct cursor field;
    for (cursor_start(&field, own); cursor_next(&field);) {
        if (!span_is(field.name, "indexes"))
            build_field(&joined, field.name, field.value);
    }
    bool agree =
        build_indexes(&joined, part_of(own, "indexes"), part_of(other->metadata, "indexes"));
    build_end_document(&joined, start);
    buffer_free(&outlet->joined);
    outlet->joined = joined;
    outlet->collection.metadata = buffer_span(&joined);
    return agree ||
           refuse(other, "another of its name has a different index of the same name", failure);
}

/* Gives the collection's number in the dump. */
static bool add_outlet(struct layout_builder *builder, size_t database,
                       struct collection collection, size_t *number, struct failure *failure)
{
    size_t count = names_count(&builder->names);
    *number = names_add(&builder->names, database, span_of(collection.name.name));
    if (*number < count) {
        struct layout_outlet *outlet = &builder->outlets.items[*number];
        if (outlet->collection.kind != collection.kind)
            return refuse(&collection, "another of its name is of another kind", failure);
        return join_metadata(outlet, &collection, failure);
    }
    collection.name.name = names_at(&builder->names, *number)->text.data;
    if (!is_database_name(collection.name.database))
        collection.name.database = builder->layout->given_database;
    if (strcmp(collection.name.name, "$admin.system.users") == 0)
        builder->layout->users_database = collection.name.database;
    builder->layout->collection_count++;
    array_push(&builder->outlets, (struct layout_outlet){.collection = collection});
    return true;
}

/* It gets no indexes or options from its collection, since those might turn a document away. */
static bool add_set_aside(struct layout_builder *builder, size_t number, struct failure *failure)
{
    const struct catalog_entry *entry = catalog_at(builder->catalog, number);
    struct buffer name = {0};
    buffer_format(&name, "%s" SET_ASIDE_SUFFIX "%c", entry->collection->name.name, 0);
    struct collection aside = {.name = {entry->collection->name.database, name.data}, .file = ""};
    bool is_added = add_outlet(builder, entry->database, aside,
                               &builder->layout->routes[number].set_aside, failure);
    buffer_free(&name);
    return is_added;
}

/* A server lists a database's collections together, and the first stands for them all. */
static bool add_scripts(struct layout_builder *builder, size_t number, struct failure *failure)
{
    const struct catalog_entry *entry = catalog_at(builder->catalog, number);
    const struct catalog_entry *before = number ? catalog_at(builder->catalog, number - 1) : NULL;
    if (entry->source->kind != SOURCE_SERVER ||
        (before && before->source == entry->source && before->database == entry->database))
        return true;
    struct layout_unlisted scripts = {
        entry->source, {entry->collection->name.database, "system.js"}, .collection = NO_NAME};
    struct query all = query_for(EMPTY_DOCUMENT, 0);
    uint64_t count;
    if (!source_count(scripts.source, scripts.name, &all, &count, failure)) {
        catalog_blame(NULL, failure);
        return false;
    }
    if (count == 0)
        return true;
    struct collection collection = {.name = scripts.name, .file = ""};
    if (!add_outlet(builder, entry->database, collection, &scripts.collection, failure))
        return false;
    array_push(&builder->layout->unlisted, scripts);
    return true;
}

/* A dump holds a time series as its buckets, so a server's measurements are not copied. */
static void route_buckets(struct layout *layout, const struct catalog_entry *entry,
                          struct layout_route *route)
{
    struct buffer name = {0};
    buffer_format(&name, "system.buckets.%s", entry->collection->name.name);
    size_t number = names_add(&layout->bucket_names, 0, buffer_span(&name));
    struct collection_name buckets = {entry->collection->name.database,
                                      names_at(&layout->bucket_names, number)->text.data};
    array_push(&layout->unlisted, (struct layout_unlisted){entry->source, buckets,
                                                           route->collection, entry->collection});
    route->collection = NO_NAME;
    buffer_free(&name);
}

static bool add_outlets(struct layout_builder *builder, const struct change_plan *plan,
                        struct failure *failure)
{
    size_t nameless = NO_NAME;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, i);
        const struct collection *collection = entry->collection;
        struct layout_route *route = &builder->layout->routes[i];
        *route = (struct layout_route){NO_NAME, NO_NAME, collection->is_buckets};
        if (entry->is_excluded || plan->collections[i].is_left_out)
            continue;
        if (!check_entry(entry, failure))
            return false;
        if (collection_is_unread(collection) && !collection->is_buckets)
            continue;
        if (!name_database(builder, entry, &nameless, failure))
            return false;
        if (!add_outlet(builder, entry->database, *collection, &route->collection, failure))
            return false;
        if (plan->collections[i].is_emptied)
            route->collection = NO_NAME;
        else if (collection->kind == COLLECTION_TIME_SERIES)
            route_buckets(builder->layout, entry, route);
    }
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        if (plan->collections[i].may_move_out && !add_set_aside(builder, i, failure))
            return false;
        if (!add_scripts(builder, i, failure))
            return false;
    }
    return true;
}

bool layout_define(struct layout *layout, const struct change_plan *plan, struct dump_writer *dump,
                   struct failure *failure)
{
    layout->routes = xcalloc(catalog_count(plan->catalog), sizeof *layout->routes);
    struct layout_builder builder = {.layout = layout, .catalog = plan->catalog};
    bool is_defined = add_outlets(&builder, plan, failure);
    FOR_EACH (outlet, &builder.outlets) {
        is_defined = is_defined && writer_define(dump, &outlet->collection, failure);
        buffer_free(&outlet->joined);
    }
    array_free(&builder.outlets);
    names_free(&builder.names);
    return is_defined;
}

void layout_free(struct layout *layout)
{
    free(layout->routes);
    array_free(&layout->unlisted);
    names_free(&layout->bucket_names);
}
