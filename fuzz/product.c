#include "round_trip.h"

#include "audit/audit.h"
#include "documents/rewrite.h"
#include "documents/text/printer.h"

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
    buffer_free(&rewriter.out);
}

int fuzz_source(struct span prefix, const uint8_t *data, size_t size)
{
    struct buffer bytes = {0};
    buffer_add_span(&bytes, prefix);
    buffer_add(&bytes, data, size);
    struct source *source = source_open_bytes("input", buffer_span(&bytes), &failure);
    struct audit *audit = audit_new();

    struct document document;
    while (source && source_next(source, &document, &failure) == STEP_OK) {
        check_document(document.bson);
        require(audit_add(audit, &document, &failure), "the audit failed");
    }
    struct findings findings;
    require(audit_finish(audit, &findings, &failure), "the audit failed");

    findings_free(&findings);
    audit_free(audit);
    source_close(source);
    buffer_free(&bytes);
    return 0;
}
