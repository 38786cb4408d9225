/* Converts the ids in the selected documents, and copies all else byte for byte. */
#ifndef COMMANDS_REWRITE_H
#define COMMANDS_REWRITE_H

#include "document/id_shape.h"
#include "document/style.h"
#include "exec/scan.h"

struct rewrite_field {
    struct span path;    /* as document/path.h describes */
    atomic_bool is_seen; /* set if some document has it */
};

/* A value in a named field that has to stay as it is. */
struct rewrite_misfit {
    struct place place;
    struct span field;
    struct value value; /* missing if it is a key */
    struct misfit misfit;
};

struct rewrite {
    enum id_shape from;
    enum id_shape to;
    struct rewrite_field *fields; /* with none, every ObjectId is converted */
    size_t field_count;
    enum output_style style;

    /* These are called in the documents' order, on one thread at a time. `is_paused` means that the
     * source has no more for now. */
    void (*on_output)(void *context, struct span bytes, bool is_paused);
    void (*on_misfit)(void *context, const struct rewrite_misfit *misfit);
    void *context;

    /* The result. */
    uint64_t documents;
    uint64_t converted;
    uint64_t misfits;
};

/* What comes before a failure is still given to on_output. */
bool rewrite_run(const struct job *job, struct rewrite *rewrite, struct failure *failure);

#endif
