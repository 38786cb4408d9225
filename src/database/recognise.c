/* Tells a file's format from its first bytes. */
#include "base/utf8.h"
#include "database/reader.h"
#include "io/foreign.h"

/* It is shorter than BSON's length, and its writer may be waiting for our answer. */
#define SHORTEST_LINE "{}\n"

/* ASCII text in UTF-16 has a NUL in every other byte. BSON's type and first name break that. */
static bool is_utf16(struct span head)
{
    const char *b = head.data;
    return head.length >= 8 && ((b[2] && !b[3] && b[4] && !b[5] && b[6] && !b[7]) ||
                                (!b[2] && b[3] && !b[4] && b[5] && !b[6] && b[7]));
}

static const struct format *recognise_text(struct input *input, struct failure *failure)
{
    if (!input_skip_bom(input, failure))
        return NULL;
    /* Leading blanks stay in the window, for the reader to count lines in. */
    size_t blanks = 0;
    for (;;) {
        blanks += span_run(span_after(input->window, blanks), ascii_is_space);
        if (blanks + 2 <= input->window.length || input->ended || blanks > MAX_DOCUMENT_SIZE)
            break;
        if (input_more(input, failure) == STEP_FAILED)
            return NULL;
    }
    struct span head = span_after(input->window, blanks);
    bool is_text = head.length == 0 || *head.data == '{' || *head.data == '[' ||
                   span_starts_with(head, "//") || span_starts_with(head, "/*");
    return is_text ? &text_format : &csv_format;
}

/* BSON starts with a length. Within the limit, its last byte is 0 or 1, which text never has. */
static bool starts_with_length(struct span head)
{
    return head.length >= LENGTH_SIZE && (uint8_t)head.data[LENGTH_SIZE - 1] <= 1;
}

/* Gives STEP_OK if a whole, sound document is next. Nothing less tells BSON from a format whose
 * magic its first length happens to spell. */
static enum step peek_document(struct input *input, struct failure *failure)
{
    enum step step = input_need(input, strlen(SHORTEST_LINE), failure);
    if (step == STEP_OK && span_is(input->window, SHORTEST_LINE) && !input_is_ready(input, 100))
        return STEP_END;
    if (step != STEP_OK || (step = input_need(input, LENGTH_SIZE, failure)) != STEP_OK)
        return step;
    size_t size = value_load32(input->window.data);
    if (size > MAX_STORED_SIZE)
        return STEP_END;
    if ((step = input_need(input, EMPTY_DOCUMENT.length, failure)) != STEP_OK)
        return step;
    uint8_t type = (uint8_t)input->window.data[LENGTH_SIZE];
    if (size > EMPTY_DOCUMENT.length && (type == BSON_TYPE_EOD || !value_type_alias(type)))
        return STEP_END;
    if ((step = input_need(input, size, failure)) != STEP_OK)
        return step;

    bool has_bad_text;
    struct failure ignored;
    return document_check((struct span){input->window.data, size}, &has_bad_text, &ignored)
               ? STEP_OK
               : STEP_END;
}

/* A terminal, as of `docker exec -t`, mixes mongodump's log into its output. */
static bool has_later_archive(struct span head)
{
    const size_t field_at = strlen(ARCHIVE_MAGIC) + LENGTH_SIZE;
    for (size_t at = 1; at + field_at < head.length; at++) {
        if (span_starts_with(span_after(head, at), ARCHIVE_MAGIC) &&
            span_starts_with(span_after(head, at + field_at), "\20concurrent_collections"))
            return true;
    }
    return false;
}

static const char *find_obstacle(struct span head)
{
    const char *foreign = foreign_describe(head);
    if (foreign || span_starts_with(head, ARCHIVE_MAGIC))
        return foreign;
    if (head.length > 0 && head.length < strlen(ARCHIVE_MAGIC) &&
        memcmp(head.data, ARCHIVE_MAGIC, head.length) == 0)
        return "the archive is cut off";
    if (has_later_archive(head))
        return "there is text before the archive, as when mongodump's log is mixed into it; dump "
               "again without a terminal (no -t for docker or ssh) and without 2>&1";
    return is_utf16(head) ? "byte 0: there is " NUL_ADVICE : NULL;
}

enum step recognise_bson(struct input *input, struct failure *failure)
{
    enum step step = peek_document(input, failure);
    if (step == STEP_END && !input_unpack(input, failure))
        return STEP_FAILED;
    if (step == STEP_END)
        step = peek_document(input, failure);
    if (step != STEP_END)
        return step;

    /* Text is not waited for, since its writer may be waiting for our answer. */
    if (span_has(input->window, '\0') &&
        input_need(input, FOREIGN_HEAD_SIZE, failure) == STEP_FAILED)
        return STEP_FAILED;
    const char *obstacle = find_obstacle(input->window);
    if (!obstacle)
        return STEP_END;
    failure_set(failure, FAILURE_INPUT, "%s: %s", input->name, obstacle);
    return STEP_FAILED;
}

static bool is_named_as(const char *path, const char *extension)
{
    struct span name = span_of(path);
    span_drop_suffix(&name, ".gz");
    return span_ends_with(name, extension);
}

/* The BSON reader has the best words for what is wrong with such a file. */
static bool is_damaged_bson(const struct input *input)
{
    struct span head = input->window;
    if (head.length < LENGTH_SIZE)
        return span_has(head, '\0') || (head.length > 0 && is_named_as(input->name, ".bson"));
    return starts_with_length(head) ||
           (head.length > 8 && memcmp(head.data + 5, "_id", sizeof "_id") == 0);
}

const struct format *recognise(struct input *input, struct failure *failure)
{
    enum step step = recognise_bson(input, failure);
    if (step == STEP_FAILED)
        return NULL;
    if (span_starts_with(input->window, ARCHIVE_MAGIC))
        return &archive_format;
    if (input->window.length == 0 && is_named_as(input->name, ".archive")) {
        failure_set(
            failure, FAILURE_INPUT,
            "%s: the file is empty, which an archive never is; the dump failed or was cut off",
            input->name);
        return NULL;
    }
    return step == STEP_OK || is_damaged_bson(input) ? &bson_format
                                                     : recognise_text(input, failure);
}
