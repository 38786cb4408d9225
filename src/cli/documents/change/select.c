#include "cli/documents/change/select.h"

#include "base/utf8.h"
#include "cli/documents/key_argument.h"
#include "document/text/parser.h"

static bool is_in_number(char byte)
{
    return ascii_is_digit(byte) || byte == '.';
}

static bool is_share(struct span which)
{
    return span_drop_suffix(&which, "%") && which.length > 0 &&
           span_run(which, is_in_number) == which.length;
}

static bool read_share(struct choice *choice, struct span which, struct failure *failure)
{
    char *end;
    choice->kind = CHOICE_SHARE;
    choice->share = strtod(which.data, &end) / 100;
    return (*end == '%' && choice->share > 0 && choice->share <= 1) ||
           failure_request(failure, "a share is above 0%% and at most 100%%");
}

static void set_id(struct choice *choice, struct value id)
{
    struct buffer scratch = {0};
    choice->kind = CHOICE_ID;
    choice->id = fingerprint_of(id, &scratch).key;
    buffer_free(&scratch);
}

/* Braces may also hold Extended JSON for an _id, as in {"$oid": ...}. */
static bool read_braces(struct choice *choice, struct span which, struct buffer *padded,
                        struct failure *failure)
{
    struct parser parser = {0};
    struct filter filter = {0};
    struct value value;
    buffer_add_span(padded, which);
    buffer_add_zeros(padded, PARSER_LOOKAHEAD);
    which.data = padded->data;
    bool ok = parser_read_value(&parser, &value, which, ANY_DIALECT, failure) &&
              (parser.at == span_end(which) ||
               failure_request(failure, "there is more after the filter"));
    if (ok && value.type == BSON_TYPE_DOCUMENT) {
        choice->kind = CHOICE_FILTER;
        buffer_add_span(&choice->filter, value.bytes);
        ok = filter_add(&filter, value.bytes, failure);
    } else if (ok) {
        set_id(choice, value);
    }
    filter_free(&filter);
    parser_free(&parser);
    return ok;
}

static bool read_choice(struct choice *choice, bool allows_shares, struct failure *failure)
{
    const char *equals = strchr(choice->text, '=');
    struct span which = equals ? span_trim(span_of(equals + 1)) : SPAN("");
    if (which.length == 0 || equals == choice->text)
        return failure_request(failure, "write COLLECTION=ID or COLLECTION=FILTER");
    choice->collection = span_trim(span_between(choice->text, equals));
    if (is_share(which))
        return allows_shares ? read_share(choice, which, failure)
                             : failure_request(failure, "this command takes no share");

    struct buffer room = {0};
    struct value id;
    bool ok;
    if (*which.data == '{') {
        ok = read_braces(choice, which, &room, failure);
    } else {
        ok = key_argument_parse(&id, &room, which, failure);
        if (ok)
            set_id(choice, id);
    }
    buffer_free(&room);
    return ok;
}

choice_array select_options(const struct call *call, bool allows_shares, bool is_required)
{
    choice_array choices = {0};
    int option = command_find_option(call->command, "select");
    for (size_t i = 0; i < call->given_count; i++) {
        if (call->given[i].option != option)
            continue;
        struct failure failure;
        array_push(&choices, (struct choice){.text = call->given[i].value});
        if (!read_choice(array_last(&choices), allows_shares, &failure))
            die("--select '%s': %s", utf8_excerpt(span_of(call->given[i].value)).text,
                failure.message);
    }
    if (is_required && choices.count == 0)
        die("say which documents with --select COLLECTION=ID or --select COLLECTION=FILTER");
    return choices;
}
