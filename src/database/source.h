/* A stream of documents from anything that MongoDB's tools write, recognised by its content. */
#ifndef DATABASE_SOURCE_H
#define DATABASE_SOURCE_H

#include "document/value.h"
#include "io/input.h"

struct document {
    struct span bson;  /* valid BSON, which lasts until the next document */
    size_t collection; /* for source_collection */
    struct place place;
    bool has_bad_text; /* a value or a name in it is not UTF-8 */
};

struct collection_name {
    const char *database; /* "" if the source does not say */
    const char *name;
};

/* Something in a source that is not read. Its texts last as long as the source. */
struct source_skip {
    struct collection_name collection; /* the name is "" if it is no collection */
    const char *file;
    const char *reason; /* part of a sentence, such as "the file is empty" */
};

struct source_hooks {
    struct pause_hook on_pause;
    /* Is told what was passed over or read loosely, such as a title above a CSV header. */
    void (*on_note)(const char *note);
};

struct source;

/* A file, a mongodump folder, or "-" for stdin. Each of these returns NULL on failure. */
struct source *source_open(const char *path, const struct source_hooks *hooks,
                           struct failure *failure);
/* Bytes in memory, in any form. */
struct source *source_open_bytes(const char *name, struct span bytes, struct failure *failure);
/* JSON or shell syntax in memory. */
struct source *source_open_text(const char *name, struct span text, struct failure *failure);
void source_close(struct source *source);

/* STEP_END comes only once the source is known to be whole. A message names file, place and cause.
 */
enum step source_next(struct source *source, struct document *document, struct failure *failure);

/* The collections, empty ones too, are known from the start. A lone file is named for itself. */
size_t source_collection_count(const struct source *source);
struct collection_name source_collection(const struct source *source, size_t index);

/* The file that holds the collection. Two collections of a folder may differ in nothing else. */
const char *source_collection_file(const struct source *source, size_t index);

/* Whether a dump's metadata gives the collection a collation other than the simple one. */
bool source_collection_has_collation(const struct source *source, size_t index);

/* All that the source passes over, whatever is selected. It is known from the start. A skipped
 * collection is not among those above. If its data is missing or damaged, and it is selected,
 * source_next fails. */
size_t source_skip_count(const struct source *source);
struct source_skip source_skip(const struct source *source, size_t index);

bool source_is_csv(const struct source *source);

/* Whether `name` is the collection's NAME or DATABASE.NAME. NULL stands for any. */
bool collection_is_called(struct collection_name collection, const char *name);

/* Keeps to the collections so called, and returns how many there are. */
size_t source_select(struct source *source, const char *name);
/* The same for several names, which must outlive the source. No names select all. */
size_t source_select_any(struct source *source, const char *const *names, size_t name_count);

/* From 0 to 1, or less than 0 if the size is unknown. */
double source_progress(const struct source *source);

#endif
