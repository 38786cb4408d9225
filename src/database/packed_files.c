#include "database/packed_files.h"

#include "base/names.h"
#include "base/utf8.h"
#include "database/dumps/file_name.h"
#include "database/listing.h"
#include "database/recognise.h"
#include "database/unpacker.h"

#include <errno.h>

#define TOP 0

struct packed_node {
    enum file_kind kind;
    struct extent bytes;
    size_array children;
};

/* What is unpacked only when it is first opened, on any thread. */
struct packed_cache {
    pthread_mutex_t lock;
    struct unpacking_store store;
    struct names paths;
    ARRAY(struct extent) extents; /* by the numbers of the paths */
};

struct packed_files {
    struct file_tree tree;
    const char *input_name;
    const char *mount; /* the path of the node `root`, or NULL if there are no nodes */
    size_t root;
    struct buffer sole_path;
    struct names names; /* each in the scope of its folder's number */
    ARRAY(struct packed_node) nodes;
    struct packed_cache *cache;
};

static const struct packed_files *files_of(const struct file_tree *tree)
{
    return (const struct packed_files *)tree;
}

/* Takes the next name off a path, and passes over "." and empty ones. */
static bool take_name(struct span *path, struct span *name)
{
    while (path->length > 0) {
        const char *slash = memchr(path->data, '/', path->length);
        *name = span_between(path->data, slash ? slash : span_end(*path));
        *path = span_after(*path, name->length + (slash != NULL));
        if (name->length > 0 && !span_is(*name, "."))
            return true;
    }
    return false;
}

/* False means that the path is one of the disk. Otherwise the node may be NO_NAME. */
static bool find_node(const struct packed_files *files, const char *path, size_t *node)
{
    struct span rest = span_of(path);
    if (!files->mount || !span_drop_prefix(&rest, files->mount) ||
        (rest.length > 0 && *rest.data != '/'))
        return false;
    *node = files->root;
    for (struct span name; *node != NO_NAME && take_name(&rest, &name);)
        *node = span_is(name, "..") ? names_at(&files->names, *node)->scope
                                    : names_find(&files->names, *node, name);
    return true;
}

/* ---- Opening */

static bool open_extent(const struct packed_files *files, const char *path, struct extent bytes,
                        struct input *input, struct failure *failure)
{
    if (bytes.length > 0)
        return input_open_range(input, path, files->cache->store.file.descriptor, bytes.offset,
                                bytes.length, failure);
    input_open_text(input, path, SPAN(""));
    input->is_regular = true;
    return true;
}

static bool open_as_it_is(const struct packed_files *files, const char *path, struct input *input,
                          struct failure *failure)
{
    size_t node;
    if (!find_node(files, path, &node))
        return disk_files.open(&disk_files, path, input, failure);
    if (node == NO_NAME) {
        errno = ENOENT;
        return failure_errno(failure, path);
    }
    if (files->nodes.items[node].kind == FILE_REGULAR)
        return open_extent(files, path, files->nodes.items[node].bytes, input, failure);
    failure_set(failure, FAILURE_INPUT,
                "it is no regular file, and a packed link is never followed");
    return failure_locate(failure, ((struct place){path, PLACE_FILE, 0}));
}

bool packed_files_is_compressed(const char *path)
{
    struct span name = span_of(path);
    return !span_ends_with(name, ".gz") && input_drop_packing(&name);
}

/* Other compressed files, such as logs and older backups, are not worth unpacking. */
static bool is_compressed_data(const char *path)
{
    static const char *const extensions[] = {".bson", ".json", ".jsonl", ".ndjson", ".csv", ".tsv"};
    if (!packed_files_is_compressed(path))
        return false;
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (recognise_is_named(path, extensions[i]))
            return true;
    }
    return false;
}

static bool keep_extent(void *extent, const struct unpacked_member *member, struct failure *failure)
{
    (void)failure;
    *(struct extent *)extent = member->bytes;
    return true;
}

static bool decompress(const struct packed_files *files, const char *path, struct failure *failure)
{
    struct input input;
    if (!open_as_it_is(files, path, &input, failure))
        return false;
    size_t node;
    struct extent extent = {0};
    struct unpacking_job job = {.input = &input,
                                .is_from_store = find_node(files, path, &node),
                                .on_member = keep_extent,
                                .context = &extent};
    struct packed_cache *cache = files->cache;
    bool ok = unpack(&cache->store, &job, failure);
    input_close(&input);
    if (ok) {
        names_add(&cache->paths, 0, span_of(path));
        array_push(&cache->extents, extent);
    }
    return ok;
}

static bool open_file(const struct file_tree *tree, const char *path, struct input *input,
                      struct failure *failure)
{
    const struct packed_files *files = files_of(tree);
    bool is_mount = files->mount && strcmp(path, files->mount) == 0;
    if (is_mount || !is_compressed_data(path))
        return open_as_it_is(files, path, input, failure);
    struct packed_cache *cache = files->cache;
    pthread_mutex_lock(&cache->lock);
    bool ok =
        names_find(&cache->paths, 0, span_of(path)) != NO_NAME || decompress(files, path, failure);
    if (ok) {
        size_t number = names_find(&cache->paths, 0, span_of(path));
        ok = open_extent(files, path, cache->extents.items[number], input, failure);
    }
    pthread_mutex_unlock(&cache->lock);
    return ok;
}

static int open_for_ranges(const struct file_tree *tree, const char *path)
{
    size_t node;
    bool is_packed = find_node(files_of(tree), path, &node) || is_compressed_data(path);
    return is_packed ? -1 : disk_files.open_for_ranges(&disk_files, path);
}

/* ---- Looking */

static struct file_info inspect(const struct file_tree *tree, const char *path)
{
    size_t number;
    if (!find_node(files_of(tree), path, &number))
        return disk_files.inspect(&disk_files, path);
    if (number == NO_NAME)
        return (struct file_info){FILE_ABSENT, ENOENT, 0};
    const struct packed_node *node = &files_of(tree)->nodes.items[number];
    return (struct file_info){node->kind, 0, node->bytes.length};
}

static const char *name_of(const struct packed_files *files, size_t node)
{
    return names_at(&files->names, node)->text.data;
}

static bool list(const struct file_tree *tree, const char *folder, string_array *names,
                 struct failure *failure)
{
    const struct packed_files *files = files_of(tree);
    size_t node;
    if (!find_node(files, folder, &node))
        return disk_files.list(&disk_files, folder, names, failure);
    FOR_EACH (child, &files->nodes.items[node].children) {
        if (strcmp(name_of(files, *child), "__MACOSX") != 0)
            array_push(names, xstrdup(name_of(files, *child)));
    }
    files_sort_names(names);
    return true;
}

static char *folder_name(const struct file_tree *tree, const char *folder, struct failure *failure)
{
    size_t node;
    if (!find_node(files_of(tree), folder, &node))
        return disk_files.folder_name(&disk_files, folder, failure);
    return xstrdup(name_of(files_of(tree), node));
}

static void close_files(const struct file_tree *tree)
{
    struct packed_files *files = (struct packed_files *)tree;
    FOR_EACH (node, &files->nodes)
        array_free(&node->children);
    array_free(&files->nodes);
    names_free(&files->names);
    buffer_free(&files->sole_path);
    names_free(&files->cache->paths);
    array_free(&files->cache->extents);
    temporary_close(&files->cache->store.file);
    pthread_mutex_destroy(&files->cache->lock);
    free(files->cache);
    free(files);
}

const struct file_tree *packed_files_on_disk(void)
{
    struct packed_files *files = xcalloc(1, sizeof *files);
    files->tree =
        (struct file_tree){inspect, list, folder_name, open_file, open_for_ranges, close_files};
    files->cache = xmalloc(sizeof *files->cache);
    *files->cache =
        (struct packed_cache){.lock = PTHREAD_MUTEX_INITIALIZER, .store.file = TEMPORARY_INIT};
    return &files->tree;
}

/* ---- Building the tree */

static size_t add_node(struct packed_files *files, size_t folder, struct span name)
{
    size_t node = names_add(&files->names, folder, name);
    if (node == files->nodes.count) {
        array_push(&files->nodes, (struct packed_node){.kind = FILE_FOLDER});
        if (folder != NO_NAME)
            array_push(&files->nodes.items[folder].children, node);
    }
    return node;
}

static bool refuse(const struct packed_files *files, const char *path, const char *why,
                   struct failure *failure)
{
    failure_set(failure, FAILURE_INPUT, "its member '%s' %s", utf8_excerpt(span_of(path)).text,
                why);
    return failure_locate(failure, ((struct place){files->input_name, PLACE_FILE, 0}));
}

/* Of two files with one name the later counts, as it does for tar. */
static bool add_member(void *context, const struct unpacked_member *member, struct failure *failure)
{
    struct packed_files *files = context;
    const char *path = member->path ? member->path : "";
    if (strcmp(path, "[Content_Types].xml") == 0 || strcmp(path, "mimetype") == 0)
        return refuse(files, path, "shows a spreadsheet or another Office file; save it as CSV",
                      failure);
    size_t node = TOP;
    for (struct span rest = span_of(path), name; take_name(&rest, &name);) {
        if (span_is(name, "..") || files->nodes.items[node].kind != FILE_FOLDER)
            return refuse(files, path, "is named through .. or a link, which is never followed",
                          failure);
        if (files->nodes.count > LISTING_LIMIT || name.length > NAME_MAX)
            return refuse(files, path, "is past the limit on the number or length of names",
                          failure);
        node = add_node(files, node, name);
    }
    struct packed_node *own = &files->nodes.items[node];
    if (member->kind != FILE_FOLDER && (own->children.count > 0 || (node == TOP && member->path)))
        return refuse(files, path, "has the name of a folder", failure);
    if (member->kind == FILE_FOLDER && own->kind != FILE_FOLDER)
        return refuse(files, path, "has the name of a file", failure);
    own->kind = member->kind;
    own->bytes = member->bytes;
    return true;
}

/* The one thing in a folder that is no litter, or NO_NAME. */
static size_t sole_child(const struct packed_files *files, size_t folder)
{
    size_t sole = NO_NAME;
    FOR_EACH (child, &files->nodes.items[folder].children) {
        if (!file_name_is_listed(name_of(files, *child)))
            continue;
        if (sole != NO_NAME)
            return NO_NAME;
        sole = *child;
    }
    return sole;
}

/* Steps into the folders that only lead to the content, as in var/backups/monday/dump. */
static const char *choose_path(struct packed_files *files)
{
    size_t sole;
    while ((sole = sole_child(files, files->root)) != NO_NAME &&
           files->nodes.items[sole].kind == FILE_FOLDER)
        files->root = sole;
    if (sole == NO_NAME || recognise_is_named(name_of(files, sole), ".bson") ||
        recognise_is_named(name_of(files, sole), ".metadata.json"))
        return files->mount;
    buffer_format(&files->sole_path, "%s/%s", files->mount, name_of(files, sole));
    buffer_add_byte(&files->sole_path, 0);
    return files->sole_path.data;
}

const struct file_tree *packed_files_from(struct input *input, const char *location,
                                          const char **path, struct failure *failure)
{
    struct packed_files *files = (struct packed_files *)packed_files_on_disk();
    files->input_name = input->name;
    add_node(files, NO_NAME, input_file_stem(input->name));
    struct unpacking_job job = {
        .input = input, .takes_containers = true, .on_member = add_member, .context = files};
    if (!unpack(&files->cache->store, &job, failure)) {
        close_files(&files->tree);
        return NULL;
    }
    files->mount = files->nodes.items[TOP].kind == FILE_FOLDER ? location : input->name;
    *path = choose_path(files);
    return &files->tree;
}
