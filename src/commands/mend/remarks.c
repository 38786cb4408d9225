#include "commands/mend/remarks.h"

#include "commands/mend/journal_codec.h"
#include "database/live.h"
#include "document/key.h"
#include "exec/record_codec.h"

bool remarks_start(struct remarks *remarks, size_t memory, struct failure *failure)
{
    (void)failure;
    *remarks = (struct remarks){.sorter = sorter_new(memory)};
    return remarks->sorter != NULL;
}

void remarks_free(struct remarks *remarks)
{
    sorter_free(remarks->sorter);
}

bool remarks_add(struct remarks *remarks, struct remark remark, struct failure *failure)
{
    struct buffer record = {0};
    buffer_add_byte(&record, (int)remark.kind);
    journal_append_name(&record, remark.name);
    key_append(&record, remark.id);
    size_t key_length = record.length;
    record_add_value(&record, remark.id);
    remarks->counts[remark.kind]++;
    bool is_added = buffer_check(&record, failure) &&
                    sorter_add(remarks->sorter, (struct span){record.data, key_length},
                               buffer_since(&record, key_length), failure);
    buffer_free(&record);
    return is_added;
}

bool remarks_add_skipped(struct remarks *remarks, const struct exchange *exchange,
                         struct failure *failure)
{
    enum remark_kind kind = exchange->outcome == SWAP_BLOCKED ? REMARK_BLOCKED : REMARK_CHANGED;
    for (size_t i = 0; i < exchange->swap_count; i++) {
        const struct swap *swap = &exchange->swaps[i];
        if (journal_swap_counts(swap) &&
            !remarks_add(remarks, (struct remark){kind, swap->name, journal_id_of(swap->before)},
                         failure))
            return false;
    }
    return true;
}

enum step remarks_next(struct remarks *remarks, struct remark *remark, struct failure *failure)
{
    struct span key;
    struct span value;
    enum step step = sorter_next(remarks->sorter, &key, &value, failure);
    if (step != STEP_OK)
        return step;
    remark->kind = (enum remark_kind)record_take_number(&key, 1);
    journal_take_name(&key, &remark->name);
    remark->id = record_take_value(&value);
    return STEP_OK;
}
