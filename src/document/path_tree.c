#include "document/path_tree.h"

#define MAX_ABSENT_NAMES 4096
#define LONGEST_ABSENT_NAME 64

void path_tree_start(struct path_tree *tree, size_t collection_count)
{
    *tree = (struct path_tree){
        .collection_count = collection_count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .quotas = xcalloc(collection_count, sizeof *tree->quotas),
    };
    for (uint32_t i = 0; i < collection_count; i++)
        array_push(&tree->paths, (struct path){.parent = NO_PATH, .collection = i});
}

void path_tree_free(struct path_tree *tree)
{
    names_free(&tree->given);
    array_free(&tree->is_map);
    names_free(&tree->found);
    array_free(&tree->paths);
    free(tree->quotas);
}

void path_labeller_free(struct path_labeller *labeller)
{
    free(labeller->cache);
    names_free(&labeller->absent);
}

/* Paths are numbered in this order: roots, given paths, found paths. */
static uint32_t number_of(const struct path_tree *tree, const struct names *names, size_t index)
{
    return (uint32_t)(tree->collection_count +
                      (names == &tree->found ? names_count(&tree->given) : 0) + index);
}

static size_t add_path(struct path_tree *tree, struct names *names, uint32_t parent,
                       struct span name)
{
    size_t index = names_add(names, parent, name);
    if (number_of(tree, names, index) < tree->paths.count)
        return index;
    struct path above = tree->paths.items[parent];
    struct path path = {parent, above.collection, PART_NAME, names_at(names, index)->text,
                        above.length + name.length + 1};
    if (name.length > 0 && *name.data == '\0') {
        path.part = span_equal(name, PATH_KEY_NAME) ? PART_KEY : PART_ANY_ID;
        path.name = span_of(path.name.data + 1);
    }
    array_push(&tree->paths, path);
    return index;
}

uint32_t path_tree_give(struct path_tree *tree, size_t collection, struct span text)
{
    uint32_t path = (uint32_t)collection;
    struct buffer name = {0};
    while (text.data) {
        name.length = 0;
        enum path_part part = path_take_name(&text, &name);
        struct span own = part == PART_ANY_ID ? PATH_STAR_NAME
                          : part == PART_KEY  ? PATH_KEY_NAME
                                              : buffer_span(&name);
        path = number_of(tree, &tree->given, add_path(tree, &tree->given, path, own));
    }
    buffer_free(&name);
    return path;
}

void path_tree_widen(struct path_tree *tree, uint32_t path)
{
    while (path != NO_PATH) {
        struct path step = tree->paths.items[path];
        if (step.part != PART_NAME) {
            add_path(tree, &tree->given, step.parent, PATH_STAR_NAME);
            array_pad(&tree->is_map, (size_t)step.parent + 1);
            tree->is_map.items[step.parent] = true;
        }
        path = step.parent;
    }
}

static uint32_t remember(const struct path_tree *tree, const struct names *names, size_t index,
                         struct span name, struct names_cache_slot *slot)
{
    if (index == NO_NAME)
        return NO_PATH;
    names_cache_keep(slot, names, name, index);
    return slot->number = number_of(tree, names, index);
}

/* It needs the lock, and the turn. */
static size_t add_within_limit(struct path_tree *tree, struct path_quota *quota, uint32_t parent,
                               struct span name)
{
    size_t index = names_find(&tree->found, parent, name);
    if (index != NO_NAME)
        return index;
    quota->paths++;
    quota->bytes += tree->paths.items[parent].length + name.length + 1;
    quota->is_spent |= quota->paths > PATH_LIMIT || quota->bytes > PATH_BYTES_LIMIT ||
                       tree->paths.count == NO_PATH;
    return quota->is_spent ? NO_NAME : add_path(tree, &tree->found, parent, name);
}

static uint32_t find_or_add(struct path_labeller *labeller, uint32_t parent, struct span name,
                            bool is_plain, struct names_cache_slot *slot)
{
    struct path_tree *tree = labeller->tree;
    pthread_mutex_lock(&tree->lock);
    struct path_quota *quota = &tree->quotas[tree->paths.items[parent].collection][is_plain];
    size_t index = names_find(&tree->found, parent, name);
    if (index == NO_NAME && !quota->is_spent) {
        pthread_mutex_unlock(&tree->lock);
        if (labeller->wait_turn && !labeller->wait_turn(labeller->context))
            return NO_PATH;
        pthread_mutex_lock(&tree->lock);
        index = add_within_limit(tree, quota, parent, name);
    }
    uint32_t path = remember(tree, &tree->found, index, name, slot);
    pthread_mutex_unlock(&tree->lock);
    return path;
}

static bool recall(struct path_labeller *labeller, uint32_t parent, struct span name,
                   struct names_cache_slot **slot)
{
    if (!labeller->cache)
        labeller->cache = xcalloc(1, sizeof *labeller->cache);
    return names_cache_find(labeller->cache, parent, name, slot);
}

uint32_t path_tree_recall(struct path_labeller *labeller, uint32_t parent, struct span name)
{
    struct names_cache_slot *slot;
    return recall(labeller, parent, name, &slot) ? slot->number : NO_PATH;
}

uint32_t path_tree_child(struct path_labeller *labeller, uint32_t parent, struct span name,
                         bool is_plain)
{
    const struct path_tree *tree = labeller->tree;
    struct names_cache_slot *slot;
    if (recall(labeller, parent, name, &slot))
        return slot->number;
    size_t index = names_find(&tree->given, parent, name);
    if (index != NO_NAME)
        return remember(tree, &tree->given, index, name, slot);
    if (path_tree_is_map(tree, parent) && !span_equal(name, PATH_KEY_NAME))
        return path_tree_child(labeller, parent, PATH_STAR_NAME, is_plain);
    if (!tree->is_fixed)
        return find_or_add(labeller, parent, name, is_plain, slot);
    if (names_count(&labeller->absent) < MAX_ABSENT_NAMES && name.length <= LONGEST_ABSENT_NAME) {
        names_cache_keep(slot, &labeller->absent, name, names_add(&labeller->absent, parent, name));
        slot->number = NO_PATH;
    }
    return NO_PATH;
}

ALWAYS_INLINE uint32_t find_child(struct path_labeller *labeller, uint32_t parent, struct span name)
{
    struct names_cache_slot *slot;
    bool is_cached = labeller->cache && names_cache_find(labeller->cache, parent, name, &slot);
    return is_cached ? slot->number : path_tree_child(labeller, parent, name, false);
}

static uint32_t parent_path(size_t collection, const struct outline *outline,
                            const struct node *node)
{
    return node->parent == OUTLINE_TOP ? (uint32_t)collection
                                       : outline_at(outline, node->parent)->path;
}

void path_tree_label(struct path_labeller *labeller, size_t collection, struct outline *outline)
{
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        struct node *node = &outline->nodes.items[i];
        node->path = parent_path(collection, outline, node);
        if (!node->is_element && node->path != NO_PATH)
            node->path =
                find_child(labeller, node->path,
                           node->has_id_key ? PATH_STAR_NAME : outline_name(outline, node));
    }
}

uint32_t path_tree_label_key(struct path_labeller *labeller, size_t collection,
                             const struct outline *outline, const struct node *node)
{
    uint32_t parent = parent_path(collection, outline, node);
    return parent == NO_PATH ? NO_PATH : find_child(labeller, parent, PATH_KEY_NAME);
}

void path_tree_append(const struct path_tree *tree, uint32_t path, enum path_writing writing,
                      struct buffer *out)
{
    const struct path *own = path_tree_at(tree, path);
    if (own->parent >= tree->collection_count) {
        path_tree_append(tree, own->parent, writing, out);
        buffer_add_byte(out, '.');
    }
    if (own->part == PART_NAME && writing == PATH_ESCAPED)
        path_append_name(out, own->name);
    else
        buffer_add_span(out, own->name);
}
