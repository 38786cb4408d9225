/* Documents of a collection mostly have the same fields in the same order. So each path remembers
 * the one that followed it, and two comparisons of words usually give a field's path.
 *
 * The walk checks the common types as it goes. Before it trusts anything else, it has the outline
 * check the whole document. */
#define _GNU_SOURCE /* for memmem */

#include "graph/walker.h"

#define MAX_REMEMBERED_PATHS 256 /* when another collection starts */
#define LONGEST_ID_OBJECT 512
#define LONGEST_COLLECTION_NAME 64

/* Within this file, a path goes by its index in the walker's own array. */
struct walked_path {
    /* Its name with the NUL, if that fits. Otherwise no field matches. */
    uint64_t words[2];
    uint64_t masks[2];
    uint32_t name_size;
    uint32_t first_child; /* These two are guesses, and 0 at first. */
    uint32_t next;
    uint32_t parent;
    struct path_plan plan;
    char *text;
};

/* A field whose text names a collection, as relationTo does. */
struct collection_field {
    struct name_subject subject;
    size_t collection;
};

static void forget_paths(struct walker *walker)
{
    FOR_EACH (path, &walker->paths) {
        schema_add_notes(walker->recorder.schema, path->plan.number, &path->plan.notes);
        free(path->text);
    }
    walker->paths.count = 0;
    pair_map_free(&walker->path_indexes);
}

void walker_free(struct walker *walker)
{
    forget_paths(walker);
    recorder_free(&walker->recorder);
    path_labeller_free(&walker->labeller);
    array_free(&walker->paths);
    outline_free(&walker->outline);
    buffer_free(&walker->padded);
}

static bool check_document(struct walker *walker)
{
    struct failure ignored; /* The caller has the document checked again, to tell its place. */
    walker->is_checked = walker->is_checked ||
                         outline_draw(&walker->outline, walker->recorder.at.document, &ignored);
    return walker->is_checked;
}

/* ---- Paths */

/* The name is that of a field, or one of the tree's own. A root has no parent. */
static void learn_path(struct walker *walker, uint32_t number, uint32_t parent, struct span name)
{
    bool is_real = !span_has(name, '\0');
    struct buffer text = {0};
    if (parent != NO_PATH && walker->paths.items[parent].parent != NO_PATH)
        buffer_format(&text, "%s.", walker->paths.items[parent].text);
    if (is_real)
        path_append_name(&text, name);
    else
        buffer_add_span(&text, name = span_of(name.data + 1));
    struct walked_path path = {
        .words = {1},
        .parent = parent,
        .plan = recorder_plan(&walker->recorder, number, buffer_span(&text), name)};
    buffer_add_byte(&text, '\0');
    path.text = text.data;
    if (is_real && name.length < sizeof path.words) {
        path.words[0] = 0;
        path.name_size = (uint32_t)name.length + 1;
        memcpy(path.words, name.data, name.length);
        memset(path.masks, 0xff, path.name_size);
    }
    array_push(&walker->paths, path);
}

static uint32_t index_of(struct walker *walker, uint32_t number, uint32_t parent, struct span name)
{
    struct pair_entry *entry = pair_map_at(&walker->path_indexes, number, 0);
    if (!entry->has_result) {
        entry->has_result = true;
        entry->result = (uint32_t)walker->paths.count;
        learn_path(walker, number, parent, name);
    }
    return entry->result;
}

/* The value is sound. */
static bool leads_to_id(struct value value)
{
    objectid_t id;
    if (id_form_of(&id, value) || value_is_uuid(value))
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
    uint32_t above = walker->paths.items[parent].plan.number;
    uint32_t number = path_tree_recall(&walker->labeller, above, name);
    if (number == NO_PATH && check_document(walker))
        number = path_tree_child(&walker->labeller, above, name, value.type && !leads_to_id(value));
    return number == NO_PATH ? number : index_of(walker, number, parent, name);
}

static bool is_map_key(const struct walker *walker, uint32_t parent, struct span name)
{
    const struct path_tree *tree = &walker->recorder.schema->paths;
    uint32_t map = walker->paths.items[parent].plan.number;
    objectid_t id;
    if (id_form_is_key(&id, name))
        return true;
    bool may_be_key =
        path_tree_is_map(tree, map) || (parent != walker->root && fingerprint_is_map_key(name));
    return may_be_key && names_find(&tree->given, map, name) == NO_NAME;
}

/* For a field whose path was not guessed. The key of a map is a value too, and is taken here. */
__attribute__((noinline)) static uint32_t find_path(struct walker *walker, uint32_t parent,
                                                    struct span name, struct value value)
{
    if (!is_map_key(walker, parent, name))
        return find_child(walker, parent, name, value);
    uint32_t path = find_child(walker, parent, PATH_KEY_NAME, MISSING_VALUE);
    if (path != NO_PATH &&
        (!walker->paths.items[path].plan.reads_document || check_document(walker)))
        recorder_take_name(&walker->recorder, &walker->paths.items[path].plan, name);
    return find_child(walker, parent, PATH_STAR_NAME, MISSING_VALUE);
}

/* ---- Fields that name the collection of their neighbour */

static void note_collection_field(const struct walker *walker, const struct path_plan *plan,
                                  struct span text, struct collection_field *field)
{
    const struct schema *schema = walker->recorder.schema;
    size_t database = catalog_at(schema->catalog, walker->recorder.at.collection)->database;
    size_t collection = text.length <= LONGEST_COLLECTION_NAME
                            ? naming_collection(&schema->naming, database, text)
                            : NO_NAME;
    /* Of itemType and type, the first says more. */
    if (collection != NO_NAME && schema->collections[collection].takes_part &&
        (field->collection == NO_NAME || field->subject.is_general))
        *field = (struct collection_field){plan->subject, collection};
}

/* The field may come after its neighbour, so the neighbour's probes are given their tags anew. */
static void tag_neighbours(struct walker *walker, uint32_t parent, size_t first_probe,
                           struct collection_field field)
{
    struct recorder *recorder = &walker->recorder;
    for (size_t i = first_probe; i < recorder->probes.count; i++) {
        struct join_record *record = &recorder->probes.items[i];
        struct tag tag = tags_copy(&recorder->schema->tags, join_tag(record));
        if (tag.role != TAG_VALUE || tag.dbref != DBREF_NONE)
            continue;
        const struct walked_path *path =
            &walker->paths.items[pair_map_at(&walker->path_indexes, tag.path, 0)->result];
        struct name_subject subject = path->plan.subject;
        bool is_neighbour =
            field.subject.is_general ? subject.is_general : subject.hash == field.subject.hash;
        if (path->parent != parent || subject.names_collection || !is_neighbour)
            continue;
        tag.dbref = (uint32_t)field.collection;
        record->label +=
            tags_number(&recorder->schema->tags, &recorder->tag_cache, tag) - join_tag(record);
    }
}

/* ---- The walk */

static const uint8_t fixed_sizes[256] = {[BSON_TYPE_INT32] = 4,
                                         [BSON_TYPE_DOUBLE] = 8,
                                         [BSON_TYPE_DATE_TIME] = 8,
                                         [BSON_TYPE_INT64] = 8,
                                         [BSON_TYPE_OID] = OBJECTID_SIZE};

/* The size of a value that ends by `limit`, or SIZE_MAX if the value is not sound. */
ALWAYS_INLINE size_t checked_size(struct walker *walker, uint8_t type, const char *value,
                                  const char *limit)
{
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

static bool walk(struct walker *walker, const char *container, bool is_array, uint32_t parent,
                 int depth);

ALWAYS_INLINE bool take_value(struct walker *walker, struct path_plan *plan, struct value value)
{
    if ((plan->reads_document || value.type == BSON_TYPE_DOCUMENT) && !check_document(walker))
        return false;
    recorder_take(&walker->recorder, plan, value);
    return true;
}

ALWAYS_INLINE bool take_container(struct walker *walker, uint32_t path, struct value value,
                                  int depth)
{
    struct path_plan *plan = &walker->paths.items[path].plan;
    objectid_t id;
    if (value.type == BSON_TYPE_ARRAY) {
        plan->notes.was_array = true;
    } else if (may_be_id_object(value.bytes) && check_document(walker) && id_form_of(&id, value)) {
        return take_value(walker, plan, value);
    } else if (!plan->takes_any_kind) {
        plan->notes.unrecorded++;
    } else if (!take_value(walker, plan, value)) {
        return false;
    }
    if (!plan->is_entered)
        return true;
    return depth < MAX_DEPTH &&
           walk(walker, value.bytes.data, value.type == BSON_TYPE_ARRAY, path, depth + 1);
}

ALWAYS_INLINE bool take_scalar(struct walker *walker, struct path_plan *plan, const char *field,
                               struct value value)
{
    struct recorder *recorder = &walker->recorder;
    objectid_t id;
    if (!plan->takes_ids)
        return true;
    if (value.type == BSON_TYPE_UTF8) {
        struct span text = value_text(value);
        if (text.length == OBJECTID_HEX_LENGTH
                ? fingerprint_lacks_capitals(text) && id_form_is_key(&id, text) &&
                      recorder_take_usual(recorder, plan, field, &id, SPELLED_AS_TEXT)
                : recorder_take_known_word(recorder, plan, text))
            return true;
    } else if (value.type == BSON_TYPE_OID) {
        if (recorder_take_usual(recorder, plan, field, value.bytes.data, SPELLED_NATIVELY))
            return true;
    } else if (value.type != BSON_TYPE_BINARY && !plan->takes_numbers) {
        plan->notes.unrecorded += value.type != BSON_TYPE_NULL && value.type != BSON_TYPE_UNDEFINED;
        return true;
    }
    return take_value(walker, plan, value);
}

ALWAYS_INLINE bool has_name(const struct walked_path *path, const char *name)
{
    uint64_t words[2];
    memcpy(words, name, sizeof words);
    return (((words[0] & path->masks[0]) ^ path->words[0]) |
            ((words[1] & path->masks[1]) ^ path->words[1])) == 0;
}

/* Most fields come in the usual order, and hold a usual ObjectId or a number of no interest. This
 * takes those with few instructions, and returns the first field that needs more. */
ALWAYS_INLINE const char *take_usual_fields(struct walker *walker, const char *field,
                                            const char *limit, uint32_t *previous, uint32_t *guess)
{
    for (size_t size; (size = fixed_sizes[(uint8_t)*field]) > 0 && *guess != 0;) {
        struct walked_path *path = &walker->paths.items[*guess];
        const char *value = field + 1 + path->name_size;
        /* Whether an id is the last field must be noted. */
        if (!has_name(path, field + 1) || limit - value < (ptrdiff_t)(size + path->plan.is_own_id))
            break;
        if (size < OBJECTID_SIZE ? !path->plan.takes_numbers : !path->plan.takes_ids)
            path->plan.notes.unrecorded++;
        else if (size < OBJECTID_SIZE || !recorder_take_usual(&walker->recorder, &path->plan, field,
                                                              value, SPELLED_NATIVELY))
            break;
        field = value + size;
        *previous = *guess;
        *guess = path->next;
    }
    return field;
}

/* The container's length is sound, and its last byte is a NUL. */
static bool walk(struct walker *walker, const char *container, bool is_array, uint32_t parent,
                 int depth)
{
    struct value_position *at = &walker->recorder.at;
    const char *subdocument = is_array ? at->subdocument : container;
    const char *limit = container + value_load32(container) - 1;
    const char *first = container + LENGTH_SIZE;
    size_t first_probe = walker->recorder.probes.count;
    struct collection_field named = {.collection = NO_NAME};
    uint32_t previous = NO_PATH;
    uint32_t guess = walker->paths.items[parent].first_child;
    for (const char *field = first, *end;; field = end) {
        if (!is_array)
            field = take_usual_fields(walker, field, limit, &previous, &guess);
        if (field == limit)
            break;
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
        end = bytes + size;
        at->subdocument = subdocument;
        at->depth = depth;
        at->names[depth] = span_between(name, bytes - 1);

        uint32_t path = is_array     ? parent
                        : is_guessed ? guess
                                     : find_path(walker, parent, at->names[depth], value);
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

        struct path_plan *plan = &walker->paths.items[path].plan;
        if (end == limit && plan->is_own_id && name > first + 1 && !is_array)
            plan->notes.was_last = true;
        if (plan->subject.names_collection && value.type == BSON_TYPE_UTF8 && !is_array)
            note_collection_field(walker, plan, value_text(value), &named);
        if (!(value_is_container(value) ? take_container(walker, path, value, depth)
                                        : take_scalar(walker, plan, field, value)))
            return false;
    }
    if (named.collection != NO_NAME)
        tag_neighbours(walker, parent, first_probe, named);
    return true;
}

/* ---- Documents */

void walker_start_batch(struct walker *walker, const struct task *task)
{
    struct schema *schema = walker->recorder.schema;
    size_t collection = catalog_at(schema->catalog, task->collection)->namesake;
    if (collection != walker->recorder.at.collection || walker->paths.count == 0) {
        if (walker->paths.count > MAX_REMEMBERED_PATHS)
            forget_paths(walker);
        walker->recorder.at.collection = collection;
        walker->root = index_of(walker, (uint32_t)collection, NO_PATH, SPAN(""));
    }
    walker->labeller.tree = &schema->paths;
    /* Only inference depends on which paths get in under the limit. */
    walker->labeller.wait_turn = schema->infers ? task->labeller.wait_turn : NULL;
    walker->labeller.context = task->labeller.context;
}

static bool walk_document(struct walker *walker, struct span document, uint8_t side)
{
    struct recorder *recorder = &walker->recorder;
    recorder->at.document = document;
    recorder->at.side = side;
    if (!walk(walker, document.data, false, walker->root, 1))
        return false;
    if (recorder->schema->collections[recorder->at.collection].has_required)
        recorder_take_missing(recorder);
    return true;
}

bool walker_take(struct walker *walker, const struct outline *outline, uint8_t side)
{
    walker->is_checked = outline->is_drawn;
    walker->has_both_sides = side == TAG_SIDES;
    recorder_start_document(&walker->recorder, &outline->id);
    bool is_sound = walk_document(walker, outline->document, side);
    recorder_end_document(&walker->recorder);
    return is_sound;
}

/* Takes a document's keys, and none of its values. Mostly the first field is the only key. */
static bool take_keys(struct walker *walker, const struct outline *outline)
{
    struct recorder *recorder = &walker->recorder;
    const struct walked_path *paths = walker->paths.items;
    const struct schema_collection *collection =
        &recorder->schema->collections[recorder->at.collection];
    const struct path_plan *first = &paths[paths[walker->root].first_child].plan;
    recorder->at.side = TAG_BEFORE;
    if (!collection->has_other_keys && first->number == collection->id_path &&
        outline->id.type == BSON_TYPE_OID &&
        recorder_take_usual(recorder, first, NULL, outline->id.bytes.data, SPELLED_NATIVELY))
        return true;
    bool is_sound = walker_take(walker, outline, TAG_BEFORE);
    recorder->probes.count = recorder->before_document.probes;
    recorder->payload.length = recorder->before_document.payload;
    return is_sound;
}

bool walker_take_edited(struct walker *walker, const struct outline *before, struct span after)
{
    struct recorder *recorder = &walker->recorder;
    bool was_taken = walker->has_both_sides;
    bool is_kept = after.length > 0 && after.data == before->document.data;
    bool is_sound = !is_kept || was_taken || walker_take(walker, before, TAG_SIDES);
    walker->has_both_sides = false;
    if (is_kept)
        return is_sound;
    if (was_taken)
        recorder_forget_document(recorder);
    if (after.length == 0)
        return take_keys(walker, before);

    walker->padded.length = 0;
    buffer_add_span(&walker->padded, after);
    buffer_add_zeros(&walker->padded, OUTLINE_PADDING);
    walker->is_checked = true; /* An edit needs the outline to change anything. */
    recorder_start_document(recorder, &before->id);
    walk_document(walker, before->document, TAG_BEFORE);
    walk_document(walker, (struct span){walker->padded.data, after.length}, TAG_AFTER);
    recorder_end_document(recorder);
    return true;
}
