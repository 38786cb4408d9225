#include "cli/ids/id_input.h"

#include "base/utf8.h"
#include "io/foreign.h"

#define MAX_LINE ((size_t)1 << 20)

struct id_reader {
    const struct call *call;
    enum form form;
    id_handler *handle;
    other_line_handler *handle_other; /* may be NULL */
    enum exit_status status;

    struct input input;
    unsigned long long lines; /* that are done */
    size_t searched;          /* how much of the window is known to have no newline */
    bool past_header;
    bool in_long_line;
    bool after_cr; /* so an LF belongs to the same ending */
};

static void reject(struct id_reader *reader, const char *unit, unsigned long long number,
                   const char *cause)
{
    complain("%s %llu: %s", unit, number, cause);
    reader->status = EXIT_NO;
}

static void read_arguments(struct id_reader *reader)
{
    for (size_t i = 0; i < reader->call->argument_count; i++) {
        objectid_t id;
        struct failure failure;
        if (parse_form(&id, span_of(reader->call->arguments[i]), reader->form, &failure))
            reader->handle(reader->call, &id, 1);
        else
            reject(reader, "argument", i + 1, failure_text(&failure).text);
    }
}

static bool is_name_character(char c)
{
    return ascii_is_alnum(c) || (c && strchr("_.$- ", c));
}

/* Only a name that speaks of an id counts, such as _id or userId: "undefined" is a bad id. */
static bool is_column_name(struct span text)
{
    static const char *const nouns[] = {"id", "ids", "oid", "objectid", "uuid"};
    text = span_unquote(span_trim(text));
    if (span_run(text, is_name_character) != text.length)
        return false;
    for (size_t at = 0; at < text.length; at++) {
        char before = at ? text.data[at - 1] : ' ';
        bool starts_word = !ascii_is_alnum(before) ||
                           (before >= 'a' && text.data[at] >= 'A' && text.data[at] <= 'Z');
        for (size_t i = 0; starts_word && i < COUNT_OF(nouns); i++) {
            if (span_is_any_case(span_after(text, at), nouns[i]))
                return true;
        }
    }
    return false;
}

static void read_line(struct id_reader *reader, struct span line)
{
    reader->lines++;
    span_drop_prefix(&line, UTF8_BOM); /* also in mid-stream, where files were joined */
    if (span_trim(line).length == 0)
        return;

    objectid_t id;
    struct failure failure;
    if (parse_form(&id, line, reader->form, &failure))
        reader->handle(reader->call, &id, 1);
    else if ((reader->past_header || !is_column_name(line)) &&
             !(reader->handle_other && reader->handle_other(reader->call, line, &failure)))
        reject(reader, "line", reader->lines, failure_text(&failure).text);
    reader->past_header = true;
}

/* The fast path: lines of 24 digits, all with the same ending. Returns false if none is next. */
static bool read_plain_lines(struct id_reader *reader)
{
    struct span window = reader->input.window;
    if (window.length <= OBJECTID_HEX_LENGTH || !ascii_is_hex(window.data[0]))
        return false;
    char ending = window.data[OBJECTID_HEX_LENGTH] == '\r' ? '\r' : '\n';
    size_t stride = OBJECTID_HEX_LENGTH + (ending == '\r' ? 2 : 1);

    /* A first look at one line keeps a file of near misses from being measured over and over. */
    objectid_t ids[ID_BATCH];
    if (objectid_parse_many(ids, 1, window.data, stride) == 0)
        return false;
    size_t limit = window.length / stride < ID_BATCH ? window.length / stride : ID_BATCH;
    size_t count = 0;
    while (count < limit && window.data[count * stride + OBJECTID_HEX_LENGTH] == ending &&
           window.data[count * stride + stride - 1] == '\n')
        count++;
    count = objectid_parse_many(ids, count, window.data, stride);
    if (count == 0)
        return false;

    reader->handle(reader->call, ids, count);
    input_consume(&reader->input, count * stride);
    reader->lines += count;
    reader->searched = 0;
    reader->past_header = true;
    return true;
}

/* The next CR or LF, or NULL. */
static const char *find_line_end(struct span text)
{
    const char *at = text.data;
    while ((at += strcspn(at, "\r\n")) < span_end(text) && *at == '\0')
        at++;
    return at < span_end(text) ? at : NULL;
}

/* Deals with the next line, or with what there is of one that is too long. Returns false if more
 * input is needed. */
static bool read_any_line(struct id_reader *reader)
{
    struct span window = reader->input.window;
    if (reader->after_cr && window.length > 0) {
        input_consume(&reader->input, *window.data == '\n');
        reader->after_cr = false;
        return true;
    }
    const char *newline = find_line_end(span_after(window, reader->searched));
    struct span line = newline ? span_between(window.data, newline) : window;
    bool complete = newline || (reader->input.ended && line.length > 0);

    if (!reader->in_long_line && line.length > MAX_LINE) {
        reader->in_long_line = reader->past_header = true;
        reject(reader, "line", ++reader->lines,
               span_has(line, '\0')
                   ? NUL_ADVICE
                   : "it is too long, at over 1 MiB; 'oid scan' has no such limit");
    }
    if (!reader->in_long_line && !complete) {
        reader->searched = line.length;
        return false;
    }
    if (!reader->in_long_line)
        read_line(reader, line);
    input_consume(&reader->input, line.length + (newline != NULL));
    reader->after_cr |= newline && *newline == '\r';
    reader->in_long_line &= !complete;
    reader->searched = 0;
    return complete;
}

static void read_lines(struct id_reader *reader)
{
    bool is_hex = form_has_hex(reader->form);
    for (;;) {
        bool at_line_start = !reader->in_long_line && !reader->after_cr;
        if (is_hex && at_line_start && read_plain_lines(reader))
            continue;
        if (!read_any_line(reader))
            return;
    }
}

static void read_raw(struct id_reader *reader)
{
    struct input *input = &reader->input;
    while (input->window.length >= OBJECTID_SIZE) {
        objectid_t ids[ID_BATCH];
        size_t count = input->window.length / OBJECTID_SIZE;
        count = count < ID_BATCH ? count : ID_BATCH;
        memcpy(ids, input->window.data, count * OBJECTID_SIZE);
        reader->handle(reader->call, ids, count);
        input_consume(input, count * OBJECTID_SIZE);
    }
    if (input->ended && input->window.length > 0)
        reject(reader, "byte", input->offset, "the input ends within an id; each needs 12 bytes");
}

/* One message with the cause is of more use than one for each line of noise. */
static bool check_is_text(const struct input *input, struct failure *failure)
{
    const char *foreign = span_starts_with(input->window, GZIP_MAGIC)
                              ? "this is compressed with gzip; unpack it first"
                              : foreign_describe_opaque(input->window);
    if (!foreign)
        return true;
    failure_set(failure, FAILURE_INPUT, "%s", foreign);
    return failure_locate(failure, input_place(input));
}

enum step flush_and_read(struct input *input, struct failure *failure)
{
    if (!input_is_ready(input, 0))
        output_flush();
    return input_more(input, failure);
}

static bool read_stdin(struct id_reader *reader, struct failure *failure)
{
    if (!input_open(&reader->input, "-", KEEP_GZIP, failure))
        return false;
    enum step step;
    do {
        step = flush_and_read(&reader->input, failure);
        if (step == STEP_OK && reader->input.offset == 0 && reader->form != FORM_RAW &&
            !check_is_text(&reader->input, failure))
            step = STEP_FAILED;
        if (step != STEP_FAILED)
            (reader->form == FORM_RAW ? read_raw : read_lines)(reader);
    } while (step == STEP_OK);
    input_close(&reader->input);
    return step == STEP_END;
}

enum exit_status for_each_id(const struct call *call, enum form form, id_handler *handle)
{
    if (form == FORM_RAW && call->argument_count > 0)
        die("raw ids cannot be arguments; give them on stdin");

    struct id_reader reader = {.call = call, .form = form, .handle = handle};
    struct failure failure;
    if (call->argument_count > 0)
        read_arguments(&reader);
    else if (!read_stdin(&reader, &failure))
        return report_failure(&failure);
    return reader.status;
}

enum exit_status for_each_id_or_other(const struct call *call, id_handler *handle,
                                      other_line_handler *handle_other)
{
    struct id_reader reader = {
        .call = call, .form = FORM_HEX, .handle = handle, .handle_other = handle_other};
    struct failure failure;
    return read_stdin(&reader, &failure) ? reader.status : report_failure(&failure);
}
