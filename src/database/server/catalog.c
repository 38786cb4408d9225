/* What a server has: its databases and collections, and how they are sharded. */
#include "database/server/server.h"

#include "document/builder.h"
#include "document/codes.h"
#include "document/path.h"

/* Takes over the options. A NULL `database` asks for the databases themselves. */
static bool fetch_entries(struct buffer *entries, mongoc_client_t *client, const char *database,
                          bson_t *options, struct failure *failure)
{
    mongoc_cursor_t *cursor;
    if (database) {
        mongoc_database_t *handle = mongoc_client_get_database(client, database);
        cursor = mongoc_database_find_collections_with_opts(handle, options);
        mongoc_database_destroy(handle);
    } else {
        cursor = mongoc_client_find_databases_with_opts(client, options);
    }
    bson_destroy(options);
    entries->length = 0;
    return server_read_all(cursor, entries, failure);
}

struct server_lister {
    struct server *server;
    mongoc_client_t *client;
    bool reads_orphans;
};

/* Asked only for what the user may see, a server does not tell whether there is more. So it is
 * first asked for everything. */
static bool fetch_visible_entries(struct buffer *entries, struct server_lister *lister,
                                  const char *database, struct failure *failure)
{
    const char *only_own = database ? "authorizedCollections" : "authorizedDatabases";
    bson_t *options = BCON_NEW("nameOnly", BCON_BOOL(!database), only_own, BCON_BOOL(false));
    if (fetch_entries(entries, lister->client, database, options, failure))
        return true;
    if (failure->code != CODE_UNAUTHORIZED)
        return false;

    options = BCON_NEW("nameOnly", BCON_BOOL(true), only_own, BCON_BOOL(true));
    if (!fetch_entries(entries, lister->client, database, options, failure))
        return false;
    struct collection hidden = {
        .name = {database, ""},
        .kind = COLLECTION_HIDDEN,
        .reason = database ? "any collections that this user may not list"
                           : "any databases that this user may not list",
    };
    return listing_add(&lister->server->live.source.listing, hidden, failure);
}

static const char *name_in(struct span entry)
{
    return value_text(document_get(entry, SPAN("name"))).data;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(name_in(*(const struct span *)a), name_in(*(const struct span *)b));
}

typedef ARRAY(struct span) listed_entries;

/* Appends a span for each entry, in the order of their names. */
static bool sort_entries(listed_entries *sorted, struct span entries, struct failure *failure)
{
    while (entries.length > 0) {
        struct span entry = document_take(&entries);
        if (document_get(entry, SPAN("name")).type != BSON_TYPE_UTF8)
            return failure_server(failure, "the MongoDB server lists something that has no name");
        array_push(sorted, entry);
    }
    array_sort(sorted, compare_entries);
    return true;
}

static bool fetch_indexes(struct buffer *indexes, mongoc_client_t *client,
                          struct collection_name name, struct failure *failure)
{
    mongoc_collection_t *collection =
        mongoc_client_get_collection(client, name.database, name.name);
    mongoc_cursor_t *cursor = mongoc_collection_find_indexes_with_opts(collection, NULL);
    mongoc_collection_destroy(collection);
    return server_read_all(cursor, indexes, failure);
}

/* No bytes if the collection has none. */
static struct span uuid_in(struct span entry)
{
    struct value uuid = path_get(entry, SPAN("info.uuid"));
    return value_is_uuid(uuid) ? value_binary(uuid) : SPAN("");
}

static void append_hex(struct buffer *out, struct span bytes)
{
    for (size_t i = 0; i < bytes.length; i++)
        buffer_format(out, "%02x", (uint8_t)bytes.data[i]);
}

static void build_uuid_field(struct buffer *out, struct span entry)
{
    if (uuid_in(entry).length == 0)
        return;
    build_name(out, BSON_TYPE_UTF8, SPAN("uuid"));
    size_t start = build_begin(out);
    append_hex(out, uuid_in(entry));
    build_end_string(out, start);
}

static void build_metadata(struct buffer *out, struct span entry, struct span indexes)
{
    size_t start = build_begin(out);
    build_field(out, SPAN("options"), document_get(entry, SPAN("options")));
    size_t list = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("indexes"));
    for (size_t i = 0; indexes.length > 0; i++)
        build_element(out, i, document_value(document_take(&indexes)));
    build_end_document(out, list);
    build_uuid_field(out, entry);
    build_field(out, SPAN("collectionName"), document_get(entry, SPAN("name")));
    struct value type = document_get(entry, SPAN("type"));
    if (type.type)
        build_field(out, SPAN("type"), type);
    build_end_document(out, start);
}

/* Appends nothing if the user may not read all of it. */
static bool fetch_metadata(struct buffer *out, mongoc_client_t *client,
                           const struct collection *collection, struct span entry,
                           struct failure *failure)
{
    if (document_get(entry, SPAN("options")).type != BSON_TYPE_DOCUMENT)
        return true;
    struct buffer indexes = {0};
    bool ok = collection->kind == COLLECTION_VIEW ||
              fetch_indexes(&indexes, client, collection->name, failure);
    if (ok)
        build_metadata(out, entry, buffer_span(&indexes));
    buffer_free(&indexes);
    return ok || failure->kind == FAILURE_REFUSAL;
}

static enum collection_kind kind_in(struct span entry)
{
    struct value type = document_get(entry, SPAN("type"));
    struct span word = type.type == BSON_TYPE_UTF8 ? value_text(type) : SPAN("");
    if (span_is(word, "view"))
        return COLLECTION_VIEW;
    return span_is(word, "timeseries") ? COLLECTION_TIME_SERIES : COLLECTION_PLAIN;
}

/* Each has no bytes if the collection has no such key, or we may not read it. */
struct listed_shard_keys {
    struct span any;
    struct span loose;
    bool are_hidden;
};

/* Even a key that starts with _id can split one _id between two chunks. So can _id alone under a
 * collation, which shard keys ignore. */
static bool is_loose(struct span key, struct span layout)
{
    struct value collation = document_get(layout, SPAN("defaultCollation"));
    bool has_collation =
        collation.type == BSON_TYPE_DOCUMENT && !span_equal(collation.bytes, EMPTY_DOCUMENT);
    return has_collation || document_count(key) > 1 || !document_get(key, SPAN("_id")).type;
}

/* The keys lie in `found`. */
static struct listed_shard_keys read_shard_keys(struct buffer *found, mongoc_client_t *client,
                                                struct collection_name name)
{
    char *namespace = bson_strdup_printf("%s.%s", name.database, name.name);
    bson_t *filter = BCON_NEW("_id", BCON_UTF8(namespace));
    mongoc_cursor_t *cursor =
        server_find(client, (struct collection_name){"config", "collections"}, filter, NULL);
    struct failure ignored; /* not every user may read the cluster's layout */
    bool is_read = server_read_all(cursor, found, &ignored);
    bson_destroy(filter);
    bson_free(namespace);

    struct listed_shard_keys keys = {.are_hidden = !is_read};
    struct span layouts = buffer_span(found);
    if (!is_read || layouts.length == 0)
        return keys;
    struct span layout = document_take(&layouts);
    struct value key = document_get(layout, SPAN("key"));
    if (key.type != BSON_TYPE_DOCUMENT)
        return keys;
    /* A collection that was only moved to another shard has a key for form's sake. */
    struct value unsplittable = document_get(layout, SPAN("unsplittable"));
    if (unsplittable.type != BSON_TYPE_BOOL || !*unsplittable.bytes.data)
        keys.any = key.bytes;
    if (is_loose(key.bytes, layout))
        keys.loose = key.bytes;
    return keys;
}

static bool list_collection(struct server_lister *lister, const char *database, struct span entry,
                            struct failure *failure)
{
    if (span_starts_with(span_of(name_in(entry)), "system."))
        return true;
    struct value options = document_get(entry, SPAN("options"));
    struct collection collection = {
        .name = {database, name_in(entry)},
        .kind = kind_in(entry),
        .has_collation = options.type != BSON_TYPE_DOCUMENT ||
                         document_get(options.bytes, SPAN("collation")).type,
        .may_give_orphans = lister->reads_orphans,
    };

    struct buffer layout = {0};
    struct listed_shard_keys keys = {0};
    if (lister->server->is_router && collection_has_documents(&collection))
        keys = read_shard_keys(&layout, lister->client, collection.name);
    struct buffer metadata = {0};
    bool ok = fetch_metadata(&metadata, lister->client, &collection, entry, failure);
    collection.loose_shard_key = keys.loose;
    collection.shard_key = keys.any;
    collection.hides_shard_key = keys.are_hidden;
    collection.metadata = buffer_span(&metadata);
    if (ok)
        ok = listing_add(&lister->server->live.source.listing, collection, failure);
    buffer_free(&metadata);
    buffer_free(&layout);
    return ok;
}

/* In admin, only the system collections are the server's own. */
static bool is_servers_own(const char *database)
{
    return strcmp(database, "config") == 0 || strcmp(database, "local") == 0;
}

/* Lists the collections of a database, or with NULL those of every database. */
static bool list_within(struct server_lister *lister, const char *database, struct failure *failure)
{
    struct buffer entries = {0};
    listed_entries sorted = {0};
    bool ok = fetch_visible_entries(&entries, lister, database, failure) &&
              sort_entries(&sorted, buffer_span(&entries), failure);
    for (size_t i = 0; ok && i < sorted.count; i++) {
        struct span entry = sorted.items[i];
        if (database)
            ok = list_collection(lister, database, entry, failure);
        else if (!is_servers_own(name_in(entry)))
            ok = list_within(lister, name_in(entry), failure);
    }
    array_free(&sorted);
    buffer_free(&entries);
    return ok;
}

static bool reads_what_is_available(const mongoc_client_t *client)
{
    const char *level = mongoc_read_concern_get_level(mongoc_client_get_read_concern(client));
    return level && strcmp(level, MONGOC_READ_CONCERN_LEVEL_AVAILABLE) == 0;
}

/* A server may decline to tell, as under a strict API version. */
static bool read_version(struct source *source, mongoc_client_t *client, struct failure *failure)
{
    bson_t *command = BCON_NEW("buildInfo", BCON_INT32(1));
    bson_t reply;
    bson_error_t error;
    bool ok = mongoc_client_command_simple(client, "admin", command,
                                           mongoc_client_get_read_prefs(client), &reply, &error);
    if (ok)
        source_set_server_version(source, document_get(server_span_of(&reply), SPAN("version")));
    bson_destroy(&reply);
    bson_destroy(command);
    return ok || error.domain == MONGOC_ERROR_SERVER || server_failed(&error, failure);
}

bool server_list(struct source *source, struct failure *failure)
{
    struct server *server = (struct server *)source;
    struct server_lister lister = {.server = server, .client = server_take_client(source, failure)};
    if (!lister.client)
        return false;
    enum server_role role = SERVER_STANDALONE;
    bool ok = server_ask_for_role(lister.client, false, &role, failure);
    server->is_router = role == SERVER_ROUTER;
    lister.reads_orphans = server->is_router && reads_what_is_available(lister.client);
    if (ok)
        ok = list_within(&lister, server->names_database ? source->database : NULL, failure) &&
             read_version(source, lister.client, failure);
    server_keep_client(source, lister.client);
    return ok;
}

/* False also if the server will not say. */
static bool lists_nothing(mongoc_client_t *client, const char *database, bson_t *options)
{
    struct buffer entries = {0};
    struct failure ignored;
    bool is_empty = fetch_entries(&entries, client, database, options, &ignored) && !entries.length;
    buffer_free(&entries);
    return is_empty;
}

static enum absence ask_for_absence(mongoc_client_t *client, struct collection_name name)
{
    bson_t *this_one = BCON_NEW("nameOnly", BCON_BOOL(true), "authorizedCollections",
                                BCON_BOOL(true), "filter", "{", "name", BCON_UTF8(name.name), "}");
    if (!lists_nothing(client, name.database, this_one))
        return ABSENT_NOTHING;
    bson_t *all = BCON_NEW("nameOnly", BCON_BOOL(true));
    return lists_nothing(client, name.database, all) ? ABSENT_DATABASE : ABSENT_COLLECTION;
}

enum absence server_find_absence(struct source *source, struct collection_name name)
{
    struct failure ignored;
    mongoc_client_t *client = server_take_client(source, &ignored);
    if (!client)
        return ABSENT_NOTHING;
    enum absence absence = ask_for_absence(client, name);
    server_keep_client(source, client);
    return absence;
}

void server_read_shard_key(mongoc_client_t *client, struct collection_name name, struct buffer *out)
{
    struct buffer layout = {0};
    buffer_add_span(out, read_shard_keys(&layout, client, name).any);
    buffer_free(&layout);
}

void server_read_loose_shard_key(mongoc_client_t *client, struct collection_name name,
                                 struct buffer *out)
{
    struct buffer layout = {0};
    buffer_add_span(out, read_shard_keys(&layout, client, name).loose);
    buffer_free(&layout);
}

void server_append_loose_shard_key(struct source *source, struct collection_name name,
                                   struct buffer *out)
{
    struct failure ignored;
    mongoc_client_t *client = server_take_client(source, &ignored);
    if (!client)
        return;
    server_read_loose_shard_key(client, name, out);
    server_keep_client(source, client);
}

static bool append_uuids(struct buffer *out, mongoc_client_t *client, const char *database,
                         struct failure *failure)
{
    struct buffer entries = {0};
    bson_t *options = database ? bson_new() : BCON_NEW("nameOnly", BCON_BOOL(true));
    bool ok = fetch_entries(&entries, client, database, options, failure);
    if (!ok && failure->code == CODE_UNAUTHORIZED)
        ok = true;
    for (struct span rest = buffer_span(&entries); ok && rest.length > 0;) {
        struct span entry = document_take(&rest);
        if (document_get(entry, SPAN("name")).type != BSON_TYPE_UTF8)
            continue;
        if (!database && !is_servers_own(name_in(entry))) {
            ok = append_uuids(out, client, name_in(entry), failure);
        } else if (uuid_in(entry).length > 0) {
            buffer_add_byte(out, 0);
            append_hex(out, uuid_in(entry));
        }
    }
    buffer_free(&entries);
    return ok;
}

/* The ids of a replica set and of a cluster take privileges to read, a standalone has none, and
 * many sets share a name. But any user may see the UUIDs of collections, and they last. */
bool server_append_identity(struct source *source, struct buffer *out, struct failure *failure)
{
    const struct server *server = (struct server *)source;
    mongoc_client_t *client = server_take_client(source, failure);
    if (!client)
        return false;
    if (server->names_database)
        buffer_format(out, "the database %s of a MongoDB server", source->database);
    else
        buffer_add_string(out, "all databases of a MongoDB server");
    bool ok = append_uuids(out, client, server->names_database ? source->database : NULL, failure);
    server_keep_client(source, client);
    return ok;
}
