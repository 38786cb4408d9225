#include "graph/rule_clauses.h"

#include "base/nearest.h"
#include "base/utf8.h"
#include "document/builder.h"
#include "document/filter.h"
#include "document/text/parser.h"
#include "document/text/printer.h"
#include "graph/rule_names.h"

enum rule_clause {
    CLAUSE_WHEN,
    CLAUSE_PREFIX,
    CLAUSE_REQUIRED,
    CLAUSE_SAME,
    CLAUSE_WHERE,
    CLAUSE_AS_TEXT,
    CLAUSE_ALLOW,
    CLAUSE_ON_DELETE
};

static const char *const clause_names[] = {"when",    "prefix", "required",  "same", "where",
                                           "as-text", "allow",  "on-delete", NULL};

/* In the order of enum on_delete, after ON_DELETE_UNSET. */
static const char *const action_names[] = {"delete", "null", "remove", "keep", "refuse", NULL};

/* ---- Reading */

size_t rule_column(const char *line, struct span text)
{
    size_t column = 1;
    for (; line < text.data; line++)
        column += (*line & 0xc0) != 0x80;
    return column;
}

static bool is_in_word(char byte)
{
    return !ascii_is_space(byte);
}

static void skip_blanks(struct span *text)
{
    *text = span_after(*text, span_run(*text, ascii_is_space));
}

static bool is_at_end(struct span text)
{
    return text.length == 0 || *text.data == '#';
}

static struct span first_word(struct span text)
{
    return (struct span){text.data, span_run(text, is_in_word)};
}

static size_t find_word(const char *const *choices, struct span word)
{
    for (size_t i = 0; choices[i]; i++) {
        if (span_is(word, choices[i]))
            return i;
    }
    return NO_NAME;
}

/* A filter may follow with no blank. */
static struct span clause_word(struct span text)
{
    struct span word = first_word(text);
    const char *brace = memchr(word.data, '{', word.length);
    return brace && brace > word.data ? span_between(word.data, brace) : word;
}

bool rule_is_clause(struct span word)
{
    return find_word(clause_names, clause_word(word)) != NO_NAME;
}

static bool refuse_word(struct span word, const char *kind, const char *const *choices,
                        struct failure *failure)
{
    struct nearest nearest = {0};
    struct buffer list = {0};
    for (size_t i = 0; choices[i]; i++) {
        buffer_format(&list, "%s%s", i > 0 ? ", " : "", choices[i]);
        nearest_consider(&nearest, word, span_of(choices[i]));
    }
    failure_set(failure, FAILURE_REQUEST, "'%s' is no %s; those are %s", utf8_excerpt(word).text,
                kind, list.data);
    nearest_suggest(&nearest, failure);
    buffer_free(&list);
    return false;
}

static bool set_filter(struct buffer *out, struct value value, struct failure *failure)
{
    if (value.type == BSON_TYPE_OID)
        build_with_field(out, EMPTY_DOCUMENT, SPAN("_id"), value);
    else if (value.type != BSON_TYPE_DOCUMENT)
        return failure_request(failure,
                               "a filter is a document in braces, such as {deleted: null}");
    else if (document_count(value.bytes) > 0)
        buffer_add_span(out, value.bytes);

    struct filter filter = {0};
    bool is_sound = out->length == 0 || filter_add(&filter, buffer_span(out), failure);
    filter_free(&filter);
    if (!is_sound)
        failure->kind = FAILURE_REQUEST;
    return is_sound;
}

static bool set_prefix(struct rule *rule, struct value value, struct failure *failure)
{
    struct span text = value.type == BSON_TYPE_UTF8 ? value_text(value) : SPAN("");
    if (text.length == 0 || span_has(text, '\0'))
        return failure_request(failure, "a prefix is some text in quotes, with no NUL");
    if (text.length > MAX_PREFIX_LENGTH)
        return failure_limit(failure, "the prefix is longer than the limit of 65,535 bytes");
    rule->prefix = xmemdup(text.data, text.length);
    return true;
}

static bool add_allowed(struct buffer *array, struct value value, struct failure *failure)
{
    if (value.type == BSON_TYPE_ARRAY)
        return failure_request(failure, "allow takes one value; repeat it for more");
    size_t count = array->length > 0 ? document_count(buffer_span(array)) : 0;
    if (count == MAX_ALLOWED_VALUES)
        return failure_limit(failure, "a rule allows more values than the limit of 1,000");
    if (array->length > 0)
        array->length--; /* its end is written again */
    else
        build_begin(array);
    build_element(array, count, value);
    build_end_document(array, 0);
    return true;
}

static bool set_value(struct rule *rule, enum rule_clause clause, struct value value,
                      struct failure *failure)
{
    if (clause == CLAUSE_PREFIX)
        return set_prefix(rule, value, failure);
    if (clause == CLAUSE_ALLOW)
        return add_allowed(&rule->allowed, value, failure);
    return set_filter(clause == CLAUSE_WHEN ? &rule->when : &rule->where, value, failure);
}

static bool take_value(struct rule *rule, enum rule_clause clause, struct span *text,
                       struct failure *failure)
{
    struct parser parser = {0};
    struct value value;
    bool ok = parser_read_value(&parser, &value, *text, ANY_DIALECT, failure);
    if (!ok)
        *text = span_between(parser.fault_at, span_end(*text));
    ok = ok && set_value(rule, clause, value, failure);
    if (ok)
        *text = span_between(parser.at, span_end(*text));
    parser_free(&parser);
    return ok;
}

static bool take_action(struct rule *rule, struct span *text, struct failure *failure)
{
    struct span word = first_word(*text);
    size_t action = find_word(action_names, word);
    if (action == NO_NAME)
        return refuse_word(word, "action", action_names, failure);
    rule->on_delete = (enum on_delete)(ON_DELETE_UNSET + 1 + action);
    *text = span_after(*text, word.length);
    return true;
}

static bool take_argument(struct rule *rule, enum rule_clause clause, struct span *text,
                          struct failure *failure)
{
    rule->is_required |= clause == CLAUSE_REQUIRED;
    rule->is_as_text |= clause == CLAUSE_AS_TEXT;
    if (clause == CLAUSE_REQUIRED || clause == CLAUSE_AS_TEXT)
        return true;
    if (is_at_end(*text))
        return failure_request(failure, "%s has nothing after it", clause_names[clause]);
    if (clause == CLAUSE_ON_DELETE)
        return take_action(rule, text, failure);
    if (clause != CLAUSE_SAME)
        return take_value(rule, clause, text, failure);
    struct buffer field = {0};
    bool ok = rule_take_field(&field, text, failure);
    rule->same = field.data;
    return ok;
}

static bool chooses_values(enum rule_clause clause)
{
    return clause == CLAUSE_WHEN || clause == CLAUSE_PREFIX;
}

bool rule_take_clauses(struct rule *rule, bool says_none, const char *line, struct span *text,
                       struct failure *failure)
{
    bool is_given[COUNT_OF(clause_names)] = {false};
    for (skip_blanks(text); !is_at_end(*text); skip_blanks(text)) {
        struct span word = clause_word(*text);
        size_t number = find_word(clause_names, word);
        if (number == NO_NAME)
            return refuse_word(word, "clause", clause_names, failure);
        enum rule_clause clause = (enum rule_clause)number;
        if (is_given[clause] && clause != CLAUSE_ALLOW)
            return failure_request(failure, "%s is given twice", clause_names[clause]);
        if (says_none && !chooses_values(clause))
            return failure_request(failure, "%s needs a target", clause_names[clause]);
        is_given[clause] = true;
        *text = span_after(*text, word.length);
        skip_blanks(text);
        if (clause == CLAUSE_SAME)
            rule->same_column = rule_column(line, *text);
        if (!take_argument(rule, clause, text, failure))
            return false;
    }
    return true;
}

/* ---- Writing */

static void append_clause(struct buffer *out, enum rule_clause clause)
{
    buffer_format(out, " %s", clause_names[clause]);
}

static void append_value(struct buffer *out, enum rule_clause clause, struct value value)
{
    if (value.type == BSON_TYPE_DOCUMENT && value.bytes.length == 0)
        return;
    buffer_format(out, " %s ", clause_names[clause]);
    printer_add_value(out, value, SYNTAX_SHELL);
}

void rule_append_clauses(struct buffer *out, const struct rule *rule)
{
    append_value(out, CLAUSE_WHEN, document_value(buffer_span(&rule->when)));
    if (rule->prefix) {
        struct buffer text = {0};
        build_string(&text, span_of(rule->prefix));
        append_value(out, CLAUSE_PREFIX, (struct value){BSON_TYPE_UTF8, buffer_span(&text)});
        buffer_free(&text);
    }
    if (!rule_has_target(rule))
        return;

    if (rule->is_required)
        append_clause(out, CLAUSE_REQUIRED);
    if (rule->same) {
        buffer_format(out, " %s ", clause_names[CLAUSE_SAME]);
        rule_append_field(out, rule->same);
    }
    append_value(out, CLAUSE_WHERE, document_value(buffer_span(&rule->where)));
    if (rule->is_as_text)
        append_clause(out, CLAUSE_AS_TEXT);
    struct cursor item;
    for (cursor_start(&item,
                      rule->allowed.length > 0 ? buffer_span(&rule->allowed) : EMPTY_DOCUMENT);
         cursor_next(&item);)
        append_value(out, CLAUSE_ALLOW, item.value);
    if (rule->on_delete != ON_DELETE_UNSET)
        buffer_format(out, " %s %s", clause_names[CLAUSE_ON_DELETE],
                      action_names[rule->on_delete - ON_DELETE_UNSET - 1]);
}
