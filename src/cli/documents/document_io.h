/* What the document commands share: opening sources, and printing documents. */
#ifndef CLI_DOCUMENTS_DOCUMENT_IO_H
#define CLI_DOCUMENTS_DOCUMENT_IO_H

#include "cli/command.h"
#include "database/source.h"
#include "document/text/printer.h"

#define SOURCE_HELP                                                                                \
    "A SOURCE is Extended JSON, a shell or Python print-out, CSV, a .bson file, or a\n"            \
    "mongodump folder or archive. It may be gzipped, and - is stdin.\n"

/* Opens a source whose notes go to stderr. NULL on failure. */
struct source *open_source(const char *path, struct pause_hook on_pause, struct failure *failure);

/* Keeps to one collection: the one called `name`, or with NULL the only one. */
bool select_one_collection(struct source *source, const char *path, const char *name,
                           struct failure *failure);

/* Appends to a list of collections for a message, until it is long enough. */
void add_to_name_list(struct buffer *list, struct collection_name name);

enum output_style { OUTPUT_JSONL, OUTPUT_CANONICAL, OUTPUT_SHELL, OUTPUT_BSON };

#define OUTPUT_OPTION                                                                              \
    {                                                                                              \
        "output", 'o', "STYLE", "jsonl (the default), canonical, shell or bson"                    \
    }

/* Exits rather than send BSON to a terminal. */
enum output_style output_option(const struct call *call, int option);

/* Prints a document. Fails if its text would be read back as something else. */
bool output_document(struct span document, enum output_style style, struct failure *failure);

/* These exit if memory runs out. */
void output_value(struct value value, enum syntax syntax);
void output_json_string(struct span string);

#endif
