#include "database/exports/csv_columns.h"

#include "base/utf8.h"
#include "document/builder.h"
#include "document/text/number.h"
#include "document/validate.h"

#include <math.h>

#define ROOT 0
#define NO_COLUMN SIZE_MAX
#define MAX_FIELDS (4 * CSV_MAX_COLUMNS)

/* How a cell is read. Within Extended JSON, the column's name says. */
enum cell_kind {
    CELL_GUESSED,
    CELL_TEXT,
    CELL_ID,            /* text, without the blanks around it */
    CELL_TEXT_OR_EMPTY, /* an empty one is "" if the rest of its wrapper is there */
    CELL_WHOLE,         /* as guessed, but pandas may have added .0 to an integer */
    CELL_TRUE
};

/* No node has the root as a child or sibling, so ROOT also ends a list. */
struct csv_list {
    size_t first;
    size_t last;
    size_t count;
};

/* A row may fill a node's own column, or its fields, or its elements. */
struct csv_node {
    size_t column;
    struct csv_list fields;
    struct csv_list elements; /* from 0, with no gap */
    size_t next_sibling;
    enum cell_kind kind;
    bool may_be_wrapper;
};

static struct csv_node *node_at(const struct csv_columns *columns, size_t number)
{
    return &columns->nodes.items[number];
}

bool csv_is_id_column(struct span cell)
{
    return span_is_any_case(span_trim(cell), "_id");
}

static struct span name_of(const struct csv_columns *columns, size_t number)
{
    return names_at(&columns->fields, number)->text;
}

static enum cell_kind kind_of(struct span parent, struct span name)
{
    if (span_is(parent, "$binary") || span_is(parent, "$regularExpression"))
        return CELL_TEXT_OR_EMPTY;
    if (span_is(parent, "$timestamp") || span_is(name, "$date") || span_is(name, "$minKey") ||
        span_is(name, "$maxKey"))
        return CELL_WHOLE;
    if (span_is(name, "$oid") || span_is(name, "$uuid"))
        return CELL_ID;
    if (span_is(name, "$undefined"))
        return CELL_TRUE;
    if (span_is(name, "$timestamp") || span_is(name, "$regularExpression") ||
        span_is(name, "$dbPointer"))
        return CELL_GUESSED;
    bool is_text = parser_is_wrapper_name(name) || span_is(name, "$type") || span_is(name, "$ref");
    return is_text ? CELL_TEXT : CELL_GUESSED;
}

/* An element is named by a NUL, which no field can have, and its index. */
static bool is_element_name(struct span name)
{
    return name.length > 0 && *name.data == '\0';
}

/* These three return NO_NAME after a failure. */
static size_t find_or_add_node(struct csv_columns *columns, size_t parent, struct span name,
                               struct failure *failure)
{
    if (names_count(&columns->fields) > MAX_FIELDS) {
        failure_set(failure, FAILURE_LIMIT, "the header has more fields than the limit of %d",
                    MAX_FIELDS);
        return NO_NAME;
    }
    size_t number = names_add(&columns->fields, parent, name);
    if (number < columns->nodes.count)
        return number;
    array_push(&columns->nodes, (struct csv_node){.column = NO_COLUMN});
    if (number == ROOT)
        return ROOT;

    struct csv_node *above = node_at(columns, parent);
    struct csv_list *list = is_element_name(name) ? &above->elements : &above->fields;
    *(list->count++ ? &node_at(columns, list->last)->next_sibling : &list->first) = number;
    list->last = number;
    if (parent != ROOT) {
        above->may_be_wrapper |= parser_is_wrapper_name(name);
        node_at(columns, number)->kind = kind_of(name_of(columns, parent), name);
    }
    return number;
}

/* Adds the elements before it too, so that they are in order whatever the columns' order. */
static size_t find_or_add_element(struct csv_columns *columns, size_t parent, size_t index,
                                  struct failure *failure)
{
    size_t count = node_at(columns, parent)->elements.count;
    for (size_t i = index < count ? index : count;; i++) {
        char name[1 + DOUBLE_TEXT_SIZE] = "";
        size_t length = 1 + number_format_integer(name + 1, (int64_t)i);
        size_t number = find_or_add_node(columns, parent, (struct span){name, length}, failure);
        if (number == NO_NAME || i == index)
            return number;
    }
}

/* Takes a name with any indexes after it, as in "cells[0][1]". */
static size_t find_or_add_part(struct csv_columns *columns, size_t parent, struct span part,
                               int *depth, struct failure *failure)
{
    if (++*depth > MAX_DEPTH) {
        failure_set(failure, FAILURE_LIMIT, TOO_DEEP);
        return NO_NAME;
    }
    struct span base = part;
    if (!columns->has_arrays || !span_drop_suffix(&base, "]"))
        return find_or_add_node(columns, parent, part, failure);
    while (base.length > 0 && ascii_is_digit(base.data[base.length - 1]))
        base.length--;
    int64_t index;
    if (!number_parse_integer(&index, span_between(span_end(base), span_end(part) - 1)) ||
        !span_drop_suffix(&base, "[") || base.length == 0)
        return find_or_add_node(columns, parent, part, failure);

    size_t array = find_or_add_part(columns, parent, base, depth, failure);
    return array == NO_NAME ? NO_NAME : find_or_add_element(columns, array, (size_t)index, failure);
}

static bool add_column(struct csv_columns *columns, size_t column, struct span name,
                       struct failure *failure)
{
    objectid_t id;
    if (objectid_extract(&id, name.data, name.length) == OBJECTID_OK && !span_has(name, '.'))
        return failure_input(
            failure, "'%s' is a value, but the first row must name the columns, such as _id",
            utf8_excerpt(name).text);

    /* A dot with nothing on one side, as in "No.", is just a dot. */
    bool nests = *name.data != '.' && !span_ends_with(name, ".") && !strstr(name.data, "..");
    size_t node = ROOT;
    int depth = 0;
    for (struct span rest = name;;) {
        const char *dot = nests ? memchr(rest.data, '.', rest.length) : NULL;
        node = find_or_add_part(columns, node, dot ? span_between(rest.data, dot) : rest, &depth,
                                failure);
        if (node == NO_NAME)
            return false;
        if (!dot)
            break;
        rest = span_between(dot + 1, span_end(rest));
    }
    if (node_at(columns, node)->column != NO_COLUMN)
        return failure_input(failure, "the column '%s' occurs twice", utf8_excerpt(name).text);
    node_at(columns, node)->column = column;
    return true;
}

bool csv_set_header(struct csv_columns *columns, const struct csv_row *header,
                    struct failure *failure)
{
    columns->count = csv_count(header);
    if (find_or_add_node(columns, NO_NAME, SPAN(""), failure) != ROOT)
        return false;

    bool has_exact_id = false;
    for (size_t i = 0; i < columns->count; i++) {
        has_exact_id |= span_is(span_trim(csv_cell(header, i)), "_id");
        columns->has_arrays |= strstr(csv_cell(header, i).data, "[0]") != NULL;
    }
    for (size_t i = 0; i < columns->count; i++) {
        struct span name = span_trim(csv_cell(header, i));
        if (name.length == 0)
            array_push(&columns->unnamed, i);
        else if (!add_column(columns, i,
                             !has_exact_id && csv_is_id_column(name) ? SPAN("_id") : name, failure))
            return false;
    }
    return true;
}

/* Writes the cell as a number if that would print back the same. */
static bson_type_t put_exact_number(struct buffer *out, struct span cell)
{
    char again[DOUBLE_TEXT_SIZE];
    int64_t integer;
    double real;
    if (cell.length > sizeof again || !(ascii_is_digit(*cell.data) || *cell.data == '-'))
        return TYPE_MISSING;
    if (number_parse_integer(&integer, cell))
        return span_equal(cell, (struct span){again, number_format_integer(again, integer)})
                   ? build_integer(out, integer)
                   : TYPE_MISSING;
    if (!number_parse_double(&real, cell) || !isfinite(real) ||
        !span_equal(cell, (struct span){again, number_format_double(again, real)}))
        return TYPE_MISSING;
    build_double(out, real);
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

    /* The parser would make a new id of empty parentheses. */
    if (is_id &&
        span_trim(span_between(strchr(core.data, '(') + 1, span_end(core) - 1)).length == 0)
        return failure_input(failure, "an ObjectId needs 24 hex digits, but none came");

    /* pandas writes a list or a dict as Python prints it. Ids show that it is not prose. */
    struct span text = span_between(core.data, span_end(cell));
    struct value parsed;
    bool is_value =
        parser_read_value(parser, &parsed, text, is_id ? ANY_DIALECT : JSON_ONLY, failure);
    if (!is_value && (is_id || parser->fault != FAULT_SYNTAX))
        return false;
    if (!is_value && (strstr(text.data, "ObjectId('") || strstr(text.data, "{'$oid': '")))
        is_value = parser_read_value(parser, &parsed, text, ANY_DIALECT, failure);
    if (is_value && parser->at == span_end(core))
        *value = parsed;
    return true;
}

/* For a message, in which an element goes by its array's name. */
static struct span field_name_of(const struct csv_columns *columns, size_t number)
{
    while (is_element_name(name_of(columns, number)))
        number = names_at(&columns->fields, number)->scope;
    return name_of(columns, number);
}

static bool fail_in_column(const struct csv_columns *columns, size_t number,
                           struct failure *failure)
{
    failure_within(failure, "column '%s'", utf8_excerpt(field_name_of(columns, number)).text);
    return false;
}

/* What turning one row into a document takes. */
struct csv_builder {
    const struct csv_columns *columns;
    const struct csv_row *row;
    struct parser *parser;
    struct buffer *out;
};

/* Each of the following appends a value and sets `*type`, or appends nothing and leaves it. */
static bool put_cell(const struct csv_builder *builder, bson_type_t *type, enum cell_kind kind,
                     struct span cell, struct failure *failure)
{
    struct buffer *out = builder->out;
    if (kind == CELL_TRUE && span_is_any_case(cell, "true")) {
        buffer_add_byte(out, true);
        *type = BSON_TYPE_BOOL;
        return true;
    }
    if (kind == CELL_GUESSED || kind == CELL_WHOLE) {
        struct value value;
        if (!parse_cell(builder->parser, &value, cell, failure))
            return false;
        struct span number = cell;
        if (kind == CELL_WHOLE)
            span_drop_suffix(&number, ".0");
        if (value.type)
            buffer_add_span(out, value.bytes);
        *type = value.type ? value.type : put_exact_number(out, number);
    }
    if (!*type) {
        build_string(out, kind == CELL_ID ? span_trim(cell) : cell);
        *type = BSON_TYPE_UTF8;
    }
    return true;
}

static struct span cell_of(const struct csv_node *node, const struct csv_row *row)
{
    return node->column < csv_count(row) ? csv_cell(row, node->column) : SPAN("");
}

static bool put_node(const struct csv_builder *builder, bson_type_t *type, size_t number,
                     struct failure *failure);

static bool put_fields(const struct csv_builder *builder, bson_type_t *type,
                       const struct csv_node *parent, struct failure *failure)
{
    struct buffer *out = builder->out;
    size_t start = build_begin(out);
    for (size_t at = parent->fields.first; at != ROOT;
         at = node_at(builder->columns, at)->next_sibling) {
        size_t field = build_name(out, TYPE_MISSING, name_of(builder->columns, at));
        bson_type_t field_type = TYPE_MISSING;
        if (!put_node(builder, &field_type, at, failure))
            return false;
        if (field_type) {
            build_set_type(out, field, field_type);
            *type = BSON_TYPE_DOCUMENT;
        } else if (node_at(builder->columns, at)->kind == CELL_TEXT_OR_EMPTY) {
            build_string(out, SPAN(""));
            build_set_type(out, field, BSON_TYPE_UTF8);
        } else {
            out->length = field;
        }
    }
    build_end_document(out, start);
    if (!*type)
        out->length = start;
    return true;
}

/* An empty cell before a filled one is a null, so that the later ones keep their places. */
static bool put_elements(const struct csv_builder *builder, bson_type_t *type,
                         const struct csv_node *parent, struct failure *failure)
{
    struct buffer *out = builder->out;
    size_t start = build_begin(out);
    size_t filled_end = start;
    size_t index = 0;
    for (size_t at = parent->elements.first; at != ROOT;
         at = node_at(builder->columns, at)->next_sibling) {
        size_t field = build_index(out, BSON_TYPE_NULL, index++);
        bson_type_t element_type = TYPE_MISSING;
        if (!put_node(builder, &element_type, at, failure))
            return false;
        if (element_type) {
            build_set_type(out, field, element_type);
            filled_end = out->length;
            *type = BSON_TYPE_ARRAY;
        }
    }
    out->length = filled_end;
    if (*type)
        build_end_document(out, start);
    return true;
}

/* Replaces the object at `start`, such as {"$oid": "..."}, by the value that it stands for. */
static bool unwrap_fields(const struct csv_builder *builder, bson_type_t *type, size_t start,
                          struct failure *failure)
{
    struct value value;
    if (!parser_read_wrapper(builder->parser, &value, buffer_since(builder->out, start), failure))
        return false;
    builder->out->length = start;
    buffer_add_span(builder->out, value.bytes);
    *type = value.type;
    return true;
}

static bool put_node(const struct csv_builder *builder, bson_type_t *type, size_t number,
                     struct failure *failure)
{
    const struct csv_node *node = node_at(builder->columns, number);
    size_t start = builder->out->length;
    if (node->fields.count > 0 && !put_fields(builder, type, node, failure))
        return false;
    if (*type && node->may_be_wrapper && !unwrap_fields(builder, type, start, failure))
        return fail_in_column(builder->columns, number, failure);

    bson_type_t array = TYPE_MISSING;
    if (node->elements.count > 0 && !put_elements(builder, &array, node, failure))
        return false;
    struct span cell = cell_of(node, builder->row);
    if ((*type != TYPE_MISSING) + (array != TYPE_MISSING) + (cell.length > 0) > 1) {
        return failure_input(failure, "'%s' has both %s and %s of its own",
                             utf8_excerpt(field_name_of(builder->columns, number)).text,
                             cell.length ? "a value" : "elements", *type ? "fields" : "elements");
    }
    if (array)
        *type = array;
    if (cell.length > 0 && !put_cell(builder, type, node->kind, cell, failure))
        return fail_in_column(builder->columns, number, failure);
    return true;
}

bool csv_has_row_number(const struct csv_columns *columns, const struct csv_row *row)
{
    struct span first = csv_cell(row, 0);
    return columns->unnamed.count > 0 && columns->unnamed.items[0] == 0 && first.length > 0 &&
           first.length < OBJECTID_HEX_LENGTH && span_run(first, ascii_is_digit) == first.length;
}

static bool check_shape(const struct csv_columns *columns, const struct csv_row *row,
                        struct failure *failure)
{
    /* Spreadsheets add empty columns on the right. */
    size_t count = csv_count(row);
    while (count > columns->count && csv_cell(row, count - 1).length == 0)
        count--;
    if (count != columns->count)
        return failure_input(failure, "the row has %zu cell%s, but the header has %zu; %s", count,
                             count == 1 ? "" : "s", columns->count,
                             count < columns->count
                                 ? "the file may be cut off, or this is not a row of data"
                                 : "quote a cell that holds the separator, and remove any title");

    for (size_t i = csv_has_row_number(columns, row) ? 1 : 0; i < columns->unnamed.count; i++) {
        size_t column = columns->unnamed.items[i];
        if (csv_cell(row, column).length > 0)
            return failure_input(failure, "column %zu has a value, but no name in the header",
                                 column + 1);
    }
    return true;
}

bool csv_append_document(const struct csv_columns *columns, struct buffer *out,
                         const struct csv_row *row, struct parser *parser, struct failure *failure)
{
    const struct csv_builder builder = {columns, row, parser, out};
    size_t start = out->length;
    bson_type_t type = BSON_TYPE_DOCUMENT; /* even if it has no field */
    if (!check_shape(columns, row, failure) ||
        !put_fields(&builder, &type, node_at(columns, ROOT), failure))
        return false;

    /* A level takes at least 7 bytes, so only a document of some size can be past a limit. */
    struct span document = buffer_since(out, start);
    return document.length < 7 * MAX_DEPTH || document_validate(document, failure);
}

void csv_columns_free(struct csv_columns *columns)
{
    names_free(&columns->fields);
    array_free(&columns->nodes);
    array_free(&columns->unnamed);
}
