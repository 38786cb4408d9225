#include "change/notices.h"

#include "change/journal_codec.h"
#include "document/key.h"
#include "exec/record_codec.h"

bool notices_add(struct notices *notices, struct notice notice, struct failure *failure)
{
    struct value id = notice.id.type ? notice.id : NULL_VALUE;
    struct buffer record = {0};
    buffer_add_byte(&record, (int)notice.kind);
    journal_append_name(&record, notice.name);
    key_append(&record, id);
    size_t key_length = record.length;
    record_add_value(&record, id);
    notices->counts[notice.kind]++;
    bool is_added = sorter_add(notices->sorter, (struct span){record.data, key_length},
                               buffer_since(&record, key_length), failure);
    buffer_free(&record);
    return is_added;
}

enum step notices_next(struct notices *notices, struct notice *notice, struct failure *failure)
{
    struct span key;
    struct span value;
    enum step step = sorter_next(notices->sorter, &key, &value, failure);
    if (step != STEP_OK)
        return step;
    notice->kind = (enum notice_kind)record_take_number(&key, 1);
    journal_take_name(&key, &notice->name);
    notice->id = record_take_value(&value);
    return STEP_OK;
}
