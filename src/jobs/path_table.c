#include "jobs/path_table.h"

#include "document/path.h"

/* A real name holds no NUL, so it is never taken for one of these. */
#define ANY_ID_NAME SPAN("\0" PATH_ANY_ID "\0\0\0\0\0\0")
#define KEY_NAME SPAN("\0" PATH_KEY "\0\0\0")

struct path_quota {
    size_t paths;
    size_t bytes;
    bool is_spent;
};

struct path {
    uint32_t parent;
    uint32_t collection;
    size_t length; /* of its text, plus one */
};

static const struct path *path_at(const struct path_table *table, uint32_t number)
{
    return &BUFFER_ITEMS(table->paths, struct path)[number];
}

bool path_table_start(struct path_table *table, size_t collection_count, struct failure *failure)
{
    *table = (struct path_table){.lock = PTHREAD_MUTEX_INITIALIZER};
    table->quotas = calloc(collection_count + 1, sizeof *table->quotas);
    return table->quotas || failure_memory(failure);
}

void path_table_free(struct path_table *table)
{
    names_free(&table->tree);
    buffer_free(&table->paths);
    free(table->quotas);
}

void path_finder_free(struct path_finder *finder)
{
    buffer_free(&finder->numbers);
    free(finder->cache);
}

/* In the tree, a top-level name lies in an odd scope for its collection, and any other in an even
 * one for its parent. */
static size_t scope_of(const struct path_search *search, uint32_t parent)
{
    return parent == NO_PATH ? 2 * search->collection + 1 : 2 * (size_t)parent;
}

/* It needs the lock, and the turn. */
static bool add_path(const struct path_search *search, uint32_t parent, struct span name,
                     size_t *number, struct failure *failure)
{
    struct path_table *table = search->table;
    struct path_quota *quota = &table->quotas[search->collection];
    struct path path = {parent, (uint32_t)search->collection,
                        (parent == NO_PATH ? 0 : path_at(table, parent)->length) + name.length + 1};
    quota->is_spent |= quota->paths == PATH_LIMIT || quota->bytes + path.length > PATH_BYTES_LIMIT;
    if (quota->is_spent)
        return true;
    if (path_table_count(table) == NO_PATH / 2)
        return failure_limit(failure, "there are more distinct paths than the limit of 2 billion");

    buffer_add(&table->paths, &path, sizeof path);
    if (!buffer_check(&table->paths, failure))
        return false;
    *number = names_add(&table->tree, scope_of(search, parent), name);
    table->paths.failed = *number == NO_NAME; /* the two are out of step now */
    quota->paths++;
    quota->bytes += path.length;
    return buffer_check(&table->paths, failure);
}

__attribute__((noinline)) static bool look_up(const struct path_search *search, uint32_t parent,
                                              struct span name, struct names_cache_slot *slot,
                                              uint32_t *found, struct failure *failure)
{
    struct path_table *table = search->table;
    size_t scope = scope_of(search, parent);
    bool is_fine = true;
    pthread_mutex_lock(&table->lock);
    size_t number = names_find(&table->tree, scope, name);
    if (number == NO_NAME && !table->quotas[search->collection].is_spent) {
        pthread_mutex_unlock(&table->lock);
        if (!pass_wait_turn(search->task))
            return failure_request(failure, "an earlier batch has failed");
        pthread_mutex_lock(&table->lock);
        number = names_find(&table->tree, scope, name);
        if (number == NO_NAME)
            is_fine = add_path(search, parent, name, &number, failure);
    }
    *found = number == NO_NAME ? NO_PATH : (uint32_t)number;
    if (number != NO_NAME)
        names_cache_keep(slot, &table->tree, name, number);
    pthread_mutex_unlock(&table->lock);
    return is_fine;
}

/* Eight bytes of the name must be readable. */
ALWAYS_INLINE bool find_child(const struct path_search *search, uint32_t parent, struct span name,
                              uint32_t *number, struct failure *failure)
{
    struct names_cache_slot *slot;
    if (!names_cache_find(search->finder->cache, scope_of(search, parent), name, &slot))
        return look_up(search, parent, name, slot, number, failure);
    *number = slot->number;
    return true;
}

bool path_number_nodes(const struct path_search *search, const struct outline *outline,
                       struct failure *failure)
{
    struct path_finder *finder = search->finder;
    if (!finder->cache)
        finder->cache = calloc(1, sizeof *finder->cache);
    uint32_t count = outline_count(outline);
    finder->numbers.length = 0;
    uint32_t *numbers = buffer_extend(&finder->numbers, count * sizeof *numbers);
    if (!numbers || !finder->cache)
        return failure_memory(failure);

    for (uint32_t i = 0; i < count; i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        bool is_top = node->parent == OUTLINE_TOP;
        numbers[i] = is_top ? NO_PATH : numbers[node->parent];
        if (node->is_element || (!is_top && numbers[i] == NO_PATH))
            continue;
        struct span name = node->has_id_key ? ANY_ID_NAME : outline_name(outline, node);
        if (!find_child(search, numbers[i], name, &numbers[i], failure))
            return false;
    }
    return true;
}

bool path_number_key(const struct path_search *search, const struct node *node, uint32_t *path,
                     struct failure *failure)
{
    bool is_top = node->parent == OUTLINE_TOP;
    *path = is_top ? NO_PATH : path_of_node(search->finder, node->parent);
    if (!is_top && *path == NO_PATH)
        return true;
    return find_child(search, *path, KEY_NAME, path, failure);
}

uint32_t path_table_count(const struct path_table *table)
{
    return (uint32_t)BUFFER_COUNT(table->paths, struct path);
}

size_t path_table_collection(const struct path_table *table, uint32_t path)
{
    return path_at(table, path)->collection;
}

bool path_table_is_cut_short(const struct path_table *table, size_t collection)
{
    return table->quotas[collection].is_spent;
}

void path_table_append(const struct path_table *table, uint32_t path, enum path_writing writing,
                       struct buffer *out)
{
    uint32_t parent = path_at(table, path)->parent;
    if (parent != NO_PATH) {
        path_table_append(table, parent, writing, out);
        buffer_add_byte(out, '.');
    }
    struct span name = names_at(&table->tree, path)->text;
    if (name.length > 0 && *name.data == '\0')
        buffer_add_string(out, name.data + 1);
    else if (writing == PATH_ESCAPED)
        path_append_name(out, name);
    else
        buffer_add_span(out, name);
}
