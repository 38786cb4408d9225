/* What an audit learns from each document by itself. */
#include "base/calendar.h"
#include "commands/audit/run.h"
#include "document/bad_text.h"
#include "document/builder.h"
#include "document/path.h"
#include "exec/record_codec.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define START_OF_2009 INT64_C(1230768000) /* when MongoDB came out */

/* What stays the same through a batch, and the document in hand. */
struct visit {
    const struct audit_run *run;
    struct audit_worker *worker;
    struct task *task;
    const struct collection *collection;
    size_t first_entry;
    struct findings *findings;
    bool is_live;
    struct holder holder;
    struct buffer shard_key;
};

static void offer_here(const struct visit *visit, struct examples *list, size_t limit,
                       struct value id, struct span field)
{
    audit_add_place(visit->run, visit->worker, &visit->holder);
    audit_offer(visit->worker, list, limit, id, field);
}

static void rank_in_order(const struct visit *visit)
{
    struct scan_order order = scan_order(visit->task);
    visit->worker->rank.length = 0;
    buffer_add(&visit->worker->rank, &order, sizeof order);
}

static bool list_here(const struct visit *visit, enum finding_kind kind, struct span path,
                      struct failure *failure)
{
    const struct audit_run *run = visit->run;
    if (!run->list)
        return true;
    struct listed_finding finding = {.row = audit_row_at(run, visit->holder.row),
                                     .kind = kind,
                                     .id = visit->worker->outline.id,
                                     .path = path};
    rank_in_order(visit);
    audit_add_place(run, visit->worker, &visit->holder);
    return audit_list(run, visit->worker, &finding, failure);
}

/* A worker meets documents in their order, so only its first few can rank first. */
static void count_in_order(const struct visit *visit, struct finding *finding, size_t limit,
                           struct value id, struct span field)
{
    if (finding->count++ >= limit)
        return;
    rank_in_order(visit);
    offer_here(visit, &finding->examples, limit, id, field);
}

static bool count_by_id(const struct visit *visit, enum finding_kind kind, struct span id_bytes,
                        struct failure *failure)
{
    struct finding *finding = &visit->findings->found[kind];
    struct buffer *rank = &visit->worker->rank;
    finding->count++;
    rank->length = 0;
    buffer_add_span(rank, id_bytes);
    record_add_number(rank, visit->holder.collection, RECORD_COLLECTION_SIZE);
    record_add_number(rank, visit->holder.position, RECORD_POSITION_SIZE);
    if (examples_wants(&finding->examples, FEW_EXAMPLES, buffer_span(rank)))
        offer_here(visit, &finding->examples, FEW_EXAMPLES, visit->worker->outline.id, SPAN(""));
    return list_here(visit, kind, SPAN(""), failure);
}

static bool count_bad_text(const struct visit *visit, struct failure *failure)
{
    const struct outline *outline = &visit->worker->outline;
    struct buffer path = {0};
    bool is_found = bad_text_find(&path, outline->document);
    bool is_whole = buffer_check(&path, failure);
    if (is_found && is_whole) {
        count_in_order(visit, &visit->findings->found[BAD_TEXT], FEW_EXAMPLES, outline->id,
                       buffer_span(&path));
        is_whole = list_here(visit, BAD_TEXT, buffer_span(&path), failure);
    }
    buffer_free(&path);
    return is_whole;
}

static bool count_id(const struct visit *visit, struct failure *failure)
{
    const struct outline *outline = &visit->worker->outline;
    struct findings *findings = visit->findings;
    struct finding *of_type = findings_of_type(findings, outline->id.type);
    if (!of_type)
        return failure_memory(failure);
    count_in_order(visit, of_type, 1, outline->id, SPAN(""));

    if (outline->id.type != BSON_TYPE_OID) {
        if (outline->id_node != OUTLINE_TOP &&
            outline_at(outline, outline->id_node)->form == ID_STRING)
            return count_by_id(visit, HEX_STRINGS, value_text(outline->id), failure);
        return true;
    }
    struct span bytes = outline->id.bytes;
    int64_t seconds = (int64_t)record_take_number(&bytes, sizeof(uint32_t));
    timeline_add(&findings->timeline, seconds);
    if (seconds < START_OF_2009 || seconds > visit->run->now + SECONDS_PER_DAY)
        return count_by_id(visit, IMPLAUSIBLE_TIMES, outline->id.bytes, failure);
    return true;
}

static struct path_counts *counts_at(struct audit_worker *worker, uint32_t path)
{
    size_t count = BUFFER_COUNT(worker->path_counts, struct path_counts *);
    if (path >= count) {
        size_t size = (path + 1 - count) * sizeof(struct path_counts *);
        void *room = buffer_extend(&worker->path_counts, size);
        if (!room)
            return NULL;
        memset(room, 0, size);
    }
    struct path_counts **counts = &BUFFER_ITEMS(worker->path_counts, struct path_counts *)[path];
    if (!*counts)
        *counts = calloc(1, sizeof **counts);
    return *counts;
}

/* The path comes from the outline, since it may lie past the limit of the table of paths. */
static void append_path(struct buffer *out, const struct outline *outline, const struct node *node)
{
    if (node->parent != OUTLINE_TOP)
        append_path(out, outline, outline_at(outline, node->parent));
    if (node->is_element)
        return;
    if (node->parent != OUTLINE_TOP)
        buffer_add_byte(out, '.');
    buffer_add_span(out, node->has_id_key ? SPAN(PATH_ANY_ID) : outline_name(outline, node));
}

static bool count_object(const struct visit *visit, const struct node *node,
                         struct failure *failure)
{
    visit->findings->found[IDS_AS_OBJECTS].count++;
    if (!visit->run->list)
        return true;
    struct buffer path = {0};
    append_path(&path, &visit->worker->outline, node);
    bool is_listed = buffer_check(&path, failure) &&
                     list_here(visit, IDS_AS_OBJECTS, buffer_span(&path), failure);
    buffer_free(&path);
    return is_listed;
}

static bool count_fields(const struct visit *visit, struct failure *failure)
{
    struct audit_worker *worker = visit->worker;
    const struct outline *outline = &worker->outline;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        uint32_t path = node->path;
        if (node->form == ID_OBJECT && !count_object(visit, node, failure))
            return false;
        if (node->form == ID_NONE || path == NO_PATH)
            continue;
        struct path_counts *counts = counts_at(worker, path);
        if (!counts)
            return failure_memory(failure);
        if (node->form == ID_OBJECTID)
            counts->objectids++;
        else if (node->form == ID_STRING)
            count_in_order(visit, &counts->strings, 1, outline_value(outline, node), SPAN(""));
        else
            count_in_order(visit, &counts->objects, 1, outline->id, SPAN(""));
    }
    return true;
}

static bool add_holder(const struct visit *visit, struct failure *failure)
{
    const struct audit_run *run = visit->run;
    struct audit_worker *worker = visit->worker;
    struct value id = worker->outline.id;
    struct value standing_for = id;
    if (run->equated.values.length > 0 &&
        !audit_find_equated(run, worker, visit->holder.collection, &standing_for, failure))
        return false;
    struct id_key *key = &worker->id_key;
    id_key_set(key, standing_for);

    struct span document = worker->outline.document;
    XXH128_hash_t hash = XXH3_128bits(document.data, document.length);
    struct buffer *record = &worker->record;
    record->length = 0;
    record_add_build_side(record, visit->first_entry, key->spelling);
    if (run->options->as_one)
        record_add_number(record, visit->holder.collection, RECORD_COLLECTION_SIZE);
    record_add_number(record, visit->holder.position, RECORD_POSITION_SIZE);
    buffer_add(record, &hash, DOCUMENT_HASH_SIZE);
    if (!id_key_tells_value(key->key, key->spelling))
        record_add_value(record, id);
    if (visit->holder.shard_key.length > 0)
        buffer_add_span(record, visit->holder.shard_key);
    return buffer_check(record, failure) &&
           grouping_add(run->grouping, visit->task->worker, key->key, buffer_span(record), failure);
}

static bool find_place(struct visit *visit, const struct document *document,
                       struct failure *failure)
{
    if (!visit->is_live) {
        visit->holder.position =
            document->place.position << 1 | (document->place.unit == PLACE_LINE);
        return true;
    }
    if (visit->collection->loose_shard_key.length == 0)
        return true;

    visit->shard_key.length = 0;
    size_t start = build_begin(&visit->shard_key);
    struct cursor field;
    for (cursor_start(&field, visit->collection->loose_shard_key); cursor_next(&field);) {
        struct value value = path_get(document->bson, field.name);
        build_field(&visit->shard_key, field.name, value.type ? value : NULL_VALUE);
    }
    build_end_document(&visit->shard_key, start);
    visit->holder.shard_key = buffer_span(&visit->shard_key);
    return buffer_check(&visit->shard_key, failure);
}

static bool take_document(struct visit *visit, const struct document *document,
                          struct failure *failure)
{
    const struct outline *outline = &visit->worker->outline;
    visit->findings->documents++;
    path_tree_label(&visit->task->labeller, visit->first_entry, &visit->worker->outline);
    if (!find_place(visit, document, failure) || !count_id(visit, failure) ||
        !count_fields(visit, failure))
        return false;
    if (outline->has_bad_text && !count_bad_text(visit, failure))
        return false;
    return !outline->id.type || add_holder(visit, failure);
}

bool audit_take_batch(struct audit_run *run, struct task *task, struct failure *failure)
{
    struct audit_worker *worker = &run->workers[task->worker];
    uint32_t row = run->rows[task->collection];
    if (row != worker->pending_row && !audit_hand_in(run, worker))
        return failure_memory(failure);
    worker->pending_row = row;
    task->labeller.tree = &run->paths;
    struct visit visit = {
        .run = run,
        .worker = worker,
        .task = task,
        .collection = catalog_at(run->job->catalog, task->collection)->collection,
        .first_entry = audit_first_entry(run, row),
        .findings = &worker->pending,
        .is_live = audit_row_is_live(run, row),
        .holder = {.row = row, .collection = task->collection},
    };

    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &worker->outline, failure)) == STEP_OK) {
        if (!take_document(&visit, &document, failure))
            break;
    }
    buffer_free(&visit.shard_key);
    return step == STEP_END;
}
