/* Documents of a collection mostly have the same fields in the same order. So each path remembers
 * the one that followed it, and two comparisons of words usually give a field's path.
 *
 * The walk checks the common types as it goes. Before it trusts anything else, it has the outline
 * check the whole document. */
#define _GNU_SOURCE /* for memmem */

#include "graph/walker.h"

#include "document/builder.h"
#include "exec/record_codec.h"

#define TAG_SIDES (TAG_BEFORE | TAG_AFTER)
#define MAX_REMEMBERED_PATHS 256 /* when another collection starts */
#define LONGEST_ID_OBJECT 512

/* Within this file, a path goes by its index in the walker's own array. */
struct walked_path {
    uint32_t number; /* in the tree */
    /* Its name with the NUL, if that fits. Otherwise no field matches. */
    uint64_t words[2];
    uint64_t masks[2];
    uint32_t name_size;
    uint32_t first_child; /* These two are guesses, and 0 at first. */
    uint32_t next;

    bool takes_ids;
    bool takes_any_kind; /* a rule gives it a target */
    bool is_own_id;
    bool is_dbref_id;
    /* The labels of an ObjectId and of its usual hex, for each side, plus one. */
    uint32_t labels[TAG_SIDES + 1][2];
};

void walker_free(struct walker *walker)
{
    array_free(&walker->keys);
    array_free(&walker->probes);
    buffer_free(&walker->payload);
    path_labeller_free(&walker->labeller);
    array_free(&walker->paths);
    pair_map_free(&walker->path_indexes);
    outline_free(&walker->outline);
    buffer_free(&walker->scratch);
    buffer_free(&walker->name);
    buffer_free(&walker->padded);
}

static bool check_document(struct walker *walker)
{
    struct failure ignored; /* The caller has the document checked again, to tell its place. */
    walker->is_checked =
        walker->is_checked || outline_draw(&walker->outline, walker->document, &ignored);
    return walker->is_checked;
}

/* ---- Records */

ALWAYS_INLINE struct fingerprint print_of(struct walker *walker, struct value value)
{
    return value.type == BSON_TYPE_OID ? fingerprint_of_id(value.bytes.data, SPELLED_NATIVELY)
                                       : fingerprint_of(value, &walker->scratch);
}

ALWAYS_INLINE struct join_record record_of(struct walker *walker, const struct fingerprint *print,
                                           struct tag tag)
{
    tag.spelling = print->spelling;
    tag.kind = (uint8_t)print->kind;
    return (struct join_record){print->key,
                                tags_number(&walker->schema->tags, &walker->tag_cache, tag)};
}

ALWAYS_INLINE void add_probe(struct walker *walker, struct join_record record,
                             const struct fingerprint *print, struct value value)
{
    if (!fingerprint_tells_value(print, value.type)) {
        record.label |= HAS_PAYLOAD;
        record_add_value(&walker->payload, value);
    }
    array_push(&walker->probes, record);
}

static void add_key(struct walker *walker, const struct fingerprint *print, uint8_t side)
{
    struct tag tag = {walker->schema->collections[walker->collection].id_path, DBREF_NONE,
                      .role = TAG_KEY, .flags = side};
    struct join_record record = record_of(walker, print, tag);
    array_push(&walker->keys, record);
}

static void start_document(struct walker *walker, struct value id)
{
    walker->payload_before_document = walker->payload.length;
    if (id.type == BSON_TYPE_OID && walker->id_labels[0]) {
        struct join_record record = {fingerprint_of_id(id.bytes.data, 0).key, walker->id_labels[0]};
        array_push(&walker->probes, record);
        record.label = walker->id_labels[1];
        array_push(&walker->keys, record);
        return;
    }
    struct fingerprint print =
        id.type ? print_of(walker, id) : (struct fingerprint){.kind = KIND_OTHER};
    struct join_record record =
        record_of(walker, &print, (struct tag){.role = TAG_DOCUMENT, .type = (uint8_t)id.type});
    record.label |= JOIN_PASSENGER;
    add_probe(walker, record, &print, id);
    if (id.type)
        add_key(walker, &print, TAG_BEFORE);
    if (id.type == BSON_TYPE_OID) {
        walker->id_labels[0] = record.label;
        walker->id_labels[1] = array_last(&walker->keys)->label;
    }

    objectid_t mended;
    if (print.kind != KIND_OBJECTID &&
        id_shape_read_foreign(&mended, id, walker->schema->mended_shape)) {
        print = fingerprint_of_id(&mended, SPELLED_AS_MENDED);
        add_key(walker, &print, TAG_BEFORE);
    }
}

/* A passenger with no values after it would only take room. */
ALWAYS_INLINE void end_document(struct walker *walker)
{
    if (array_last(&walker->probes)->label & JOIN_PASSENGER) {
        walker->probes.count--;
        walker->payload.length = walker->payload_before_document;
    }
}

/* ---- Values */

static bool means_none(struct value value)
{
    return value.type == BSON_TYPE_NULL || value.type == BSON_TYPE_UNDEFINED ||
           (value.type == BSON_TYPE_UTF8 && value_text(value).length == 0);
}

ALWAYS_INLINE bool is_zero(const struct join_key *key)
{
    return (key->words[0] | key->words[1] | key->words[2]) == 0;
}

static void add_value(struct walker *walker, struct value value, const struct fingerprint *print,
                      struct tag tag)
{
    struct walked_path *own = &walker->paths.items[tag.path];
    tag.path = own->number;
    tag.role = TAG_VALUE;
    tag.type = (uint8_t)value.type;
    tag.flags |= (uint8_t)(walker->side | (own->is_own_id ? TAG_IS_OWN_ID : 0) |
                           (is_zero(&print->key) ? TAG_IS_ZERO : 0));
    struct join_record record = record_of(walker, print, tag);
    record.label |= own->is_own_id ? JOIN_LAZY_KEY : 0;
    add_probe(walker, record, print, value);
    bool is_usual = print->kind == KIND_OBJECTID && print->spelling <= SPELLED_AS_TEXT &&
                    value.type != BSON_TYPE_SYMBOL;
    if (is_usual && !own->is_dbref_id && !is_zero(&print->key))
        own->labels[walker->side][print->spelling] = record.label + 1;
}

/* False if the DBRef points at a collection that is not read. */
static bool follow_dbref(struct walker *walker, struct span dbref, uint32_t *target)
{
    struct schema *schema = walker->schema;
    size_t found = catalog_follow_dbref(schema->catalog, walker->collection, dbref);
    *target = (uint32_t)found;
    if (found == DBREF_NONE || found == DBREF_ABSENT ||
        (found != DBREF_ELSEWHERE && schema->collections[found].takes_part))
        return true;
    if (catalog_at(schema->catalog, walker->collection)->is_selected)
        schema->unchecked +=
            found == DBREF_ELSEWHERE || !catalog_at(schema->catalog, found)->is_excluded;
    return false;
}

/* `container` is the subdocument that holds the value, or NULL for an element of an array. */
__attribute__((noinline)) static bool take_value(struct walker *walker, uint32_t path,
                                                 struct value value, const char *container)
{
    const struct walked_path *own = &walker->paths.items[path];
    if (means_none(value) || !(own->takes_ids || own->takes_any_kind))
        return true;
    if ((own->is_dbref_id || value.type == BSON_TYPE_DOCUMENT) && !check_document(walker))
        return false;
    struct fingerprint print = print_of(walker, value);
    struct tag tag = {.path = path, .dbref = DBREF_NONE};
    if (!own->takes_any_kind && (print.kind != KIND_OBJECTID || value.type == BSON_TYPE_SYMBOL))
        return true;
    if (!own->is_dbref_id || !container ||
        follow_dbref(walker, (struct span){container, value_load32(container)}, &tag.dbref))
        add_value(walker, value, &print, tag);
    return true;
}

/* Adds an id without a lookup, if the path has had one of that spelling. */
ALWAYS_INLINE bool take_usual_id(struct walker *walker, uint32_t label, const void *id)
{
    struct join_record record = {fingerprint_of_id(id, 0).key, label - 1};
    if (label == 0 || is_zero(&record.key))
        return false;
    array_push(&walker->probes, record);
    return true;
}

ALWAYS_INLINE bool take_text(struct walker *walker, uint32_t path, struct value value,
                             const char *container)
{
    const struct walked_path *own = &walker->paths.items[path];
    struct span text = value_text(value);
    objectid_t id;
    if (text.length == OBJECTID_HEX_LENGTH && fingerprint_lacks_capitals(text) &&
        id_form_is_key(&id, text) &&
        take_usual_id(walker, own->labels[walker->side][SPELLED_AS_TEXT], &id))
        return true;
    bool may_be_id = text.length == OBJECTID_HEX_LENGTH ||
                     (text.length > OBJECTID_HEX_LENGTH && span_end(text)[-1] == ')');
    return !(may_be_id || own->takes_any_kind) || take_value(walker, path, value, container);
}

/* ---- Paths */

/* The name is that of a field, or one of the tree's own. */
static void learn_path(struct walker *walker, uint32_t path, uint32_t parent, struct span name)
{
    struct schema *schema = walker->schema;
    const struct rule *rule = schema_rule(schema, path);
    bool is_nested = parent != walker->collection;
    if (rule)
        *schema_has_fitted(schema, rule) = true;
    struct walked_path own = {
        .words = {1},
        .number = path,
        .takes_ids = schema->infers && path != schema->collections[walker->collection].id_path,
        .takes_any_kind = rule && rule_has_target(rule),
        .is_own_id = !rule && is_nested && (span_is(name, "_id") || span_is(name, "id")),
        .is_dbref_id = (!rule || rule->follows_dbrefs) && is_nested && span_is(name, "$id"),
    };
    if (name.length < sizeof own.words && !span_has(name, '\0')) {
        own.words[0] = 0;
        own.name_size = (uint32_t)name.length + 1;
        memcpy(own.words, name.data, name.length);
        memset(own.masks, 0xff, own.name_size);
    }
    array_push(&walker->paths, own);
}

static uint32_t index_of(struct walker *walker, uint32_t path, uint32_t parent, struct span name)
{
    struct pair_entry *entry = pair_map_at(&walker->path_indexes, path, 0);
    if (!entry->has_result) {
        entry->has_result = true;
        entry->result = (uint32_t)walker->paths.count;
        learn_path(walker, path, parent, name);
    }
    return entry->result;
}

/* The value is sound. */
static bool leads_to_id(struct value value)
{
    objectid_t id;
    if (id_form_of(&id, value))
        return true;
    struct cursor field;
    for (cursor_start(&field, value.bytes); value_is_container(value) && cursor_next(&field);) {
        if (id_form_is_key(&id, field.name) || leads_to_id(field.value))
            return true;
    }
    return false;
}

/* A missing value stands for an id. It gives NO_PATH past the limit, or in a document that is not
 * sound. */
static uint32_t find_child(struct walker *walker, uint32_t parent, struct span name,
                           struct value value)
{
    parent = walker->paths.items[parent].number;
    uint32_t path = path_tree_recall(&walker->labeller, parent, name);
    if (path == NO_PATH && check_document(walker))
        path = path_tree_child(&walker->labeller, parent, name, value.type && !leads_to_id(value));
    return path == NO_PATH ? path : index_of(walker, path, parent, name);
}

static void take_name(struct walker *walker, uint32_t parent, struct span name, bool is_id)
{
    uint32_t path = find_child(walker, parent, PATH_KEY_NAME, MISSING_VALUE);
    if (path == NO_PATH ||
        !(walker->paths.items[path].takes_any_kind || (is_id && walker->schema->infers)))
        return;
    walker->name.length = 0;
    build_string(&walker->name, name);
    struct value value = {BSON_TYPE_UTF8, buffer_span(&walker->name)};
    struct fingerprint print = print_of(walker, value);
    add_value(walker, value, &print, (struct tag){path, DBREF_NONE, .flags = TAG_IS_NAME});
}

/* For a field whose path was not guessed. The key of a map is a value too, and is taken here. */
__attribute__((noinline)) static uint32_t find_path(struct walker *walker, uint32_t parent,
                                                    struct span name, struct value value)
{
    const struct path_tree *tree = &walker->schema->paths;
    objectid_t id;
    bool is_id = id_form_is_key(&id, name);
    uint32_t map = walker->paths.items[parent].number;
    if (!is_id && !(path_tree_is_map(tree, map) && names_find(&tree->given, map, name) == NO_NAME))
        return find_child(walker, parent, name, value);
    take_name(walker, parent, name, is_id);
    return find_child(walker, parent, PATH_STAR_NAME, MISSING_VALUE);
}

/* ---- The walk */

/* The size of a value that ends by `limit`, or SIZE_MAX if the value is not sound. */
ALWAYS_INLINE size_t checked_size(struct walker *walker, uint8_t type, const char *value,
                                  const char *limit)
{
    static const uint8_t fixed_sizes[256] = {[BSON_TYPE_INT32] = 4,
                                             [BSON_TYPE_DOUBLE] = 8,
                                             [BSON_TYPE_DATE_TIME] = 8,
                                             [BSON_TYPE_INT64] = 8,
                                             [BSON_TYPE_OID] = OBJECTID_SIZE};
    if (value > limit)
        return SIZE_MAX;
    size_t room = (size_t)(limit - value);
    size_t size = fixed_sizes[type];
    if (size > 0)
        return size <= room ? size : SIZE_MAX;
    if (type == BSON_TYPE_UTF8 || type == BSON_TYPE_DOCUMENT || type == BSON_TYPE_ARRAY) {
        size = (size_t)value_load32(value) + (type == BSON_TYPE_UTF8 ? LENGTH_SIZE : 0);
        return size > LENGTH_SIZE && size <= room && value[size - 1] == '\0' ? size : SIZE_MAX;
    }
    if (type == BSON_TYPE_NULL)
        return 0;
    if (type == BSON_TYPE_BOOL)
        return room > 0 && (uint8_t)*value <= 1 ? 1 : SIZE_MAX;
    if (type == BSON_TYPE_BINARY && room > LENGTH_SIZE &&
        value[LENGTH_SIZE] != BSON_SUBTYPE_BINARY_DEPRECATED)
        return value_load32(value) < room - LENGTH_SIZE ? LENGTH_SIZE + 1 + value_load32(value)
                                                        : SIZE_MAX;
    return check_document(walker) ? value_size(type, value) : SIZE_MAX;
}

/* An id that is stored as an object starts with one of a few names. */
ALWAYS_INLINE bool may_be_id_object(struct span document)
{
    const char *name = document.data + LENGTH_SIZE + 1;
    if (memcmp(name, "id", sizeof "id") == 0)
        return document.length <= LONGEST_ID_OBJECT &&
               memmem(document.data, document.length, "_bsontype", strlen("_bsontype"));
    return memcmp(name, "$oid", 4) == 0 || memcmp(name, "buff", 4) == 0 ||
           memcmp(name, "_bso", 4) == 0;
}

static bool walk(struct walker *walker, struct value container, uint32_t parent, int depth);

ALWAYS_INLINE bool take_container(struct walker *walker, uint32_t path, struct value value,
                                  const char *container, int depth)
{
    objectid_t id;
    if (value.type == BSON_TYPE_DOCUMENT) {
        bool is_id =
            may_be_id_object(value.bytes) && check_document(walker) && id_form_of(&id, value);
        if ((is_id || walker->paths.items[path].takes_any_kind) &&
            !take_value(walker, path, value, container))
            return false;
        if (is_id)
            return true;
    }
    if (!walker->schema->infers &&
        !path_tree_is_given(&walker->schema->paths, walker->paths.items[path].number))
        return true;
    return depth < MAX_DEPTH && walk(walker, value, path, depth + 1);
}

ALWAYS_INLINE bool take_field(struct walker *walker, uint32_t path, struct value value,
                              const char *container, int depth)
{
    const struct walked_path *own = &walker->paths.items[path];
    if (value.type == BSON_TYPE_OID)
        return take_usual_id(walker, own->labels[walker->side][SPELLED_NATIVELY],
                             value.bytes.data) ||
               !(own->takes_ids || own->takes_any_kind) ||
               take_value(walker, path, value, container);
    if (value.type == BSON_TYPE_UTF8)
        return take_text(walker, path, value, container);
    if (value_is_container(value))
        return take_container(walker, path, value, container, depth);
    return !own->takes_any_kind || take_value(walker, path, value, container);
}

ALWAYS_INLINE bool has_name(const struct walked_path *path, const char *name)
{
    uint64_t words[2];
    memcpy(words, name, sizeof words);
    return (((words[0] & path->masks[0]) ^ path->words[0]) |
            ((words[1] & path->masks[1]) ^ path->words[1])) == 0;
}

/* The container's length is sound, and its last byte is a NUL. */
static bool walk(struct walker *walker, struct value container, uint32_t parent, int depth)
{
    bool is_array = container.type == BSON_TYPE_ARRAY;
    const char *limit = span_end(container.bytes) - 1;
    uint32_t previous = NO_PATH;
    uint32_t guess = walker->paths.items[parent].first_child;
    for (const char *field = container.bytes.data + LENGTH_SIZE; field < limit;) {
        const char *name = field + 1;
        const char *bytes = name;
        bool is_guessed = !is_array && guess != 0 && has_name(&walker->paths.items[guess], name);
        if (is_guessed)
            bytes += walker->paths.items[guess].name_size;
        else
            while (*bytes++) {
            }
        size_t size = checked_size(walker, (uint8_t)*field, bytes, limit);
        if (size == SIZE_MAX)
            return false;
        struct value value = {(uint8_t)*field, {bytes, size}};
        field = bytes + size;

        uint32_t path = is_array ? parent
                        : is_guessed
                            ? guess
                            : find_path(walker, parent, span_between(name, bytes - 1), value);
        if (path == NO_PATH) {
            if (!check_document(walker))
                return false;
            continue;
        }
        if (!is_array && !is_guessed)
            *(previous == NO_PATH ? &walker->paths.items[parent].first_child
                                  : &walker->paths.items[previous].next) = path;
        previous = path;
        guess = walker->paths.items[path].next;
        if (!take_field(walker, path, value, is_array ? NULL : container.bytes.data, depth))
            return false;
    }
    return true;
}

/* ---- Documents */

void walker_start_batch(struct walker *walker, const struct task *task)
{
    size_t collection = catalog_at(walker->schema->catalog, task->collection)->namesake;
    if (collection != walker->collection || walker->paths.count == 0) {
        if (walker->paths.count > MAX_REMEMBERED_PATHS) {
            walker->paths.count = 0;
            pair_map_free(&walker->path_indexes);
        }
        walker->id_labels[0] = 0;
        walker->collection = collection;
        walker->root = index_of(walker, (uint32_t)collection, NO_PATH, SPAN(""));
    }
    walker->labeller.tree = &walker->schema->paths;
    walker->labeller.wait_turn = task->labeller.wait_turn;
    walker->labeller.context = task->labeller.context;
}

static bool walk_document(struct walker *walker, struct span document, uint8_t side)
{
    walker->document = document;
    walker->side = side;
    return walk(walker, document_value(document), walker->root, 1);
}

bool walker_take(struct walker *walker, struct span document)
{
    walker->document = document;
    walker->is_checked = false;
    if (document.length < EMPTY_DOCUMENT.length || document.length > MAX_STORED_SIZE ||
        span_end(document)[-1] != '\0')
        return false;

    const char *first = document.data + LENGTH_SIZE;
    struct value id = {(uint8_t)*first, {first + 1 + sizeof "_id", 0}};
    if (memcmp(first + 1, "_id", sizeof "_id") == 0 && id.type && !value_is_container(id))
        id.bytes.length =
            checked_size(walker, (uint8_t)id.type, id.bytes.data, span_end(document) - 1);
    else if (check_document(walker))
        id = walker->outline.id;
    else
        return false;
    if (id.bytes.length == SIZE_MAX)
        return false;

    start_document(walker, id);
    bool is_sound = walk_document(walker, document, TAG_BEFORE);
    end_document(walker);
    return is_sound;
}

void walker_take_edited(struct walker *walker, const struct outline *before, struct span after)
{
    bool is_kept = after.length > 0 && after.data == before->document.data;
    start_document(walker, before->id);
    walker->is_checked = true;
    if (after.length > 0 && walker->schema->collections[walker->collection].has_rules) {
        walk_document(walker, before->document, is_kept ? TAG_SIDES : TAG_BEFORE);
        if (!is_kept) {
            walker->padded.length = 0;
            buffer_add_span(&walker->padded, after);
            buffer_add_zeros(&walker->padded, OUTLINE_PADDING);
            walk_document(walker, (struct span){walker->padded.data, after.length}, TAG_AFTER);
        }
    }
    end_document(walker);

    struct value id = is_kept            ? before->id
                      : after.length > 0 ? document_get(after, SPAN("_id"))
                                         : MISSING_VALUE;
    if (id.type) {
        struct fingerprint print = print_of(walker, id);
        add_key(walker, &print, TAG_AFTER);
    }
}
