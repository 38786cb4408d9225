/* Records are appended to one buffer. To sort them, an entry is made for each, which holds the
 * first 16 bytes of its key, so that most comparisons never look at the record. The entries are
 * merge sorted, and halves that are already in order cost one comparison.
 *
 * If the records and their entries would outgrow the budget, they are sorted and written to a
 * temporary file as a run, and the buffer starts again. At the end, the runs are merged through a
 * heap, each read through a window of its own. While there are more runs than the budget has
 * windows for, the oldest are first merged into a longer one. */
#include "exec/sorter.h"

#include "exec/record.h"
#include "io/temporary.h"

#include <stdalign.h>

#define WINDOW_SIZE ((size_t)16 << 10)

struct sort_entry {
    uint64_t prefix[2];
    const char *record;
};

/* Sorting needs a spare entry for every two. */
#define ENTRY_COST (sizeof(struct sort_entry) * 3 / 2)

struct sorted_run {
    struct extent extent;
    size_t window_size; /* enough for its largest record */
};

/* A run that is being merged. */
struct merge_input {
    const struct temporary *file;
    struct extent unread;
    struct record_stream stream;
};

struct merge_head {
    struct sort_entry entry;
    struct merge_input *input;
};

struct run_merge {
    struct merge_input *inputs;
    size_t input_count;
    struct merge_head *heap; /* the next record of each input that has one, with the least on top */
    size_t heap_count;
    bool top_is_given;
};

struct sorter {
    pthread_mutex_t lock;
    size_t memory;
    struct buffer records;
    size_t count;
    size_t largest;
    struct temporary file;
    ARRAY(struct sorted_run) runs;
    size_t merged_runs;
    bool is_sorted;
    const struct sort_entry *entries; /* at the end of `records`, once they are sorted */
    size_t given;
    struct run_merge merge;
};

/* ---- Sorting in memory */

static uint64_t big_endian(const uint8_t *bytes)
{
    return (uint64_t)bytes[0] << 56 | (uint64_t)bytes[1] << 48 | (uint64_t)bytes[2] << 40 |
           (uint64_t)bytes[3] << 32 | (uint64_t)bytes[4] << 24 | (uint64_t)bytes[5] << 16 |
           (uint64_t)bytes[6] << 8 | bytes[7];
}

/* The record must have come from record_at. */
static struct span stored_form(struct record record)
{
    size_t size = record_size(record);
    return (struct span){span_end(record.value) - size, size};
}

static struct sort_entry entry_of(struct record record)
{
    uint8_t prefix[16] = {0};
    size_t length = record.key.length < sizeof prefix ? record.key.length : sizeof prefix;
    memcpy(prefix, record.key.data, length);
    return (struct sort_entry){{big_endian(prefix), big_endian(prefix + 8)},
                               stored_form(record).data};
}

static bool record_precedes(struct record a, struct record b)
{
    int order = span_compare(a.key, b.key);
    return (order ? order : span_compare(a.value, b.value)) < 0;
}

ALWAYS_INLINE bool precedes(const struct sort_entry *a, const struct sort_entry *b)
{
    if (a->prefix[0] != b->prefix[0])
        return a->prefix[0] < b->prefix[0];
    if (a->prefix[1] != b->prefix[1])
        return a->prefix[1] < b->prefix[1];
    return record_precedes(record_at(a->record), record_at(b->record));
}

static void sort_entries(struct sort_entry *entries, size_t count, struct sort_entry *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    sort_entries(entries, half, spare);
    sort_entries(entries + half, count - half, spare);
    if (!precedes(&entries[half], &entries[half - 1]))
        return;

    memcpy(spare, entries, half * sizeof *spare);
    const struct sort_entry *left = spare;
    const struct sort_entry *right = entries + half;
    struct sort_entry *out = entries;
    while (left < spare + half && right < entries + count)
        *out++ = precedes(right, left) ? *right++ : *left++;
    memcpy(out, left, (size_t)(spare + half - left) * sizeof *left);
}

static void sort_records(struct sorter *sorter)
{
    size_t padding = -sorter->records.length % alignof(struct sort_entry);
    char *room = buffer_extend(&sorter->records, padding + sorter->count * ENTRY_COST);
    struct sort_entry *entries = (void *)(room + padding);
    const char *at = sorter->records.data;
    for (size_t i = 0; i < sorter->count; i++) {
        struct record record = record_at(at);
        entries[i] = entry_of(record);
        at = span_end(record.value);
    }
    sort_entries(entries, sorter->count, entries + sorter->count);
    sorter->entries = entries;
    sorter->given = 0;
}

static enum step next_in_memory(struct sorter *sorter, struct record *record,
                                struct failure *failure)
{
    (void)failure;
    if (sorter->given == sorter->count)
        return STEP_END;
    *record = record_at(sorter->entries[sorter->given++].record);
    return STEP_OK;
}

/* ---- Writing runs */

typedef enum step record_supply(struct sorter *sorter, struct record *record,
                                struct failure *failure);

/* The records take `size` bytes in all, and none takes more than `largest`. */
static bool write_run(struct sorter *sorter, record_supply *next, uint64_t size, size_t largest,
                      struct failure *failure)
{
    struct temporary_writer writer;
    if (!temporary_reserve(&sorter->file, size, &writer, failure))
        return false;
    struct record record;
    enum step step;
    while ((step = next(sorter, &record, failure)) == STEP_OK) {
        if (!temporary_write(&writer, stored_form(record), failure))
            return false;
    }
    if (step == STEP_FAILED || !temporary_flush(&writer, failure))
        return false;
    struct sorted_run run = {writer.extent, largest > WINDOW_SIZE ? largest : WINDOW_SIZE};
    array_push(&sorter->runs, run);
    return true;
}

static bool spill(struct sorter *sorter, struct failure *failure)
{
    size_t size = sorter->records.length;
    sort_records(sorter);
    if (!write_run(sorter, next_in_memory, size, sorter->largest, failure)) {
        sorter->records.length = size; /* other threads may still add */
        return false;
    }
    sorter->records.length = 0;
    sorter->count = 0;
    sorter->largest = 0;
    return true;
}

/* ---- Merging runs */

static bool read_input(void *context, char *bytes, size_t length, struct failure *failure)
{
    struct merge_input *input = context;
    return temporary_read(input->file, &input->unread, bytes, length, failure);
}

static void sift_down(struct run_merge *merge, size_t at)
{
    struct merge_head *heap = merge->heap;
    struct merge_head sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < merge->heap_count; at = child) {
        if (child + 1 < merge->heap_count && precedes(&heap[child + 1].entry, &heap[child].entry))
            child++;
        if (!precedes(&heap[child].entry, &sinking.entry))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static enum step advance(struct merge_head *head, struct failure *failure)
{
    struct record record;
    enum step step = record_stream_next(&head->input->stream, &record, failure);
    if (step == STEP_OK)
        head->entry = entry_of(record);
    return step;
}

static void end_merge(struct run_merge *merge)
{
    for (size_t i = 0; i < merge->input_count; i++)
        record_stream_free(&merge->inputs[i].stream);
    free(merge->inputs);
    free(merge->heap);
    *merge = (struct run_merge){0};
}

/* No run is empty. */
static bool start_merge(struct sorter *sorter, const struct sorted_run *runs, size_t count,
                        struct failure *failure)
{
    struct run_merge *merge = &sorter->merge;
    merge->inputs = xcalloc(count, sizeof *merge->inputs);
    merge->heap = xcalloc(count, sizeof *merge->heap);
    merge->input_count = count;
    for (size_t i = 0; i < count; i++) {
        struct merge_input *input = &merge->inputs[i];
        *input = (struct merge_input){&sorter->file,
                                      runs[i].extent,
                                      {.read = read_input,
                                       .context = input,
                                       .unread = runs[i].extent.length,
                                       .window_size = runs[i].window_size}};
        merge->heap[i].input = input;
        if (advance(&merge->heap[i], failure) == STEP_FAILED)
            return false;
    }
    merge->heap_count = count;
    for (size_t i = count / 2; i-- > 0;)
        sift_down(merge, i);
    return true;
}

static enum step next_merged(struct sorter *sorter, struct record *record, struct failure *failure)
{
    struct run_merge *merge = &sorter->merge;
    if (merge->top_is_given) {
        enum step step = advance(&merge->heap[0], failure);
        if (step == STEP_FAILED)
            return STEP_FAILED;
        if (step == STEP_END)
            merge->heap[0] = merge->heap[--merge->heap_count];
        sift_down(merge, 0);
    }
    merge->top_is_given = merge->heap_count > 0;
    if (merge->heap_count == 0)
        return STEP_END;
    *record = record_at(merge->heap[0].entry.record);
    return STEP_OK;
}

/* Leaves the last merge started, for sorter_next to draw from. */
static bool merge_runs(struct sorter *sorter, struct failure *failure)
{
    for (;;) {
        const struct sorted_run *runs = sorter->runs.items + sorter->merged_runs;
        size_t waiting = sorter->runs.count - sorter->merged_runs;
        size_t count = 0;
        size_t windows = 0;
        size_t largest = 0;
        uint64_t size = 0;
        do {
            windows += runs[count].window_size;
            largest = runs[count].window_size > largest ? runs[count].window_size : largest;
            size += runs[count++].extent.length;
        } while (count < waiting &&
                 (count < 2 || windows + runs[count].window_size <= sorter->memory));

        if (!start_merge(sorter, runs, count, failure))
            return false;
        if (count == waiting)
            return true;
        if (!write_run(sorter, next_merged, size, largest, failure))
            return false;
        end_merge(&sorter->merge);
        sorter->merged_runs += count;
    }
}

/* ---- The interface */

struct sorter *sorter_new(size_t memory)
{
    struct sorter *sorter = xmalloc(sizeof *sorter);
    *sorter = (struct sorter){.lock = PTHREAD_MUTEX_INITIALIZER, .memory = memory};
    sorter->file = TEMPORARY_INIT;
    return sorter;
}

void sorter_free(struct sorter *sorter)
{
    if (!sorter)
        return;
    end_merge(&sorter->merge);
    buffer_free(&sorter->records);
    array_free(&sorter->runs);
    temporary_close(&sorter->file);
    pthread_mutex_destroy(&sorter->lock);
    free(sorter);
}

static bool add_record(struct sorter *sorter, struct record record, struct failure *failure)
{
    size_t size = record_size(record);
    size_t needed = sorter->records.length + size + (sorter->count + 1) * ENTRY_COST;
    if (needed > sorter->memory && sorter->count > 0 && !spill(sorter, failure))
        return false;
    record_put(buffer_extend(&sorter->records, size), record);
    sorter->count++;
    sorter->largest = size > sorter->largest ? size : sorter->largest;
    return true;
}

bool sorter_add(struct sorter *sorter, struct span key, struct span value, struct failure *failure)
{
    pthread_mutex_lock(&sorter->lock);
    bool added = add_record(sorter, (struct record){key, value}, failure);
    pthread_mutex_unlock(&sorter->lock);
    return added;
}

bool sorter_add_all(struct sorter *sorter, struct span records, struct failure *failure)
{
    bool added = true;
    pthread_mutex_lock(&sorter->lock);
    while (added && records.length > 0) {
        struct record record = record_at(records.data);
        added = add_record(sorter, record, failure);
        records = span_after(records, record_size(record));
    }
    pthread_mutex_unlock(&sorter->lock);
    return added;
}

static bool finish_sorting(struct sorter *sorter, struct failure *failure)
{
    if (sorter->runs.count == 0) {
        sort_records(sorter);
        return true;
    }
    if (sorter->count > 0 && !spill(sorter, failure))
        return false;
    buffer_free(&sorter->records);
    return merge_runs(sorter, failure);
}

enum step sorter_next(struct sorter *sorter, struct span *key, struct span *value,
                      struct failure *failure)
{
    if (!sorter->is_sorted && !finish_sorting(sorter, failure))
        return STEP_FAILED;
    sorter->is_sorted = true;
    struct record record;
    enum step step = sorter->runs.count > 0 ? next_merged(sorter, &record, failure)
                                            : next_in_memory(sorter, &record, failure);
    if (step == STEP_OK) {
        *key = record.key;
        *value = record.value;
    }
    return step;
}
