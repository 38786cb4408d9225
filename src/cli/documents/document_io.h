/* Prints documents and values. */
#ifndef CLI_DOCUMENTS_DOCUMENT_IO_H
#define CLI_DOCUMENTS_DOCUMENT_IO_H

#include "cli/command.h"
#include "database/collection.h"
#include "document/outline.h"
#include "document/style.h"
#include "document/text/printer.h"

extern const char *const output_styles[];

extern const char *const id_shapes[]; /* in the order of enum id_shape */

#define OUTPUT_OPTION                                                                              \
    {                                                                                              \
        "output", 'o', "STYLE", "jsonl (the default), canonical, shell or bson", output_styles     \
    }

/* Exits rather than send BSON to a terminal. */
enum output_style output_option(const struct call *call, int option);

/* Prints a document. Fails if its text would be read back as something else. */
bool output_document(const struct outline *outline, enum output_style style,
                     struct failure *failure);

void output_value(struct value value, enum syntax syntax);
void output_value_excerpt(struct value value);

/* DATABASE.NAME, or the one of them that it has. */
void output_collection_name(struct collection_name name);

#endif
