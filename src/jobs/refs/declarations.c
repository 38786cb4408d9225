/* COLLECTION.PATH=TARGET[,TARGET], read and written. */
#include "jobs/refs/state.h"

void refs_options_free(struct refs_options *options)
{
    for (size_t i = 0; i < refs_declaration_count(options); i++) {
        free(refs_declaration_at(options, i)->path);
        buffer_free(&refs_declaration_at(options, i)->targets);
    }
    buffer_free(&options->declarations);
}
