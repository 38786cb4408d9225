/* What a reader needs from each format of export. A format turns a stretch of text into documents,
 * and knows nothing of threads or of where the text comes from. */
#ifndef DATABASE_EXPORTS_FORMAT_H
#define DATABASE_EXPORTS_FORMAT_H

#include "database/batch.h"
#include "database/exports/csv_row.h"
#include "document/text/parser.h"
#include "io/input.h"

_Static_assert(INPUT_PADDING >= PARSER_LOOKAHEAD, "the parser reads ahead of the text");

/* Text may be several times the size of its BSON, through escapes and indentation. */
#define FORMAT_MAX_TEXT ((size_t)128 << 20)
#define FORMAT_TOO_LARGE "the document is larger than the limit of 16 MiB, or of 128 MiB as text"

/* Few chunks come near this. But each row of CSV repeats the header's names, however long. */
#define FORMAT_FULL_BATCH (4 * BATCH_BYTES)

/* All that is remembered from one document to the next. It starts as all zeros. */
struct bookmark {
    uint64_t offset;
    uint64_t newlines;
    uint64_t line_start;    /* the offset of the current line */
    uint64_t document_line; /* where the last document began, if documents may share a line */
    int state;              /* the format's own */
};

/* What each thread needs for itself. */
struct format_tools {
    struct parser parser;
    struct csv_row row;
};

struct decoding {
    struct span text; /* what is left of it, which is followed by INPUT_PADDING zeros */
    bool is_all;      /* the input ends there */
    bool is_trial;    /* the bookmark is a guess, so the result may be thrown away */
    struct bookmark bookmark;
    const char *file;
    void (*on_note)(const char *note); /* may be NULL */
    void *header;                      /* the format's own, which only read_header may change */
    struct format_tools *tools;
    struct batch *batch;
};

enum decoded {
    DECODED_ALL,  /* any text that is left is the start of something, and more must follow */
    DECODED_SOME, /* the batch is full */
    DECODED_BADLY /* there is a failure, or a trial met something that it may not do */
};

struct format {
    /* Consumes what comes before the documents, and sets the decoding's bookmark and header. The
     * header is to be freed also after a failure. Both are NULL if there is no such thing. */
    bool (*read_header)(struct decoding *decoding, struct input *input, struct failure *failure);
    void (*free_header)(void *header);

    /* Returns where one of the last documents seems to start, or NULL. The text may start and end
     * anywhere. A wrong guess only costs time. */
    const char *(*guess_start)(struct span text);

    /* Moves documents from the text to the batch. Where the text ends changes no result. */
    enum decoded (*decode)(struct decoding *decoding, struct failure *failure);
};

extern const struct format format_text;
extern const struct format format_csv;

static inline void decoding_consume(struct decoding *decoding, size_t length)
{
    decoding->text = span_after(decoding->text, length);
    decoding->bookmark.offset += length;
}

#endif
