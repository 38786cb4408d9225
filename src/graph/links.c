/* The walker makes its usual records, and notes the field of each. They are read back at once. */
#include "graph/links.h"

#include "document/builder.h"
#include "exec/parallel.h"
#include "graph/columns.h"

/* A copy of what a tag says, which spares the lock of the shared list. */
struct known_tag {
    bool is_known;
    struct link_key key;
    struct link link;
};

static void add_rules(struct rules *rules, size_array *rows, const struct graph *graph)
{
    for (size_t number = 0; number < graph->rows.count; number++) {
        const struct ref_row *row = &graph->rows.items[number];
        if (row->kind != REF_REFERENCE)
            continue;
        if (row->rules.count == 0)
            array_push(&rules->list, ref_row_rule(row));
        FOR_EACH (rule, &row->rules)
            array_push(&rules->list, **rule);
        while (rows->count < rules->list.count)
            array_push(rows, number);
    }
}

/* A rule's star takes every name that is not given, and so would take those of other rows. */
static void give_other_paths(struct schema *schema, const struct graph *graph)
{
    bool *has_map = xcalloc(catalog_count(schema->catalog), sizeof *has_map);
    for (uint32_t path = 0; path < path_tree_count(&schema->paths); path++)
        has_map[path_tree_at(&schema->paths, path)->collection] |=
            path_tree_is_map(&schema->paths, path);
    FOR_EACH (row, &graph->rows) {
        if (has_map[row->collection])
            path_tree_give(&schema->paths, row->collection, span_of(row->path));
    }
    free(has_map);
}

void links_start(struct links *links, const struct catalog *catalog, const struct graph *graph)
{
    *links = (struct links){.graph = graph, .schema = {.catalog = catalog, .rules = &links->rules}};
    add_rules(&links->rules, &links->rows, graph);
    schema_start(&links->schema);
    give_other_paths(&links->schema, graph);
}

void links_free(struct links *links)
{
    if (links->graph)
        schema_free(&links->schema);
    array_free(&links->rules.list);
    array_free(&links->rows);
}

static void flag_with_parents(const struct path_tree *tree, uint32_t path, bool *flags)
{
    for (; path != NO_PATH; path = path_tree_at(tree, path)->parent)
        flags[path] = true;
}

bool *links_find_paths(const struct links *links, const bool *rules)
{
    const struct schema *schema = &links->schema;
    bool *flags = xcalloc(path_tree_count(&schema->paths), sizeof *flags);
    for (size_t i = 0; i < links->rules.list.count; i++) {
        if (rules[i])
            flag_with_parents(&schema->paths, schema->rule_paths.items[i], flags);
    }
    FOR_EACH (key, &schema->rule_keys)
        flag_with_parents(&schema->paths, *key, flags);
    return flags;
}

/* As judge.c has it for a value with no target. */
static bool is_like_key(const struct ref_row *row, const struct tag *tag)
{
    return tag->branch != NO_BRANCH && !(tag->flags & TAG_IS_ZERO) &&
           !(tag->flags & TAG_IS_SENTINEL && row->rules.count == 0) &&
           key_look_fits(row->looks.items[tag->branch], tag);
}

struct link link_of_tag(struct links *links, uint32_t number)
{
    struct tag tag = tags_copy(&links->schema.tags, number);
    size_t branch = tag.branch == NO_BRANCH ? 0 : tag.branch;
    uint32_t rule = schema_find_rules(&links->schema.by_path, tag.path).items[branch].rule;
    struct link link = {
        .row = links->rows.items[rule],
        .rule = tag.branch == NO_BRANCH ? NULL : &links->rules.list.items[rule],
        .named = tag.dbref,
        .tag = number,
        .is_name = tag.flags & TAG_IS_NAME,
        .is_zero = tag.flags & TAG_IS_ZERO,
        .is_sentinel = tag.flags & TAG_IS_SENTINEL,
        .print = {.spelling = tag.spelling, .kind = tag.kind},
    };
    link.is_like_key = is_like_key(&links->graph->rows.items[link.row], &tag);
    if (link.rule && !link.rule->follows_dbrefs)
        link.named = DBREF_NONE;
    return link;
}

__attribute__((noinline)) static void learn_tag(struct link_reader *reader, struct links *links,
                                                uint32_t number)
{
    struct tag tag = tags_copy(&links->schema.tags, number);
    array_pad(&reader->tags, (size_t)number + 1);
    reader->tags.items[number] =
        (struct known_tag){true,
                           {tag.path, .print = {.spelling = tag.spelling, .kind = tag.kind}},
                           tag.role == TAG_VALUE ? link_of_tag(links, number) : (struct link){0}};
}

static void add_link(struct link_reader *reader, struct links *links,
                     const struct recorded_field *field)
{
    const struct recorder *recorder = &reader->walker->recorder;
    const struct join_record *record = field->is_key ? &recorder->keys.items[field->record]
                                                     : &recorder->probes.items[field->record];
    uint32_t tag = join_tag(record);
    if (tag >= reader->tags.count || !reader->tags.items[tag].is_known)
        learn_tag(reader, links, tag);
    if (field->is_key) {
        array_push(&reader->keys, reader->tags.items[tag].key);
        array_last(&reader->keys)->field = field->offset;
        array_last(&reader->keys)->print.key = record->key;
        return;
    }
    array_push(&reader->values, reader->tags.items[tag].link);
    array_last(&reader->values)->field = field->offset;
    array_last(&reader->values)->text_start = field->text_start;
    array_last(&reader->values)->print.key = record->key;
}

bool link_reader_read(struct link_reader *reader, struct links *links, struct task *task,
                      struct failure *failure)
{
    reader->keys.count = reader->values.count = 0;
    if (!links->schema.collections[task->collection].takes_part)
        return true;
    if (!reader->walker) {
        reader->walker = parallel_states(1, sizeof *reader->walker);
        reader->walker->recorder.schema = &links->schema;
        reader->walker->recorder.entered_paths = reader->paths;
    }
    struct recorder *recorder = &reader->walker->recorder;
    walker_start_batch(reader->walker, task);
    recorder->notes_fields = true;
    bool is_sound = walker_take(reader->walker, &task->outline, TAG_SIDES);
    FOR_EACH (field, &recorder->fields)
        add_link(reader, links, field);
    recorder->notes_fields = false;
    recorder->fields.count = 0;
    if (!reader->is_borrowed)
        recorder_forget_document(recorder);
    return is_sound || scan_report_damage(task, failure);
}

const struct link *link_reader_find(const struct link_reader *reader, uint32_t field, bool is_name)
{
    size_t start = 0;
    for (size_t end = reader->values.count; start < end;) {
        size_t middle = start + (end - start) / 2;
        if (reader->values.items[middle].field < field)
            start = middle + 1;
        else
            end = middle;
    }
    for (; start < reader->values.count && reader->values.items[start].field == field; start++) {
        if (reader->values.items[start].is_name == is_name)
            return &reader->values.items[start];
    }
    return NULL;
}

struct value link_key_value(const struct link *link, struct span document, struct buffer *text)
{
    const char *field = document.data + link->field;
    struct span name = span_of(field + 1);
    bson_type_t type = (bson_type_t)(uint8_t)*field;
    struct value value = {type, {span_end(name) + 1, value_size(type, span_end(name) + 1)}};
    if (!link->is_name && link->text_start == 0)
        return value;
    text->length = 0;
    build_string(text, span_after(link->is_name ? name : value_text(value), link->text_start));
    return (struct value){BSON_TYPE_UTF8, buffer_span(text)};
}

void link_reader_free(struct link_reader *reader)
{
    if (reader->walker && !reader->is_borrowed) {
        walker_free(reader->walker);
        free(reader->walker);
    }
    array_free(&reader->keys);
    array_free(&reader->values);
    array_free(&reader->tags);
}
