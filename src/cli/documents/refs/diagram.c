/* Draws collections as nodes and references as edges, for Mermaid or Graphviz. */
#include "base/utf8.h"
#include "cli/documents/refs/report.h"

#define LONGEST_LABEL 256
#define BROKEN_COLOUR "#d1242f"

/* Mermaid's default for maxEdges. */
#define MERMAID_MAX_EDGES 500

/* What to print around the parts of a diagram. A node is called by a letter and its number. */
struct diagram_syntax {
    const char *start;
    const char *end;
    const char *cluster_start; /* its number follows */
    const char *cluster_label_start;
    const char *cluster_label_end;
    const char *cluster_end;
    const char *node_label_start;
    const char *node_label_end;
    const char *line_break;
    void (*add_text)(struct buffer *out, struct span text);
    void (*add_edge)(struct buffer *out, const struct diagram_syntax *language,
                     const struct ref_row *row, size_t target);
};

/* A label shows a name as the text report does, with control characters as \xNN. */
static void add_name(struct buffer *out, const struct diagram_syntax *language, const char *name)
{
    char printable[LONGEST_LABEL];
    utf8_make_printable(printable, sizeof printable, span_of(*name ? name : "(no name)"));
    language->add_text(out, span_of(printable));
}

static void add_edge_label(struct buffer *out, const struct diagram_syntax *language,
                           const struct ref_row *row, size_t target)
{
    add_name(out, language, row->path);
    FOR_EACH (key, &row->keys) {
        if (key->collection != target || strcmp(key->path, "_id") == 0)
            continue;
        buffer_add_string(out, " to ");
        add_name(out, language, key->path);
    }
    FOR_EACH_FAULT (verdict) {
        if (row->counts[*verdict] == 0)
            continue;
        buffer_format(out, "%s%llu", language->line_break,
                      (unsigned long long)row->counts[*verdict]);
        if (*verdict <= REF_EXCLUDED)
            buffer_format(out, " of %llu", (unsigned long long)row->values);
        buffer_format(out, " %s", refs_fault_words[*verdict].name);
    }
}

/* ---- Mermaid */

/* Even in quotes, Mermaid acts on HTML, Markdown and some of its own keywords. So all punctuation
 * becomes an entity, but for the dots and underscores of usual names, where they can start no list
 * or link and end no emphasis. Its own marks for entities are U+FB02 and some of Latin-1. */
static bool is_plain_in_mermaid(uint32_t code_point, struct span before, struct span after)
{
    bool has_word_next = after.length > 0 && ascii_is_alnum(*after.data);
    if (code_point == '_')
        return has_word_next;
    if (code_point == '.')
        return after.length > 0 && !span_ends_with(before, "www");
    if (code_point < 0x80)
        return ascii_is_alnum((char)code_point);
    return code_point >= 0xc0 && code_point != 0xfb02;
}

static void add_mermaid_text(struct buffer *out, struct span text)
{
    for (struct span rest = text; rest.length > 0;) {
        uint32_t code_point;
        struct span character = {rest.data, utf8_decode(&code_point, rest)};
        rest = span_after(rest, character.length);
        if (is_plain_in_mermaid(code_point, span_between(text.data, character.data), rest))
            buffer_add_span(out, character);
        else
            buffer_format(out, "#%u;", (unsigned)code_point);
    }
}

static void add_mermaid_edge(struct buffer *out, const struct diagram_syntax *language,
                             const struct ref_row *row, size_t target)
{
    buffer_format(out, "  c%zu %s|\"", row->collection, refs_faults_of(row) > 0 ? "-.->" : "-->");
    add_edge_label(out, language, row, target);
    buffer_format(out, "\"| c%zu\n", target);
}

/* Mermaid styles edges by their numbers. */
static void add_mermaid_styles(struct buffer *out, const row_array *rows)
{
    size_t edge = 0;
    FOR_EACH (row, rows) {
        for (size_t t = 0; t < row->targets.count; t++, edge++) {
            if (refs_faults_of(row) > 0)
                buffer_format(out, "  linkStyle %zu stroke:" BROKEN_COLOUR ",stroke-width:2px\n",
                              edge);
        }
    }
    if (edge > MERMAID_MAX_EDGES)
        complain("Mermaid draws at most %d edges by default, and here are %zu; use --collection "
                 "or --format dot",
                 MERMAID_MAX_EDGES, edge);
}

/* ---- Graphviz */

static void add_dot_text(struct buffer *out, struct span text)
{
    for (size_t i = 0; i < text.length; i++) {
        buffer_add_string(out, text.data[i] == '"' || text.data[i] == '\\' ? "\\" : "");
        buffer_add_span(out, text.data[i] == '&' ? SPAN("&amp;") : (struct span){text.data + i, 1});
    }
}

static void add_dot_edge(struct buffer *out, const struct diagram_syntax *language,
                         const struct ref_row *row, size_t target)
{
    buffer_format(out, "  c%zu -> c%zu [label=\"", row->collection, target);
    add_edge_label(out, language, row, target);
    buffer_add_string(out, refs_faults_of(row) > 0 ? "\", style=dashed, color=\"" BROKEN_COLOUR
                                                     "\", fontcolor=\"" BROKEN_COLOUR "\"]\n"
                                                   : "\"]\n");
}

/* ---- Either */

static const struct diagram_syntax languages[] = {
    [DIAGRAM_MERMAID] =
        {
            .start = "flowchart LR\n",
            .end = "",
            .cluster_start = "  subgraph d",
            .cluster_label_start = "[\"",
            .cluster_label_end = "\"]\n",
            .cluster_end = "  end\n",
            .node_label_start = "[\"",
            .node_label_end = "\"]\n",
            .line_break = "<br>",
            .add_text = add_mermaid_text,
            .add_edge = add_mermaid_edge,
        },
    [DIAGRAM_DOT] =
        {
            .start = "digraph refs {\n"
                     "  graph [rankdir=LR, fontname=Helvetica]\n"
                     "  node [shape=box, style=rounded, fontname=Helvetica]\n"
                     "  edge [fontname=Helvetica, fontsize=10]\n",
            .end = "}\n",
            .cluster_start = "  subgraph cluster_",
            .cluster_label_start = " {\n    label=\"",
            .cluster_label_end = "\"\n",
            .cluster_end = "  }\n",
            .node_label_start = " [label=\"",
            .node_label_end = "\"]\n",
            .line_break = "\\n",
            .add_text = add_dot_text,
            .add_edge = add_dot_edge,
        },
};

struct diagram_node {
    size_t database;
    size_t collection;
};

typedef ARRAY(struct diagram_node) node_array;

static int compare_nodes(const void *left, const void *right)
{
    const struct diagram_node *a = left;
    const struct diagram_node *b = right;
    if (a->database != b->database)
        return a->database < b->database ? -1 : 1;
    return (a->collection > b->collection) - (a->collection < b->collection);
}

static void add_node(node_array *nodes, const struct catalog *catalog, size_t collection)
{
    array_push(nodes, (struct diagram_node){catalog_at(catalog, collection)->database, collection});
}

/* The collections to draw, by database. Some are there several times. */
static node_array list_nodes(const row_array *rows, const struct catalog *catalog, bool has_loners)
{
    node_array nodes = {0};
    for (size_t i = 0; has_loners && i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        if (entry->is_selected && refs_takes_part(entry->collection))
            add_node(&nodes, catalog, entry->namesake);
    }
    FOR_EACH (row, rows) {
        add_node(&nodes, catalog, row->collection);
        FOR_EACH (target, &row->targets)
            add_node(&nodes, catalog, *target);
    }
    array_sort(&nodes, compare_nodes);
    return nodes;
}

static void add_nodes(struct buffer *out, const struct diagram_syntax *language,
                      const struct catalog *catalog, const struct diagram_node *nodes, size_t count)
{
    bool has_clusters = count > 0 && nodes[0].database != nodes[count - 1].database;
    for (size_t i = 0; i < count; i++) {
        size_t database = nodes[i].database;
        if (has_clusters && (i == 0 || database != nodes[i - 1].database)) {
            buffer_format(out, "%s%zu%s", language->cluster_start, database,
                          language->cluster_label_start);
            add_name(out, language, names_at(&catalog->databases, database)->text.data);
            buffer_add_string(out, language->cluster_label_end);
        }
        if (i == 0 || nodes[i].collection != nodes[i - 1].collection) {
            buffer_format(out, "%s  c%zu%s", has_clusters ? "  " : "", nodes[i].collection,
                          language->node_label_start);
            add_name(out, language,
                     catalog_at(catalog, nodes[i].collection)->collection->name.name);
            buffer_add_string(out, language->node_label_end);
        }
        if (has_clusters && (i == count - 1 || database != nodes[i + 1].database))
            buffer_add_string(out, language->cluster_end);
    }
}

void refs_append_diagram(struct buffer *out, const row_array *rows, const struct catalog *catalog,
                         enum diagram_language which, bool has_loners)
{
    const struct diagram_syntax *language = &languages[which];
    node_array nodes = list_nodes(rows, catalog, has_loners);
    buffer_add_string(out, language->start);
    add_nodes(out, language, catalog, nodes.items, nodes.count);
    array_free(&nodes);
    FOR_EACH (row, rows) {
        FOR_EACH (target, &row->targets)
            language->add_edge(out, language, row, *target);
    }
    if (which == DIAGRAM_MERMAID)
        add_mermaid_styles(out, rows);
    buffer_add_string(out, language->end);
}
