/* What a server has: its databases and collections, and how they are sharded. */
#include "database/server/server.h"

#define CODE_UNAUTHORIZED 13

bool server_may_have_shards(struct store *store)
{
    size_t count;
    mongoc_server_description_t **members =
        mongoc_client_get_server_descriptions(client_of(store), &count);
    bool is_router = false;
    for (size_t i = 0; i < count; i++) {
        struct span type = span_of(mongoc_server_description_type(members[i]));
        is_router |= span_is(type, "Mongos") || span_is(type, "LoadBalancer");
    }
    mongoc_server_descriptions_destroy_all(members, count);
    return is_router;
}

static bool keep_entry(void *entries, struct span entry, struct failure *failure)
{
    if (document_get(entry, SPAN("name")).type != BSON_TYPE_UTF8)
        return failure_input(failure, "the MongoDB server lists something that has no name");
    buffer_add_span(entries, entry);
    return buffer_check(entries, failure);
}

static const char *name_in(struct span entry)
{
    return value_text(document_get(entry, SPAN("name"))).data;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(name_in(*(const struct span *)a), name_in(*(const struct span *)b));
}

/* Takes over the options. A NULL `database` asks for the databases themselves. */
static bool fetch_entries(struct buffer *entries, struct store *store, const char *database,
                          bson_t *options, struct failure *failure)
{
    mongoc_cursor_t *cursor;
    if (database) {
        mongoc_database_t *handle = mongoc_client_get_database(client_of(store), database);
        cursor = mongoc_database_find_collections_with_opts(handle, options);
        mongoc_database_destroy(handle);
    } else {
        cursor = mongoc_client_find_databases_with_opts(client_of(store), options);
    }
    bson_destroy(options);
    return server_visit_cursor(cursor, keep_entry, entries, failure);
}

struct lister {
    struct store *store;
    collection_visitor *visit;
    void *context;
    const char *database; /* whose entries are being visited, or NULL for those of the server */
};

static bool visit_by_name(struct lister *lister, struct span entries, document_visitor *visit,
                          struct failure *failure)
{
    struct buffer index = {0};
    while (entries.length > 0) {
        struct span entry = document_take(&entries);
        buffer_add(&index, &entry, sizeof entry);
    }
    bool ok = buffer_check(&index, failure);
    size_t count = BUFFER_COUNT(index, struct span);
    if (ok && count > 0)
        qsort(index.data, count, sizeof(struct span), compare_entries);
    for (size_t i = 0; ok && i < count; i++)
        ok = visit(lister, BUFFER_ITEMS(index, struct span)[i], failure);
    buffer_free(&index);
    return ok;
}

/* Asked only for what the user may see, a server does not tell whether there is more. So it is
 * first asked for everything. */
static bool fetch_visible_entries(struct buffer *entries, struct lister *lister,
                                  struct failure *failure)
{
    const char *database = lister->database;
    const char *only_own = database ? "authorizedCollections" : "authorizedDatabases";
    bson_t *options = BCON_NEW("nameOnly", BCON_BOOL(!database), only_own, BCON_BOOL(false));
    if (fetch_entries(entries, lister->store, database, options, failure))
        return true;
    if (failure->code != CODE_UNAUTHORIZED)
        return false;

    options = BCON_NEW("nameOnly", BCON_BOOL(true), only_own, BCON_BOOL(true));
    if (!fetch_entries(entries, lister->store, database, options, failure))
        return false;
    struct listed hidden = {.name = {database ? database : "", ""}, .kind = LISTED_HIDDEN};
    return lister->visit(lister->context, &hidden, failure);
}

static bool list_entries(struct lister *lister, document_visitor *visit, struct failure *failure)
{
    struct buffer entries = {0};
    bool ok = fetch_visible_entries(&entries, lister, failure) &&
              visit_by_name(lister, buffer_span(&entries), visit, failure);
    buffer_free(&entries);
    return ok;
}

static bool reads_orphans(struct store *store)
{
    const mongoc_read_concern_t *concern = mongoc_client_get_read_concern(client_of(store));
    const char *level = mongoc_read_concern_get_level(concern);
    return level && strcmp(level, MONGOC_READ_CONCERN_LEVEL_AVAILABLE) == 0 &&
           server_may_have_shards(store);
}

static bool visit_collection(void *context, struct span entry, struct failure *failure)
{
    const struct lister *lister = context;
    struct value type = document_get(entry, SPAN("type"));
    struct span kind = type.type == BSON_TYPE_UTF8 ? value_text(type) : SPAN("");
    if (span_is(kind, "view") || span_starts_with(span_of(name_in(entry)), "system."))
        return true;

    struct value options = document_get(entry, SPAN("options"));
    struct listed listed = {
        .name = {lister->database, name_in(entry)},
        .kind = span_is(kind, "timeseries") ? LISTED_TIME_SERIES : LISTED_COLLECTION,
        .may_have_collation = options.type != BSON_TYPE_DOCUMENT ||
                              document_get(options.bytes, SPAN("collation")).type,
        .may_give_orphans = reads_orphans(lister->store),
    };
    return lister->visit(lister->context, &listed, failure);
}

static bool visit_database(void *context, struct span entry, struct failure *failure)
{
    struct lister lister = *(const struct lister *)context;
    lister.database = name_in(entry);
    /* These two are the server's own. In admin, that is true only of the system collections. */
    if (strcmp(lister.database, "config") == 0 || strcmp(lister.database, "local") == 0)
        return true;
    return list_entries(&lister, visit_collection, failure);
}

bool server_list(struct store *store, collection_visitor *visit, void *context,
                 struct failure *failure)
{
    struct lister lister = {.store = store, .visit = visit, .context = context};
    if (!((struct server *)store)->names_database)
        return list_entries(&lister, visit_database, failure);
    lister.database = store->database;
    return list_entries(&lister, visit_collection, failure);
}

/* False also if the server will not say. */
static bool lists_nothing(struct store *store, const char *database, bson_t *options)
{
    struct buffer entries = {0};
    struct failure ignored;
    bool is_empty = fetch_entries(&entries, store, database, options, &ignored) && !entries.length;
    buffer_free(&entries);
    return is_empty;
}

enum absence server_find_absence(struct store *store, struct collection_name name)
{
    bson_t *this_one = BCON_NEW("nameOnly", BCON_BOOL(true), "authorizedCollections",
                                BCON_BOOL(true), "filter", "{", "name", BCON_UTF8(name.name), "}");
    if (!lists_nothing(store, name.database, this_one))
        return ABSENT_NOTHING;
    bson_t *all = BCON_NEW("nameOnly", BCON_BOOL(true));
    return lists_nothing(store, name.database, all) ? ABSENT_DATABASE : ABSENT_COLLECTION;
}

/* Even a key that starts with _id can split one _id between two chunks. So can _id alone under a
 * collation, which shard keys ignore. */
static bool keep_loose_key(void *out, struct span entry, struct failure *failure)
{
    (void)failure;
    struct value key = document_get(entry, SPAN("key"));
    if (key.type != BSON_TYPE_DOCUMENT)
        return true;
    struct value collation = document_get(entry, SPAN("defaultCollation"));
    bool has_collation =
        collation.type == BSON_TYPE_DOCUMENT && !span_equal(collation.bytes, EMPTY_DOCUMENT);
    if (has_collation || document_count(key.bytes) > 1 ||
        !document_get(key.bytes, SPAN("_id")).type)
        buffer_add_span(out, key.bytes);
    return true;
}

void server_put_loose_shard_key(struct store *store, struct collection_name name,
                                struct buffer *out)
{
    char *namespace = bson_strdup_printf("%s.%s", name.database, name.name);
    bson_t *filter = BCON_NEW("_id", BCON_UTF8(namespace));
    struct query query = query_for(span_of_bson(filter), 1);
    struct failure ignored; /* not every user may read the cluster's layout */
    server_find(store, (struct collection_name){"config", "collections"}, &query, keep_loose_key,
                out, &ignored);
    bson_destroy(filter);
    bson_free(namespace);
}
