/* What lies within the records of a journal. A function that takes something off some bytes
 * returns false if they do not start with a whole one. What it gives points into them. */
#ifndef COMMANDS_MEND_JOURNAL_CODEC_H
#define COMMANDS_MEND_JOURNAL_CODEC_H

#include "commands/mend/journal.h"
#include "database/live.h"

void journal_append_bytes(struct buffer *out, struct span bytes);
bool journal_take_bytes(struct span *rest, struct span *bytes);

void journal_append_name(struct buffer *out, struct collection_name name);
bool journal_take_name(struct span *rest, struct collection_name *name);

void journal_append_exchange(struct buffer *out, const struct exchange *exchange);
bool journal_take_exchange(struct span *rest, struct exchange *exchange);

void journal_append_plan(struct buffer *out, const struct journal_plan *plan);
bool journal_take_plan(struct span *rest, struct journal_plan *plan);

/* Whether the swap changes or removes a document, rather than adding or only guarding one. */
static inline bool journal_swap_counts(const struct swap *swap)
{
    return swap->before.length > 0 && !span_equal(swap->before, swap->after);
}

uint64_t journal_count_documents(const struct exchange *exchange);

static inline struct value journal_id_of(struct span document)
{
    return document_get(document, SPAN("_id"));
}

#endif
