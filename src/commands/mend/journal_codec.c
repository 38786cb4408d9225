#include "commands/mend/journal_codec.h"

#include "database/live.h"
#include "exec/record_codec.h"

/* The numbers of the forms in a journal, which must not follow changes to the enum. */
static const enum id_shape shapes[] = {
    SHAPE_OBJECTID,          SHAPE_HEX,    SHAPE_UUID, SHAPE_UUID_ZEROS_AFTER,
    SHAPE_UUID_ZEROS_BEFORE, SHAPE_BASE64,
};

static bool take_number(struct span *rest, size_t size, uint64_t *number)
{
    if (rest->length < size)
        return false;
    *number = record_take_number(rest, size);
    return true;
}

void journal_append_bytes(struct buffer *out, struct span bytes)
{
    record_add_number(out, bytes.length, sizeof(uint32_t));
    buffer_add_span(out, bytes);
}

bool journal_take_bytes(struct span *rest, struct span *bytes)
{
    uint64_t length;
    if (!take_number(rest, sizeof(uint32_t), &length) || length > rest->length)
        return false;
    *bytes = record_take_bytes(rest, (size_t)length);
    return true;
}

void journal_append_name(struct buffer *out, struct collection_name name)
{
    buffer_add(out, name.database, strlen(name.database) + 1);
    buffer_add(out, name.name, strlen(name.name) + 1);
}

static bool take_text(struct span *rest, const char **text)
{
    if (!span_has(*rest, '\0'))
        return false;
    *text = record_take_bytes(rest, strlen(rest->data) + 1).data;
    return true;
}

bool journal_take_name(struct span *rest, struct collection_name *name)
{
    return take_text(rest, &name->database) && take_text(rest, &name->name);
}

void journal_append_exchange(struct buffer *out, const struct exchange *exchange)
{
    record_add_number(out, exchange->swap_count, 1);
    for (size_t i = 0; i < exchange->swap_count; i++) {
        journal_append_name(out, exchange->swaps[i].name);
        journal_append_bytes(out, exchange->swaps[i].before);
        journal_append_bytes(out, exchange->swaps[i].after);
    }
}

bool journal_take_exchange(struct span *rest, struct exchange *exchange)
{
    uint64_t count;
    if (!take_number(rest, 1, &count) || count == 0 || count > EXCHANGE_MAX_SWAPS)
        return false;
    exchange->swap_count = (size_t)count;
    exchange->outcome = SWAP_PENDING;
    for (struct swap *swap = exchange->swaps; swap < exchange->swaps + count; swap++) {
        if (!journal_take_name(rest, &swap->name) || !journal_take_bytes(rest, &swap->before) ||
            !journal_take_bytes(rest, &swap->after) ||
            swap->before.length + swap->after.length == 0)
            return false;
    }
    return true;
}

void journal_append_plan(struct buffer *out, const struct journal_plan *plan)
{
    size_t shape = 0;
    while (shape + 1 < COUNT_OF(shapes) && shapes[shape] != plan->to)
        shape++;
    journal_append_bytes(out, plan->source);
    journal_append_bytes(out, plan->options);
    record_add_number(out, shape, 1);
    record_add_number(out, plan->matched_before, sizeof(uint64_t));
    record_add_number(out, plan->matched_after, sizeof(uint64_t));
    journal_append_bytes(out, plan->references);
    journal_append_bytes(out, plan->new_collections);
    record_add_number(out, plan->mismatches, sizeof(uint64_t));
}

bool journal_take_plan(struct span *rest, struct journal_plan *plan)
{
    uint64_t shape;
    if (!journal_take_bytes(rest, &plan->source) || !journal_take_bytes(rest, &plan->options) ||
        !take_number(rest, 1, &shape) || shape >= COUNT_OF(shapes) ||
        !take_number(rest, sizeof(uint64_t), &plan->matched_before) ||
        !take_number(rest, sizeof(uint64_t), &plan->matched_after) ||
        !journal_take_bytes(rest, &plan->references) ||
        !journal_take_bytes(rest, &plan->new_collections))
        return false;
    if (!take_number(rest, sizeof(uint64_t), &plan->mismatches))
        plan->mismatches = UINT64_MAX; /* version 1 ends before them */
    plan->to = shapes[shape];
    return plan->references.length == 0 || span_end(plan->references)[-1] == '\0';
}

uint64_t journal_count_documents(const struct exchange *exchange)
{
    uint64_t count = 0;
    for (size_t i = 0; i < exchange->swap_count; i++)
        count += journal_swap_counts(&exchange->swaps[i]);
    return count;
}
