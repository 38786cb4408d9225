#include "cli/documents/skips.h"

#include "cli/documents/document_io.h"
#include "cli/documents/json_writer.h"

void skips_output(const skip_array *skips)
{
    if (skips->count > 0)
        output_format("\n%sSkipped%s\n", colour(BOLD), colour(PLAIN));
    FOR_EACH (skip, skips) {
        output_string("  ");
        if (*skip->name.name || !*skip->file)
            output_collection_name(skip->name);
        else
            output_printable(span_of(skip->file));
        output_string(*skip->name.name || *skip->name.database || *skip->file ? ": " : "");
        output_printable(span_of(skip->reason));
        output_string("\n");
    }
}

void skips_complain(const skip_array *skips)
{
    FOR_EACH (skip, skips) {
        struct collection_name name = skip->name;
        if (*name.name || !*skip->file)
            complain("%s%s%s is skipped: %s", name.database,
                     *name.database && *name.name ? "." : "", name.name, skip->reason);
        else
            complain("%s is skipped: %s", skip->file, skip->reason);
    }
}

void skips_json(const skip_array *skips)
{
    json_open_array("skipped");
    FOR_EACH (skip, skips) {
        json_open_object(NULL);
        json_text("name", skip->name.name);
        json_text("database", skip->name.database);
        json_text("file", skip->file);
        json_text("reason", skip->reason);
        json_close_object();
    }
    json_close_array();
}
