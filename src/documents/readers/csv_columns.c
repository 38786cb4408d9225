#include "documents/readers/csv_columns.h"

#include "documents/builder.h"
#include "documents/text/number.h"
#include "support/utf8.h"

#include <math.h>

#define ROOT 0
#define NO_COLUMN SIZE_MAX
#define MAX_FIELDS (4 * MAX_COLUMNS)

/* No node has the root as a child or sibling, so ROOT also ends a list. */
struct node {
    size_t column;
    size_t first_child;
    size_t last_child;
    size_t next_sibling;
};

static struct node *node_at(const struct csv_columns *columns, size_t number)
{
    return &BUFFER_ITEMS(columns->nodes, struct node)[number];
}

bool is_id_column(struct span cell)
{
    return span_is_any_case(span_trim(cell), "_id");
}

/* Returns NO_NAME if memory ran out. */
static size_t find_or_add_node(struct csv_columns *columns, size_t parent, struct span name)
{
    size_t number = names_add(&columns->fields, parent, name);
    if (number != BUFFER_COUNT(columns->nodes, struct node))
        return number;
    buffer_add(&columns->nodes, &(struct node){.column = NO_COLUMN}, sizeof(struct node));
    if (columns->nodes.failed)
        return NO_NAME;
    if (number != ROOT) {
        struct node *above = node_at(columns, parent);
        *(above->last_child ? &node_at(columns, above->last_child)->next_sibling
                            : &above->first_child) = number;
        above->last_child = number;
    }
    return number;
}

static bool add_column(struct csv_columns *columns, size_t column, struct span name,
                       struct failure *failure)
{
    objectid_t id;
    if (objectid_extract(&id, name.data, name.length) == OBJECTID_OK && !span_has(name, '.'))
        return fail(failure,
                    "'%s' is a value, but the first row must name the columns, such as _id",
                    excerpt(name).text);

    /* A dot with nothing on one side, as in "No.", is just a dot. */
    bool nests = *name.data != '.' && !span_ends_with(name, ".") && !strstr(name.data, "..");
    size_t node = ROOT;
    int depth = 0;
    for (struct span rest = name;;) {
        const char *dot = nests ? memchr(rest.data, '.', rest.length) : NULL;
        if (++depth > MAX_DEPTH)
            return fail(failure, TOO_DEEP);
        if (names_count(&columns->fields) > MAX_FIELDS)
            return fail(failure, "the header has more fields than the limit of %d", MAX_FIELDS);
        node = find_or_add_node(columns, node, dot ? span_between(rest.data, dot) : rest);
        if (node == NO_NAME)
            return fail_memory(failure);
        if (!dot)
            break;
        rest = span_between(dot + 1, span_end(rest));
    }
    if (node_at(columns, node)->column != NO_COLUMN)
        return fail(failure, "the column '%s' occurs twice", excerpt(name).text);
    node_at(columns, node)->column = column;
    return true;
}

bool csv_set_header(struct csv_columns *columns, const struct csv_row *header,
                    struct failure *failure)
{
    columns->count = csv_count(header);
    if (find_or_add_node(columns, NO_NAME, SPAN("")) != ROOT)
        return fail_memory(failure);

    bool has_exact_id = false;
    for (size_t i = 0; i < columns->count; i++)
        has_exact_id |= span_is(span_trim(csv_cell(header, i)), "_id");
    for (size_t i = 0; i < columns->count; i++) {
        struct span name = span_trim(csv_cell(header, i));
        if (name.length == 0)
            buffer_add(&columns->unnamed, &i, sizeof i);
        else if (!add_column(columns, i, !has_exact_id && is_id_column(name) ? SPAN("_id") : name,
                             failure))
            return false;
    }
    return buffer_check(&columns->unnamed, failure);
}

/* Writes the cell as a number if that would print back the same. */
static bson_type_t put_exact_number(struct buffer *out, struct span cell)
{
    char again[DOUBLE_TEXT_SIZE];
    int64_t integer;
    double real;
    if (cell.length > sizeof again || !(ascii_is_digit(*cell.data) || *cell.data == '-'))
        return TYPE_MISSING;
    if (parse_integer(&integer, cell))
        return span_equal(cell, (struct span){again, format_integer(again, integer)})
                   ? put_integer(out, integer)
                   : TYPE_MISSING;
    if (!parse_double(&real, cell) || !isfinite(real) ||
        !span_equal(cell, (struct span){again, format_double(again, real)}))
        return TYPE_MISSING;
    put_double(out, real);
    return BSON_TYPE_DOUBLE;
}

/* Gives a missing value for a cell that only starts like an ObjectId, an array or an object. */
static bool parse_cell(struct parser *parser, struct value *value, struct span cell,
                       struct failure *failure)
{
    struct span core = span_trim(cell);
    bool is_id = (span_starts_with(core, "ObjectId(") || span_starts_with(core, "ObjectID(")) &&
                 memchr(core.data, ')', core.length) == span_end(core) - 1;
    *value = MISSING_VALUE;
    if (!is_id && *core.data != '[' && *core.data != '{')
        return true;

    struct value parsed;
    if (!parse_value(parser, &parsed, span_between(core.data, span_end(cell)),
                     is_id ? ANY_DIALECT : JSON_ONLY, failure))
        return !is_id && parser->fault == FAULT_SYNTAX;
    if (parser->at == span_end(core))
        *value = parsed;
    return true;
}

static bool put_cell(struct csv_columns *columns, struct span name, struct span cell,
                     struct failure *failure)
{
    struct value value;
    if (span_is(cell, "ObjectId()"))
        return fail(failure, "an ObjectId needs 24 hex digits, but none came");
    if (!parse_cell(&columns->parser, &value, cell, failure)) {
        failure_locate(failure, "column '%s'", excerpt(name).text);
        return false;
    }
    if (value.type) {
        put_field(&columns->out, name, value);
        return true;
    }
    size_t field = put_name(&columns->out, BSON_TYPE_UTF8, name);
    bson_type_t number = put_exact_number(&columns->out, cell);
    if (number)
        set_type(&columns->out, field, number);
    else
        put_string(&columns->out, cell);
    return true;
}

static bool put_children(struct csv_columns *columns, size_t parent, const struct csv_row *row,
                         struct failure *failure)
{
    struct buffer *out = &columns->out;
    for (size_t number = node_at(columns, parent)->first_child; number != ROOT;) {
        const struct node *node = node_at(columns, number);
        struct span name = names_at(&columns->fields, number)->text;
        size_t before = out->length;
        if (node->first_child != ROOT) {
            size_t start = begin_field(out, BSON_TYPE_DOCUMENT, name);
            if (!put_children(columns, number, row, failure))
                return false;
            end_document(out, start);
            if (out->length - start == EMPTY_DOCUMENT.length)
                out->length = before;
        }
        if (node->column < csv_count(row) && csv_cell(row, node->column).length > 0) {
            if (out->length > before)
                return fail(failure, "'%s' has both a value and fields of its own",
                            excerpt(name).text);
            if (!put_cell(columns, name, csv_cell(row, node->column), failure))
                return false;
        }
        number = node->next_sibling;
    }
    return true;
}

static bool check_shape(const struct csv_columns *columns, const struct csv_row *row,
                        struct failure *failure)
{
    /* Spreadsheets add empty columns on the right. */
    size_t count = csv_count(row);
    while (count > columns->count && csv_cell(row, count - 1).length == 0)
        count--;
    if (count != columns->count)
        return fail(failure, "the row has %zu cell%s, but the header has %zu; %s", count,
                    count == 1 ? "" : "s", columns->count,
                    count < columns->count
                        ? "the file may be cut off, or this is not a row of data"
                        : "quote a cell that holds the separator, and remove any title");

    for (size_t i = 0; i < BUFFER_COUNT(columns->unnamed, size_t); i++) {
        size_t column = BUFFER_ITEMS(columns->unnamed, size_t)[i];
        if (csv_cell(row, column).length > 0)
            return fail(failure, "column %zu has a value, but no name in the header", column + 1);
    }
    return true;
}

bool csv_make_document(struct csv_columns *columns, struct span *document,
                       const struct csv_row *row, struct failure *failure)
{
    struct buffer *out = &columns->out;
    out->length = 0;
    size_t start = begin_sized(out);
    if (!check_shape(columns, row, failure) || !put_children(columns, ROOT, row, failure))
        return false;
    end_document(out, start);
    *document = buffer_span(out);

    /* A level takes at least 7 bytes, so only a document of some size can be past a limit. */
    return buffer_check(out, failure) &&
           (out->length < 7 * MAX_DEPTH || document_validate(*document, failure));
}

void csv_columns_free(struct csv_columns *columns)
{
    names_free(&columns->fields);
    buffer_free(&columns->nodes);
    buffer_free(&columns->unnamed);
    buffer_free(&columns->out);
    parser_free(&columns->parser);
}
