#include "database/dumps/oplog_metadata.h"

#include "base/utf8.h"
#include "database/dumps/dump.h"
#include "database/dumps/metadata.h"
#include "document/builder.h"
#include "document/compare.h"

#define TRUE_VALUE ((struct value){BSON_TYPE_BOOL, {"\1", 1}})

/* Metadata that is being changed. */
struct metadata_draft {
    struct collection collection;
    struct buffer options;
    ARRAY(struct buffer) indexes;
};

/* ---- Documents that change */

static struct value field_at(struct span document, const char *name)
{
    return document_get(document, span_of(name));
}

static struct span container_at(struct span document, const char *name, bson_type_t type)
{
    struct value value = field_at(document, name);
    return value.type == type ? value.bytes : EMPTY_DOCUMENT;
}

static bool is_false(struct value value)
{
    return value.type == BSON_TYPE_BOOL && !*value.bytes.data;
}

static struct buffer copy_of(struct span document)
{
    struct buffer copy = {0};
    buffer_add_span(&copy, document);
    return copy;
}

static void set_field(struct buffer *document, const char *name, struct value value)
{
    struct buffer changed = {0};
    build_with_field(&changed, buffer_span(document), span_of(name), value);
    buffer_free(document);
    *document = changed;
}

static void set_text(struct buffer *document, const char *name, const char *text)
{
    struct buffer string = {0};
    build_string(&string, span_of(text));
    set_field(document, name, (struct value){BSON_TYPE_UTF8, buffer_span(&string)});
    buffer_free(&string);
}

/* ---- Drafts */

static struct span metadata_of(const struct collection *collection)
{
    return collection->metadata.length > 0 ? collection->metadata : EMPTY_DOCUMENT;
}

static struct metadata_draft start_draft(struct collection collection)
{
    struct span metadata = metadata_of(&collection);
    struct metadata_draft draft = {.collection = collection};
    draft.options = copy_of(container_at(metadata, "options", BSON_TYPE_DOCUMENT));
    struct cursor index;
    for (cursor_start(&index, container_at(metadata, "indexes", BSON_TYPE_ARRAY));
         cursor_next(&index);) {
        if (index.value.type == BSON_TYPE_DOCUMENT)
            array_push(&draft.indexes, copy_of(index.value.bytes));
    }
    return draft;
}

static void free_draft(struct metadata_draft *draft)
{
    FOR_EACH (index, &draft->indexes)
        buffer_free(index);
    array_free(&draft->indexes);
    buffer_free(&draft->options);
}

static bool define(struct overlay *overlay, const struct metadata_draft *draft,
                   struct failure *failure)
{
    struct buffer indexes = {0};
    size_t start = build_begin(&indexes);
    for (size_t i = 0; i < draft->indexes.count; i++)
        build_element(&indexes, i, document_value(buffer_span(&draft->indexes.items[i])));
    build_end_document(&indexes, start);

    struct metadata metadata = {.bson = copy_of(metadata_of(&draft->collection))};
    set_field(&metadata.bson, "indexes", (struct value){BSON_TYPE_ARRAY, buffer_span(&indexes)});
    set_field(&metadata.bson, "options", document_value(buffer_span(&draft->options)));
    set_text(&metadata.bson, "collectionName", draft->collection.name.name);
    if (field_at(buffer_span(&draft->options), "viewOn").type != TYPE_MISSING)
        set_text(&metadata.bson, "type", "view");
    if (field_at(buffer_span(&draft->options), "timeseries").type != TYPE_MISSING)
        set_text(&metadata.bson, "type", "timeseries");
    metadata_interpret(&metadata);

    struct collection collection = draft->collection;
    collection.metadata = buffer_span(&metadata.bson);
    collection.has_collation = metadata.has_collation;
    if (metadata.is_time_series && collection.kind == COLLECTION_PLAIN)
        dump_mark_buckets(&collection);
    bool ok = metadata.bson.length <= MAX_DOCUMENT_SIZE
                  ? overlay_define(overlay, collection, failure)
                  : failure_limit(failure, "a collection's metadata is larger than 16 MiB");
    metadata_free(&metadata);
    buffer_free(&indexes);
    return ok;
}

/* ---- Indexes */

/* `which` is a name or a key pattern. */
static bool is_index(const struct buffer *index, struct value which)
{
    const char *field = which.type == BSON_TYPE_UTF8 ? "name" : "key";
    struct comparer comparer = {0};
    bool is_same = compare_is_same(&comparer, field_at(buffer_span(index), field), which,
                                   COMPARE_IGNORE_NUMBER_TYPE);
    compare_free(&comparer);
    return is_same;
}

static void drop_indexes(struct metadata_draft *draft, struct value which)
{
    bool is_all = which.type == BSON_TYPE_UTF8 && span_is(value_text(which), "*");
    size_t kept = 0;
    FOR_EACH (index, &draft->indexes) {
        struct value name = field_at(buffer_span(index), "name");
        bool is_of_id = name.type == BSON_TYPE_UTF8 && span_is(value_text(name), "_id_");
        if (is_all ? !is_of_id : is_index(index, which))
            buffer_free(index);
        else
            draft->indexes.items[kept++] = *index;
    }
    draft->indexes.count = kept;
}

/* The oplog has the key of an index on the buckets, and a dump the one that the user gave. There a
 * measurement is a pair of bounds, of which the first has its direction. */
static void build_series_key(struct buffer *out, struct span key, struct value meta_field)
{
    size_t start = build_begin(out);
    struct buffer name = {0};
    struct cursor field;
    for (cursor_start(&field, key); cursor_next(&field);) {
        struct span rest = field.name;
        bool is_bound =
            span_drop_prefix(&rest, "control.min.") || span_drop_prefix(&rest, "control.max.");
        name.length = 0;
        if (!is_bound && !span_drop_prefix(&rest, "data.") && meta_field.type == BSON_TYPE_UTF8 &&
            span_drop_prefix(&rest, "meta"))
            buffer_add_span(&name, span_of(value_text(meta_field).data));
        buffer_add_span(&name, rest);
        build_field(out, buffer_span(&name), field.value);
        if (is_bound && !cursor_next(&field))
            break;
    }
    buffer_free(&name);
    build_end_document(out, start);
}

static bool add_index(struct metadata_draft *draft, struct span spec, struct failure *failure)
{
    struct value original = field_at(spec, "originalSpec");
    if (original.type == BSON_TYPE_DOCUMENT)
        spec = original.bytes;
    struct value key = field_at(spec, "key");
    if (key.type != BSON_TYPE_DOCUMENT || field_at(spec, "name").type != BSON_TYPE_UTF8)
        return failure_input(failure, "an index has no key, or no name");

    struct buffer index = copy_of(spec);
    set_field(&index, "createIndexes", MISSING_VALUE);
    struct value series = field_at(buffer_span(&draft->options), "timeseries");
    if (series.type == BSON_TYPE_DOCUMENT && original.type != BSON_TYPE_DOCUMENT) {
        struct buffer given = {0};
        build_series_key(&given, key.bytes, field_at(series.bytes, "metaField"));
        set_field(&index, "key", document_value(buffer_span(&given)));
        buffer_free(&given);
    }
    drop_indexes(draft, field_at(spec, "name"));
    array_push(&draft->indexes, index);
    return true;
}

static bool add_indexes(struct metadata_draft *draft, struct value specs, struct failure *failure)
{
    if (specs.type != BSON_TYPE_ARRAY)
        return failure_input(failure, "an index build has no indexes");
    struct cursor spec;
    for (cursor_start(&spec, specs.bytes); cursor_next(&spec);) {
        bool is_document = spec.value.type == BSON_TYPE_DOCUMENT;
        if (!add_index(draft, is_document ? spec.value.bytes : EMPTY_DOCUMENT, failure))
            return false;
    }
    return true;
}

/* A flag that is off is left out. */
static void modify_index(struct buffer *index, struct span change)
{
    struct cursor field;
    for (cursor_start(&field, change); cursor_next(&field);) {
        if (span_is(field.name, "forceNonUnique"))
            set_field(index, "unique", MISSING_VALUE);
        else if (!span_is(field.name, "name") && !span_is(field.name, "keyPattern"))
            set_field(index, field.name.data, is_false(field.value) ? MISSING_VALUE : field.value);
    }
    if (field_at(change, "unique").type != TYPE_MISSING)
        set_field(index, "prepareUnique", MISSING_VALUE);
}

/* ---- Options */

static void set_default(struct buffer *options, const char *name, const char *text)
{
    if (field_at(buffer_span(options), name).type == TYPE_MISSING)
        set_text(options, name, text);
}

static bool modify_option(struct metadata_draft *draft, struct span name, struct value value,
                          struct failure *failure)
{
    struct buffer *options = &draft->options;
    if (span_is(name, "index") && value.type == BSON_TYPE_DOCUMENT) {
        struct value which = field_at(value.bytes, "name");
        FOR_EACH (index, &draft->indexes) {
            if (is_index(index, which.type ? which : field_at(value.bytes, "keyPattern")))
                modify_index(index, value.bytes);
        }
    } else if (span_is(name, "validator")) {
        set_field(options, name.data,
                  span_equal(value.bytes, EMPTY_DOCUMENT) ? MISSING_VALUE : value);
        set_default(options, "validationLevel", "strict");
        set_default(options, "validationAction", "error");
    } else if (span_is(name, "expireAfterSeconds")) {
        set_field(options, name.data, value.type == BSON_TYPE_UTF8 ? MISSING_VALUE : value);
    } else if (span_is(name, "changeStreamPreAndPostImages") && value.type == BSON_TYPE_DOCUMENT) {
        set_field(options, name.data,
                  is_false(field_at(value.bytes, "enabled")) ? MISSING_VALUE : value);
    } else if (span_is(name, "cappedSize") || span_is(name, "cappedMax")) {
        set_field(options, span_is(name, "cappedSize") ? "size" : "max", value);
    } else if (span_is(name, "validationLevel") || span_is(name, "validationAction") ||
               span_is(name, "viewOn") || span_is(name, "pipeline")) {
        set_field(options, name.data, value);
    } else if (!span_is(name, "collMod")) {
        return failure_input(failure, "collMod of '%s' is not understood", utf8_excerpt(name).text);
    }
    return true;
}

static bool modify_options(struct metadata_draft *draft, struct span command,
                           struct failure *failure)
{
    struct cursor field;
    for (cursor_start(&field, command); cursor_next(&field);) {
        if (!modify_option(draft, field.name, field.value, failure))
            return false;
    }
    return true;
}

/* ---- Commands */

static bool create(struct overlay *overlay, struct collection_name name, struct span command,
                   const char *file, struct failure *failure)
{
    /* One that is there already was listed after this. */
    if (overlay_find(overlay, name) || strcmp(name.name, VIEWS_COLLECTION) == 0)
        return true;
    struct metadata_draft draft = {{.name = name, .file = file}, .options = copy_of(command)};
    set_field(&draft.options, "create", MISSING_VALUE);
    set_field(&draft.options, "idIndex", MISSING_VALUE);
    set_field(&draft.options, "recordIdsReplicated", MISSING_VALUE);

    struct value id_index = field_at(command, "idIndex");
    struct value clustered = field_at(command, "clusteredIndex");
    if (field_at(command, "timeseries").type != TYPE_MISSING) {
        /* These two are of its buckets. */
        set_field(&draft.options, "validator", MISSING_VALUE);
        set_field(&draft.options, "clusteredIndex", MISSING_VALUE);
    } else if (clustered.type == BSON_TYPE_DOCUMENT) {
        array_push(&draft.indexes, copy_of(clustered.bytes));
        set_field(array_last(&draft.indexes), "clustered", TRUE_VALUE);
    } else if (id_index.type == BSON_TYPE_DOCUMENT) {
        array_push(&draft.indexes, copy_of(id_index.bytes));
    }
    bool ok = define(overlay, &draft, failure);
    free_draft(&draft);
    return ok;
}

static bool change_draft(struct metadata_draft *draft, struct span verb, struct span command,
                         struct failure *failure)
{
    if (span_is(verb, "collMod"))
        return modify_options(draft, command, failure);
    if (span_is(verb, "commitIndexBuild"))
        return add_indexes(draft, field_at(command, "indexes"), failure);
    if (span_is(verb, "createIndexes")) {
        struct value spec = field_at(command, "spec");
        return add_index(draft, spec.type == BSON_TYPE_DOCUMENT ? spec.bytes : command, failure);
    }
    if (!span_is(verb, "dropIndexes"))
        return failure_input(failure, "the command '%s' is not understood",
                             utf8_excerpt(verb).text);
    drop_indexes(draft, field_at(command, "index"));
    return true;
}

bool oplog_change_metadata(struct overlay *overlay, struct collection_name name,
                           struct span command, const char *file, struct failure *failure)
{
    struct span verb = span_of(command.data + LENGTH_SIZE + 1);
    if (span_is(verb, "create"))
        return create(overlay, name, command, file, failure);
    if (!oplog_expect_collection(overlay, name, file, failure))
        return false;
    struct metadata_draft draft = start_draft(*overlay_find(overlay, name));
    bool ok = change_draft(&draft, verb, command, failure) && define(overlay, &draft, failure);
    free_draft(&draft);
    return ok;
}

bool oplog_expect_collection(struct overlay *overlay, struct collection_name name, const char *file,
                             struct failure *failure)
{
    if (overlay_find(overlay, name))
        return true;
    struct failure loss;
    failure_set(&loss, FAILURE_INPUT, "the oplog changes %s.%s, which the dump lacks",
                name.database, name.name);
    struct collection lost = {
        .name = name, .kind = COLLECTION_LOST, .file = file, .reason = loss.message};
    return overlay_define(overlay, lost, failure);
}

bool oplog_define_view(struct overlay *overlay, struct collection_name name, struct span view,
                       const char *file, struct failure *failure)
{
    struct metadata_draft draft = {{.name = name, .kind = COLLECTION_VIEW, .file = file},
                                   .options = copy_of(view)};
    set_field(&draft.options, "_id", MISSING_VALUE);
    bool ok = define(overlay, &draft, failure);
    free_draft(&draft);
    return ok;
}

bool oplog_note_rename(struct overlay *overlay, struct collection_name name, struct span command,
                       struct failure *failure)
{
    struct metadata_draft draft = start_draft(*overlay_find(overlay, name));
    if (!value_identical(field_at(command, "stayTemp"), TRUE_VALUE))
        set_field(&draft.options, "temp", MISSING_VALUE);
    bool ok = define(overlay, &draft, failure);
    free_draft(&draft);
    return ok;
}
