/* The names within a rule, read and written.
 *
 * A collection is mostly written bare, as NAME or DATABASE.NAME, and is then the longest name that
 * exists. In quotes, as "NAME" or "DATABASE"."NAME", it may hold anything, and ends at its quote.
 * Within quotes and in a path, \xNN is a byte, and a backslash makes any other character ordinary.
 *
 * Each `take` shortens the text by what it has read. */
#ifndef GRAPH_RULE_NAMES_H
#define GRAPH_RULE_NAMES_H

#include "database/catalog.h"

#define RULE_NO_TARGET "none"
#define RULE_SYNTAX "expected COLLECTION.PATH=TARGET[,TARGET][:KEY] or COLLECTION.PATH=none"

/* Takes COLLECTION and its dot. */
bool rule_take_owner(const struct catalog *catalog, struct span *text, size_t *collection,
                     struct failure *failure);

/* Takes the PATH and its equals sign, or a KEY. Each appends the path as a row would have it, with
 * a NUL, so that two spellings of one path become equal. */
bool rule_take_path(struct buffer *out, struct span *text, struct failure *failure);
bool rule_take_key(struct buffer *out, struct span *text, struct failure *failure);

/* Takes a word, or a name in quotes, and appends it with a NUL. */
bool rule_take_field(struct buffer *out, struct span *text, struct failure *failure);

/* The database `home` comes first. The word `none` gives NO_NAME. A collection that is absent is
 * taken too, and fails with CODE_NAMESPACE_NOT_FOUND. Its bare name ends before the first word for
 * which `starts_clause` is true. */
bool rule_take_target(const struct catalog *catalog, size_t home, struct span *text,
                      bool (*starts_clause)(struct span word), size_t *collection,
                      struct failure *failure);

/* Adds the collection to the message whose name is nearest to the text, or to a start of it. */
void rule_suggest_collection(const struct catalog *catalog, struct span text,
                             struct failure *failure);

/* Each appends the plainest form that is read back the same. A target is followed by `suffix`. */
void rule_append_owner(struct buffer *out, const struct catalog *catalog, size_t collection,
                       const char *path);
void rule_append_target(struct buffer *out, const struct catalog *catalog, size_t home,
                        size_t target, struct span suffix);
void rule_append_key(struct buffer *out, const char *path);
void rule_append_field(struct buffer *out, const char *field);

#endif
