#include "graph/columns.h"

static struct column *find_or_add(struct columns *columns, uint32_t path)
{
    const struct schema *schema = columns->collector->schema;
    if (!columns_at(columns, path)) {
        struct path_notes notes = schema_notes(schema, path);
        struct column column = {path, path_tree_at(&schema->paths, path)->collection,
                                .reasons = notes.key_reasons};
        if (notes.was_array) /* Whatever it is called, a list holds the keys of others. */
            column.reasons &= (uint8_t)~KEY_IS_NAMED;
        column.reasons |= path < schema->given_keys.count ? schema->given_keys.items[path] : 0;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with room has items */
        array_push(&columns->list, column);
        array_pad(&columns->of_path, (size_t)path + 1);
        columns->of_path.items[path] = (uint32_t)columns->list.count;
    }
    return columns_at(columns, path);
}

static void count_keys(struct column *column, const struct tag *tag, uint64_t count)
{
    /* An id in a mended shape has been counted in that shape. */
    bool is_mended = tag->kind == KIND_OBJECTID && tag->spelling == SPELLED_AS_MENDED;
    column->keys += is_mended ? 0 : count;
    column->of_kind[tag->kind] += count;
    if (tag->kind == KIND_TEXT && tag->spelling & TEXT_LOOKS_RANDOM) {
        column->random_texts += count;
        column->token_lengths |= UINT64_C(1) << ((tag->spelling & TEXT_TOKEN_LENGTH) - 1);
    }
    if (tag->kind == KIND_OBJECTID && tag->spelling != SPELLED_NATIVELY && !is_mended)
        column->as_text += count;
    bool is_commoner = count != column->with_uuid_spelling ? count > column->with_uuid_spelling
                                                           : tag->spelling < column->uuid_spelling;
    if (tag->kind == KIND_UUID && is_commoner) {
        column->uuid_spelling = tag->spelling;
        column->with_uuid_spelling = count;
    }
}

static bool has_random_texts(const struct column *column)
{
    return column->random_texts > 0 && 3 * column->random_texts >= 2 * column->of_kind[KIND_TEXT];
}

bool column_key_is_random(const struct column *column, const struct tag *key)
{
    return tag_may_be_random(key) && (key->kind != KIND_TEXT || has_random_texts(column));
}

/* ---- Columns that have keys in common */

/* The column of a key in a set, if inference may choose it and the key is random. */
static struct column *random_column(const struct columns *columns, const struct key_cursor *key)
{
    struct column *column = key->tag->role == TAG_KEY ? columns_at(columns, key->tag->path) : NULL;
    return column && column->is_target && column_key_is_random(column, key->tag) ? column : NULL;
}

/* A copy of other keys would vouch for documents that are gone. Such are a field that repeats its
 * own document's _id, and a reference that happens to have a unique index. */
static void rule_out_copies(const struct columns *columns, uint32_t set)
{
    for (struct key_cursor key = keys_of(columns->collector, set); key_cursor_next(&key);) {
        struct column *column = random_column(columns, &key);
        if (!column || column->reasons & KEY_IS_ID)
            continue;
        for (struct key_cursor other = keys_of(columns->collector, set);
             other.rest != EMPTY_SET && column->is_target;) {
            key_cursor_next(&other);
            const struct column *original =
                other.tag->role == TAG_KEY ? columns_at(columns, other.tag->path) : column;
            bool is_own_id =
                original->reasons & KEY_IS_ID && original->collection == column->collection;
            if (original != column &&
                (is_own_id ||
                 (!column_is_own_key(column) && original->reasons & (KEY_IS_ID | KEY_IS_NAMED))))
                column->is_target = false;
        }
    }
}

static void note_sharing(struct columns *columns, uint32_t set, struct column **last_in_database)
{
    const struct catalog *catalog = columns->collector->schema->catalog;
    bool is_shared = false;
    for (struct key_cursor key = keys_of(columns->collector, set); key_cursor_next(&key);) {
        if (key.tag->role != TAG_KEY)
            continue;
        struct column *column = columns_at(columns, key.tag->path);
        column->has_twins |= column->candidate == set;
        column->candidate = set;
        if (!random_column(columns, &key))
            continue;
        struct column **other = &last_in_database[catalog_at(catalog, key.collection)->database];
        if (*other && *other != column && (*other)->candidate == set)
            is_shared = column->shares = (*other)->shares = true;
        *other = column;
    }
    if (is_shared)
        array_push(&columns->shared_sets, set);
}

static void find_sharing(struct columns *columns)
{
    const struct tag_sets *sets = join_sets(columns->collector->join);
    for (uint32_t set = 1; set < sets->sets.count; set++) {
        if (sets->sets.items[set].keys > 0)
            rule_out_copies(columns, set);
    }
    size_t databases = names_count(&columns->collector->schema->catalog->databases);
    struct column **last_in_database =
        (struct column **)xcalloc(databases, sizeof(struct column *));
    for (uint32_t set = 1; set < sets->sets.count; set++) {
        if (sets->sets.items[set].keys > 0)
            note_sharing(columns, set, last_in_database);
    }
    free((void *)last_in_database);
    FOR_EACH (column, &columns->list)
        column->candidate = 0;
}

void columns_start(struct columns *columns, const struct collector *collector,
                   struct match_counts all)
{
    *columns = (struct columns){.collector = collector};
    const struct tag_sets *sets = join_sets(collector->join);
    for (uint32_t i = 0; i < sets->counts.count; i++) {
        const struct tag *tag = collector_tag(collector, i);
        if (tag->role != TAG_KEY)
            continue;
        struct column *column = find_or_add(columns, tag->path);
        count_keys(column, tag, sets->counts.items[i].keys);
        column->repeats += sets->counts.items[i].repeats;
    }
    FOR_EACH (column, &columns->list) {
        column->has_twins = column->repeats > 0;
        column->is_target =
            column->reasons & (KEY_IS_ID | KEY_IS_INDEXED) || column_is_own_key(column);
    }
    find_sharing(columns);

    /* Only some of a subdocument's ids are in the join's table, so they are counted as values. */
    FOR_EACH (count, &all) {
        const struct tag *tag = collector_tag(collector, count->tag);
        const struct path *path = path_tree_at(&collector->schema->paths, count->path);
        bool is_nested = path->parent >= collector->schema->paths.collection_count;
        if (tag->role != TAG_VALUE || tag->kind == KIND_NONE || !is_nested ||
            !(span_is(path->name, "_id") || span_is(path->name, "id")))
            continue;
        struct column *column = find_or_add(columns, count->path);
        if (!column->reasons)
            count_keys(column, tag, count->count);
    }
}

void columns_free(struct columns *columns)
{
    array_free(&columns->list);
    array_free(&columns->of_path);
    array_free(&columns->shared_sets);
}

/* ---- Looks */

void key_look_add(struct key_look *look, const struct column *column, bool takes_rare)
{
    for (unsigned kind = 0; kind < KIND_NONE; kind++) {
        if (column->of_kind[kind] == 0 ||
            (!takes_rare && 10 * column->of_kind[kind] < column->keys))
            continue;
        if (kind == KIND_TEXT && has_random_texts(column))
            look->token_lengths |= column->token_lengths;
        else
            look->kinds |= (uint8_t)(1U << kind);
    }
}

static uint64_t length_bit(const struct tag *value)
{
    unsigned length = value->kind == KIND_TEXT ? value->spelling & TEXT_TOKEN_LENGTH : 0;
    return length > 0 ? UINT64_C(1) << (length - 1) : 0;
}

bool key_look_fits(struct key_look look, const struct tag *value)
{
    if (value->kind == KIND_TEXT && value->spelling & TEXT_IS_BUG)
        return false;
    return look.kinds >> value->kind & 1 || look.token_lengths & length_bit(value);
}

bool key_look_is_damaged(struct key_look look, const struct tag *value)
{
    if (value->kind != KIND_TEXT)
        return false;
    unsigned length = value->spelling & TEXT_TOKEN_LENGTH;
    bool is_hex = value->spelling & TEXT_IS_HEX;
    uint64_t near = length_bit(value) << 1 | length_bit(value) << 2 | length_bit(value) >> 1 |
                    length_bit(value) >> 2;
    return value->spelling & (TEXT_IS_BUG | TEXT_IS_PADDED) ||
           (is_hex && look.kinds >> KIND_OBJECTID & 1 && length <= OBJECTID_HEX_LENGTH + 4) ||
           (is_hex && look.kinds >> KIND_UUID & 1 && length >= 28 && length < 40) ||
           (value->spelling & TEXT_LOOKS_RANDOM && look.token_lengths & near);
}
