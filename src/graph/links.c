/* The walker makes its usual records, and notes the field of each. They are read back at once. */
#include "graph/links.h"

#include "document/builder.h"
#include "graph/columns.h"

/* A copy of a tag, which spares the lock of the shared list. */
struct known_tag {
    bool is_known;
    struct tag tag;
    bool is_like_key;
    uint32_t rule; /* of a value: the one that is for it, or else the first of its path */
};

void links_add_rules(struct rules *rules, size_array *rows, const struct graph *graph,
                     const bool *wanted)
{
    for (size_t number = 0; number < graph->rows.count; number++) {
        const struct ref_row *row = &graph->rows.items[number];
        if (row->kind != REF_REFERENCE || (wanted && !wanted[number]))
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
void links_give_other_paths(struct schema *schema, const struct graph *graph)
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

void links_start(struct links *links, const struct catalog *catalog, const struct graph *graph,
                 const bool *wanted)
{
    *links = (struct links){
        .graph = graph,
        .schema = {.catalog = catalog, .rules = &links->rules, .notes_fields = true}};
    links_add_rules(&links->rules, &links->rows, graph, wanted);
    schema_start(&links->schema);
    links_give_other_paths(&links->schema, graph);
    links->schema.paths.is_fixed = true;
}

void links_free(struct links *links)
{
    schema_free(&links->schema);
    array_free(&links->rules.list);
    array_free(&links->rows);
}

/* As judge.c has it for a value with no target. */
static bool is_like_key(const struct ref_row *row, const struct tag *tag)
{
    return tag->branch != NO_BRANCH && !(tag->flags & TAG_IS_ZERO) &&
           !(tag->flags & TAG_IS_SENTINEL && row->rules.count == 0) &&
           key_look_fits(row->looks.items[tag->branch], tag);
}

static const struct known_tag *tag_of(struct link_reader *reader, struct links *links,
                                      const struct join_record *record)
{
    struct schema *schema = &links->schema;
    array_pad(&reader->tags, (size_t)join_tag(record) + 1);
    struct known_tag *known = &reader->tags.items[join_tag(record)];
    if (known->is_known)
        return known;
    *known = (struct known_tag){true, .tag = tags_copy(&schema->tags, join_tag(record))};
    if (known->tag.role == TAG_VALUE) {
        size_t branch = known->tag.branch == NO_BRANCH ? 0 : known->tag.branch;
        known->rule = schema_find_rules(&schema->by_path, known->tag.path).items[branch].rule;
        known->is_like_key =
            is_like_key(&links->graph->rows.items[links->rows.items[known->rule]], &known->tag);
    }
    return known;
}

static void add_link(struct link_reader *reader, struct links *links,
                     const struct recorded_field *field)
{
    const struct recorder *recorder = &reader->walker->recorder;
    const struct join_record *record = field->is_key ? &recorder->keys.items[field->record]
                                                     : &recorder->probes.items[field->record];
    const struct known_tag *known = tag_of(reader, links, record);
    const struct tag *tag = &known->tag;
    struct fingerprint print = {record->key, tag->spelling, tag->kind};
    if (field->is_key) {
        array_push(&reader->keys, (struct link_key){tag->path, field->offset, print});
        return;
    }
    struct link link = {
        .row = links->rows.items[known->rule],
        .rule = tag->branch == NO_BRANCH ? NULL : &links->rules.list.items[known->rule],
        .named = tag->dbref,
        .field = field->offset,
        .is_name = tag->flags & TAG_IS_NAME,
        .is_zero = tag->flags & TAG_IS_ZERO,
        .is_sentinel = tag->flags & TAG_IS_SENTINEL,
        .is_like_key = known->is_like_key,
        .text_start = field->text_start,
        .print = print,
    };
    if (link.rule && !link.rule->follows_dbrefs)
        link.named = DBREF_NONE;
    array_push(&reader->values, link);
}

void link_reader_read(struct link_reader *reader, struct links *links, const struct task *task)
{
    reader->keys.count = reader->values.count = 0;
    if (!links->schema.collections[task->collection].takes_part)
        return;
    if (!reader->walker) {
        reader->walker =
            worker_states(&(struct job){.workspace.threads = 1}, sizeof(struct walker));
        reader->walker->recorder.schema = &links->schema;
    }
    struct recorder *recorder = &reader->walker->recorder;
    recorder->keys.count = recorder->probes.count = recorder->fields.count = 0;
    recorder->payload.length = 0;
    walker_start_batch(reader->walker, task);
    walker_take_sound(reader->walker, &task->outline);
    FOR_EACH (field, &recorder->fields)
        add_link(reader, links, field);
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
    if (reader->walker)
        walker_free(reader->walker);
    free(reader->walker);
    array_free(&reader->keys);
    array_free(&reader->values);
    array_free(&reader->tags);
}
