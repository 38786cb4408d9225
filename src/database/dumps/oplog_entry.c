#include "database/dumps/oplog_entry.h"

#include "base/utf8.h"
#include "database/dumps/metadata.h"
#include "database/dumps/oplog_metadata.h"

/* A server allows 255 bytes. */
#define MAX_NAMESPACE 512

/* A DATABASE.NAME in two. Buckets go by the name of their time series, as in a listing. */
struct oplog_namespace {
    char text[MAX_NAMESPACE];
    struct collection_name name;
};

static const char *const ignored_operations[] = {"n", "cd", "ci", "cu", "km", NULL};

/* An index counts from its commitIndexBuild. */
static const char *const ignored_commands[] = {"startIndexBuild", "abortIndexBuild", "dbCheck",
                                               "setMultikeyMetadata", NULL};

static const char *const dumped_config[] = {"chunks", "collections", "databases", "settings",
                                            "shards", "tags",        "version",   NULL};

static bool is_among(struct span text, const char *const *choices)
{
    while (*choices && !span_is(text, *choices))
        choices++;
    return *choices != NULL;
}

static struct span text_of(struct value value)
{
    return value.type == BSON_TYPE_UTF8 ? value_text(value) : SPAN("");
}

static struct span text_at(struct span document, const char *name)
{
    return text_of(document_get(document, span_of(name)));
}

static struct span document_at(struct span document, const char *name)
{
    struct value value = document_get(document, span_of(name));
    return value.type == BSON_TYPE_DOCUMENT ? value.bytes : EMPTY_DOCUMENT;
}

/* The text ends with a NUL. */
static const char *without_buckets_prefix(struct span name)
{
    span_drop_prefix(&name, BUCKETS_PREFIX);
    return name.data;
}

static bool is_name(const char *name)
{
    return *name != '\0';
}

static bool read_namespace(struct oplog_namespace *space, struct span text, struct failure *failure)
{
    char *dot = NULL;
    if (text.length < sizeof space->text && !span_has(text, '\0')) {
        memcpy(space->text, text.data, text.length + 1);
        dot = strchr(space->text, '.');
    }
    if (dot) {
        *dot = '\0';
        space->name =
            (struct collection_name){space->text, without_buckets_prefix(span_of(dot + 1))};
    }
    if (dot && is_name(space->name.database) && is_name(space->name.name))
        return true;
    return failure_input(failure, "'%s' is no DATABASE.NAME", utf8_excerpt(text).text);
}

/* A server's own records, which mongodump and mongorestore leave out. */
static bool is_internal(struct collection_name name)
{
    if (strcmp(name.database, "config") == 0)
        return !is_among(span_of(name.name), dumped_config);
    return span_starts_with(span_of(name.database), "__mdb_internal_");
}

/* ---- Documents */

/* A view is a document of system.views, whose _id is its DATABASE.NAME. */
static bool apply_to_views(struct overlay *overlay, bool is_deletion, struct span view,
                           const char *file, struct failure *failure)
{
    struct oplog_namespace space;
    if (!read_namespace(&space, text_at(view, "_id"), failure))
        return false;
    const struct collection *known = overlay_find(overlay, space.name);
    bool is_of_time_series = known && known->kind != COLLECTION_VIEW;
    if (is_of_time_series || span_starts_with(text_at(view, "viewOn"), BUCKETS_PREFIX))
        return true;
    if (!is_deletion)
        return oplog_define_view(overlay, space.name, view, file, failure);
    overlay_drop(overlay, space.name);
    return true;
}

static bool apply_to_document(struct overlay *overlay, struct collection_name name,
                              struct span entry, const char *file, struct failure *failure)
{
    struct span operation = text_at(entry, "op");
    struct span object = document_at(entry, "o");
    struct value id = document_get(object, SPAN("_id"));
    bool is_deletion = span_is(operation, "d");
    bool is_partial = span_is(operation, "u") && id.type == TYPE_MISSING;
    if (is_partial)
        id = document_get(document_at(entry, "o2"), SPAN("_id"));
    if (id.type == TYPE_MISSING || document_count(object) == 0)
        return failure_input(failure, "a change to %s.%s names no _id", name.database, name.name);

    if (strcmp(name.name, VIEWS_COLLECTION) == 0)
        return apply_to_views(overlay, is_deletion, object, file, failure);
    if (!oplog_expect_collection(overlay, name, file, failure))
        return false;
    if (is_deletion)
        return overlay_delete(overlay, name, id, failure);
    return is_partial ? overlay_update(overlay, name, id, object, failure)
                      : overlay_put(overlay, name, object, failure);
}

/* ---- Commands */

static bool apply_all(struct overlay *overlay, struct value entries, const char *file,
                      struct failure *failure)
{
    if (entries.type != BSON_TYPE_ARRAY)
        return failure_input(failure, "applyOps has no array");
    struct cursor entry;
    for (cursor_start(&entry, entries.bytes); cursor_next(&entry);) {
        if (entry.value.type != BSON_TYPE_DOCUMENT)
            return failure_input(failure, "applyOps holds something that is no entry");
        if (!oplog_apply(overlay, entry.value.bytes, file, failure))
            return false;
    }
    return true;
}

static bool apply_rename(struct overlay *overlay, struct span command, struct failure *failure)
{
    struct oplog_namespace from;
    struct oplog_namespace to;
    if (!read_namespace(&from, text_at(command, "renameCollection"), failure) ||
        !read_namespace(&to, text_at(command, "to"), failure))
        return false;
    return is_internal(from.name) || (overlay_rename(overlay, from.name, to.name, failure) &&
                                      oplog_note_rename(overlay, to.name, command, failure));
}

static bool apply_command(struct overlay *overlay, const char *database, struct span command,
                          const char *file, struct failure *failure)
{
    struct cursor verb;
    cursor_start(&verb, command);
    if (!cursor_next(&verb))
        return failure_input(failure, "a command is empty");
    if (is_among(verb.name, ignored_commands))
        return true;
    if (span_is(verb.name, "applyOps"))
        return apply_all(overlay, verb.value, file, failure);
    if (span_is(verb.name, "renameCollection"))
        return apply_rename(overlay, command, failure);
    if (span_is(verb.name, "dropDatabase")) {
        overlay_drop(overlay, (struct collection_name){database, ""});
        return true;
    }

    struct collection_name name = {database, without_buckets_prefix(text_of(verb.value))};
    if (!is_name(name.name))
        return failure_input(failure, "the command '%s' is not understood",
                             utf8_excerpt(verb.name).text);
    if (is_internal(name))
        return true;
    if (!span_is(verb.name, "drop"))
        return oplog_change_metadata(overlay, name, command, file, failure);
    overlay_drop(overlay, name);
    return true;
}

struct span oplog_command_of(struct span entry)
{
    return span_is(text_at(entry, "op"), "c") ? document_at(entry, "o") : EMPTY_DOCUMENT;
}

bool oplog_apply(struct overlay *overlay, struct span entry, const char *file,
                 struct failure *failure)
{
    struct span operation = text_at(entry, "op");
    if (is_among(operation, ignored_operations))
        return true;
    struct oplog_namespace space;
    if (!read_namespace(&space, text_at(entry, "ns"), failure))
        return false;
    if (span_is(operation, "c"))
        return apply_command(overlay, space.name.database, document_at(entry, "o"), file, failure);
    if (!is_among(operation, (const char *const[]){"i", "u", "d", NULL}))
        return failure_input(failure, "the operation '%s' is not understood",
                             utf8_excerpt(operation).text);
    return is_internal(space.name) || apply_to_document(overlay, space.name, entry, file, failure);
}
