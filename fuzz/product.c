/* All that ties the fuzzers to the interfaces of src/. */
#include "fuzz.h"

#include "database/source.h"
#include "document/filter.h"
#include "document/rewrite.h"
#include "document/text/printer.h"
#include "document/update.h"
#include "jobs/audit/audit.h"

static struct failure failure;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s: %s\n", what, failure.message);
        abort();
    }
}

static void check_text(struct span bson, enum syntax syntax)
{
    struct buffer first = {0};
    struct buffer second = {0};
    if (print_value(&first, document_value(bson), syntax)) {
        struct source *source = source_open_text("printed", buffer_span(&first), &failure);
        struct document again;
        if (source_next(source, &again, &failure) == STEP_OK) {
            print_value(&second, document_value(again.bson), syntax);
            require(span_equal(buffer_span(&first), buffer_span(&second)), "the text changed");
        } else {
            /* BSON can hold these few things, which text may not. */
            require(strstr(failure.message, "occurs twice") ||
                        strstr(failure.message, "options are") ||
                        strstr(failure.message, "128-bit") || strstr(failure.message, "200 levels"),
                    "the text is unreadable");
        }
        source_close(source);
    }
    buffer_free(&first);
    buffer_free(&second);
}

static void check_document(struct span bson)
{
    require(document_validate(bson, &failure), "the document is not valid");
    for (enum syntax syntax = SYNTAX_RELAXED; syntax <= SYNTAX_SHELL; syntax++)
        check_text(bson, syntax);

    struct rewriter rewriter = {.from = SHAPE_ANY, .to = SHAPE_UUID};
    struct span result;
    require(rewrite_document(&rewriter, &result, bson, &failure) &&
                document_validate(result, &failure),
            "the rewritten document is not valid");
    rewriter_free(&rewriter);
}

bool product_read_documents(FILE *record, const char *path)
{
    struct source *source = source_open(path, NULL, &failure);
    struct audit *audit = audit_new();
    struct document document;
    enum step step = STEP_FAILED;
    while (source && (step = source_next(source, &document, &failure)) == STEP_OK) {
        fprintf(record, "%s: in %zu: ", failure_place_text(document.place).text,
                document.collection);
        fwrite(document.bson.data, 1, document.bson.length, record);
        if (!document.has_bad_text)
            check_document(document.bson);
        require(audit_add(audit, &document, &failure), "the audit failed");
    }
    if (step == STEP_FAILED)
        fprintf(record, "\n%s", failure_text(&failure).text);

    struct findings findings;
    require(audit_finish(audit, &findings, &failure), "the audit failed");
    findings_free(&findings);
    audit_free(audit);
    source_close(source);
    return step == STEP_END;
}

bool product_read_gzip(FILE *record, const char *path)
{
    struct input input;
    require(input_open(&input, path, UNPACK_GZIP, &failure), "the file cannot be opened");
    bool is_sound = input_need(&input, SIZE_MAX, &failure) == STEP_END;
    if (is_sound)
        fwrite(input.window.data, 1, input.window.length, record);
    input_close(&input);
    return is_sound;
}

/* Calls `check` with the text's first document and each later one. */
static void check_pairs(struct bytes text, void (*check)(struct span request, struct span stored))
{
    struct source *source = source_open_text("text", (struct span){text.data, text.size}, &failure);
    struct buffer request = {0};
    struct document document;
    while (source && source_next(source, &document, &failure) == STEP_OK) {
        if (request.length == 0)
            buffer_add_span(&request, document.bson);
        else
            check(buffer_span(&request), document.bson);
    }
    buffer_free(&request);
    source_close(source);
}

static void check_filter(struct span request, struct span stored)
{
    struct filter filter = {0};
    if (filter_add(&filter, request, &failure)) {
        bool matches = filter_matches(&filter, stored);
        require(filter_add(&filter, request, &failure), "the filter was refused the second time");
        fuzz_require(filter_matches(&filter, stored) == matches, "the match changed");
    }
    filter_free(&filter);
}

void product_filter(struct bytes text)
{
    check_pairs(text, check_filter);
}

static bool starts_with_id(struct span bson)
{
    const size_t name_at = LENGTH_SIZE + 1;
    return bson.length > name_at && strcmp(bson.data + name_at, "_id") == 0;
}

static bool apply_update(struct buffer *out, struct span request, struct span stored)
{
    struct update update = {0};
    bool applied =
        update_compile(&update, request, &failure) && update_apply(out, &update, stored, &failure);
    buffer_free(&update.edits);
    return applied;
}

static bool apply_replacement(struct buffer *out, struct span request, struct span stored)
{
    return update_replace(out, request, stored, &failure);
}

static void check_change(bool (*apply)(struct buffer *, struct span, struct span),
                         struct span request, struct span stored)
{
    struct buffer once = {0};
    struct buffer twice = {0};
    if (apply(&once, request, stored)) {
        require(document_validate(buffer_span(&once), &failure), "the result is not valid");
        fuzz_require(starts_with_id(buffer_span(&once)), "the result lost its _id");
        if (apply(&twice, request, buffer_span(&once)))
            fuzz_require(span_equal(buffer_span(&once), buffer_span(&twice)), "it changed again");
    }
    buffer_free(&once);
    buffer_free(&twice);
}

static void check_update(struct span request, struct span stored)
{
    if (!starts_with_id(stored))
        return;
    check_change(apply_update, request, stored);
    check_change(apply_replacement, request, stored);
}

void product_update(struct bytes text)
{
    check_pairs(text, check_update);
}
