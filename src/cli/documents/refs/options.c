#include "cli/documents/refs/options.h"

#include "base/utf8.h"
#include "io/input.h"

/* The longest path is PATH_BYTES_LIMIT, and each of its bytes may be written as four. */
#define LONGEST_LINE ((size_t)32 << 20)

/* Gives the next line with its end, which the caller then consumes. */
static enum step peek_line(struct input *input, struct span *line, struct failure *failure)
{
    for (size_t seen = 0;;) {
        *line = input->window;
        const char *end =
            seen < line->length ? memchr(line->data + seen, '\n', line->length - seen) : NULL;
        if (end)
            *line = span_between(line->data, end + 1);
        if (span_has(span_after(*line, seen), '\0')) {
            failure_set(failure, FAILURE_INPUT, NUL_ADVICE);
            return STEP_FAILED;
        }
        if (end || input->ended)
            return line->length > 0 ? STEP_OK : STEP_END;
        if (line->length > LONGEST_LINE) {
            failure_set(failure, FAILURE_LIMIT, "the line is longer than the limit of 32 MiB");
            return STEP_FAILED;
        }
        seen = line->length;
        if (input_more(input, failure) == STEP_FAILED)
            return STEP_FAILED;
    }
}

/* If lines could end in CR alone, the first comment would hide every rule. */
static bool declare_line(struct graph_options *options, const struct catalog *catalog,
                         struct span line, struct place place, struct failure *failure)
{
    struct span text = span_trim(line);
    if (span_has(text, '\r'))
        return failure_input(failure, "a line must end in LF or CR LF, not in CR alone");
    return text.length == 0 || *text.data == '#' ||
           rules_add_line(&options->rules, catalog, line, place, failure);
}

static bool declare_lines(struct graph_options *options, const struct catalog *catalog,
                          struct input *input, struct failure *failure)
{
    if (!input_skip_bom(input, failure))
        return false;
    for (struct place place = {input->name, PLACE_LINE, 1};; place.position++) {
        struct span line;
        enum step step = peek_line(input, &line, failure);
        if (step == STEP_END)
            return true;
        if (step == STEP_FAILED || !declare_line(options, catalog, line, place, failure))
            return failure_locate(failure, place);
        input_consume(input, line.length);
    }
}

static bool declare_file(struct graph_options *options, const struct catalog *catalog,
                         const char *path, struct failure *failure)
{
    for (size_t i = 0; strcmp(path, "-") == 0 && i < catalog_source_count(catalog); i++) {
        if (strcmp(catalog_source(catalog, i)->location, "-") == 0)
            return failure_request(failure, "stdin cannot be both a source and the file of --refs");
    }
    struct input input;
    if (!input_open(&input, path, UNPACK_GZIP, failure))
        return false;
    bool is_read = declare_lines(options, catalog, &input, failure);
    input_close(&input);
    return is_read;
}

static bool is_called(const struct call *call, const struct given_option *given, const char *name)
{
    return strcmp(call->command->options[given->option].name, name) == 0;
}

bool refs_options_from_call(struct graph_options *options, const struct call *call,
                            const struct catalog *catalog, struct failure *failure)
{
    for (size_t i = 0; i < call->given_count; i++) {
        if (is_called(call, &call->given[i], "refs") &&
            !declare_file(options, catalog, call->given[i].value, failure))
            return false;
    }
    for (size_t i = 0; i < call->given_count; i++) {
        if (!is_called(call, &call->given[i], "ref"))
            continue;
        struct span text = span_of(call->given[i].value);
        if (!rules_require(&options->rules, catalog, text, failure)) {
            if (failure->column > 0)
                failure_within(failure, "--ref '%s', column %llu", utf8_excerpt(text).text,
                               (unsigned long long)failure->column);
            return false;
        }
    }
    return true;
}
