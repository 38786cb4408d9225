/* What follows a rule's targets, read and written. */
#ifndef GRAPH_RULE_CLAUSES_H
#define GRAPH_RULE_CLAUSES_H

#include "graph/rule.h"

/* The column, in characters and from 1, at which `text` starts. */
size_t rule_column(const char *line, struct span text);

bool rule_is_clause(struct span word);

/* Reads to the end of the text, or to a comment. The text has the padding that a parser needs.
 * `says_none` is whether the target is `none`. After a failure, the text starts at the fault. */
bool rule_take_clauses(struct rule *rule, bool says_none, const char *line, struct span *text,
                       struct failure *failure);

/* Appends each with a space before it. */
void rule_append_clauses(struct buffer *out, const struct rule *rule);

#endif
