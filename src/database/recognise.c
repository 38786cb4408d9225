#include "database/recognise.h"

#include "base/utf8.h"
#include "document/validate.h"
#include "document/value.h"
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
    return document_check((struct span){input->window.data, size}, &has_bad_text, failure)
               ? STEP_OK
               : STEP_END;
}

/* A terminal, as of `docker exec -t`, mixes mongodump's log into its output. The length of an
 * archive's header ends in a NUL, so no sound text is taken for one. */
static bool has_later_archive(struct span head)
{
    const size_t field_at = strlen(ARCHIVE_MAGIC) + LENGTH_SIZE;
    for (size_t at = 1; at + field_at < head.length; at++) {
        if (span_starts_with(span_after(head, at), ARCHIVE_MAGIC) &&
            head.data[at + field_at - 1] == '\0' &&
            span_starts_with(span_after(head, at + field_at), "\20concurrent_collections"))
            return true;
    }
    return false;
}

/* Fails if the start shows what keeps us from reading the file. */
static bool check_head(const struct input *input, struct failure *failure)
{
    struct span head = input->window;
    struct foreign foreign = foreign_recognise(head);
    if (foreign.description) {
        failure_set(failure, FAILURE_INPUT, "%s", foreign.description);
        return failure_suggest(failure, foreign.cure);
    }
    if (span_starts_with(head, ARCHIVE_MAGIC))
        return true;
    if (head.length > 0 && head.length < strlen(ARCHIVE_MAGIC) &&
        memcmp(head.data, ARCHIVE_MAGIC, head.length) == 0)
        return failure_input(failure, "the archive is cut off");
    if (has_later_archive(head))
        return failure_input(
            failure, "there is text before the archive, as when mongodump's log is mixed into it; "
                     "dump again without a terminal (no -t for docker or ssh) and without 2>&1");
    if (!is_utf16(head))
        return true;
    failure_set(failure, FAILURE_INPUT, "there is " NUL_ADVICE);
    return failure_locate(failure, input_place_at(input, 0));
}

/* Unpacks the input if it is gzipped, and gives STEP_OK if it starts with a sound document. */
static enum step look_for_bson(struct input *input, struct failure *failure)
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
    if (foreign_is_packed(input->window) || check_head(input, failure))
        return STEP_END;
    failure_at(failure, input_place(input));
    return STEP_FAILED;
}

bool recognise_is_named(const char *path, const char *extension)
{
    struct span name = span_of(path);
    input_drop_packing(&name);
    return span_ends_with(name, extension);
}

/* The BSON reader has the best words for what is wrong with such a file. */
static bool is_damaged_bson(const struct input *input)
{
    struct span head = input->window;
    if (head.length < LENGTH_SIZE)
        return span_has(head, '\0') ||
               (head.length > 0 && recognise_is_named(input->name, ".bson"));
    return starts_with_length(head) ||
           (head.length > 8 && memcmp(head.data + 5, "_id", sizeof "_id") == 0);
}

static bool recognise(struct input *input, enum file_format *format, struct failure *failure)
{
    enum step step = look_for_bson(input, failure);
    if (step == STEP_FAILED)
        return false;
    if (input->window.length == 0 && recognise_is_named(input->name, ".archive")) {
        failure_set(failure, FAILURE_INPUT,
                    "the file is empty, which an archive never is; the dump failed or was cut off");
        return failure_locate(failure, input_place(input));
    }
    if (span_starts_with(input->window, ARCHIVE_MAGIC))
        *format = FORMAT_ARCHIVE;
    else if (step == STEP_END && foreign_is_packed(input->window))
        *format = FORMAT_PACKED;
    else
        *format = step == STEP_OK || is_damaged_bson(input) ? FORMAT_BSON : FORMAT_TEXT;
    return true;
}

bool recognise_open_any(const struct file_tree *files, const char *path, struct input *input,
                        enum file_format *format, struct failure *failure)
{
    if (!files->open(files, path, input, failure))
        return false;
    if (recognise(input, format, failure))
        return true;
    input_close(input);
    return false;
}

bool recognise_open(const struct file_tree *files, const char *path, struct input *input,
                    enum file_format *format, struct failure *failure)
{
    if (!recognise_open_any(files, path, input, format, failure))
        return false;
    if (*format != FORMAT_PACKED)
        return true;
    (void)check_head(input, failure);
    failure_at(failure, input_place(input));
    input_close(input);
    return false;
}
