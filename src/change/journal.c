/* The stage is one byte at the head of the file, and leaves JOURNAL_PLANNING only once the whole
 * plan is on disk. So a plan that was never finished is not confused with one that has lost its
 * end, whatever a crash leaves of the rest. The head counts later rounds for the same reason. */
#include "change/journal.h"

#include "document/validate.h"
#include "exec/record_codec.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAGIC "oid edit journal"
#define FIRST_MAGIC "oid mend journal" /* of a file that began as version 1 */
#define FIRST_HEAD SPAN(MAGIC "\0\0\0\2P")
#define FORMAT_VERSION 2
/* The later rounds' count, the version and the stage stand here. */
#define STATE_OFFSET (sizeof MAGIC - 1)
#define MAX_LATER_ROUNDS UINT16_MAX

#define FRAME_SIZE 5 /* a record's kind and length */
#define CHECKSUM_SIZE 8

/* A batch repays a commit, and still lets other writers in several times a second. */
#define RECORD_BYTES ((size_t)2 << 20)
#define BATCH_DOCUMENTS 4096

enum record_kind {
    KIND_PLAN = 'P',
    KIND_ROUND = 'R',
    KIND_BATCH = 'B',
    KIND_LINKS = 'H',
    KIND_END = 'E',
    KIND_STARTED = 'S',
    KIND_DONE = 'D'
};

static const char stored_outcomes[] = {
    [ATOMIC_DONE] = 'D', [ATOMIC_WAS_DONE] = 'O', [ATOMIC_STALE] = 'C', [ATOMIC_BLOCKED] = 'B'};

static bool refuse(const struct journal *journal, const char *reason, struct failure *failure)
{
    failure_set(failure, FAILURE_INPUT, "%s", reason);
    return failure_locate(failure, ((struct place){journal->path, PLACE_FILE, 0}));
}

static bool fail_as_damaged(const struct journal *journal, uint64_t offset, struct failure *failure)
{
    failure_set(failure, FAILURE_INPUT,
                "the journal is damaged or cut short here, so it cannot be followed");
    return failure_locate(failure, ((struct place){journal->path, PLACE_BYTE, offset}));
}

/* ---- Bytes */

/* Appends what the file has of these bytes to the record. */
static bool read_at(struct journal *journal, uint64_t offset, size_t length,
                    struct failure *failure)
{
    struct buffer *record = &journal->record;
    while (length > 0) {
        size_t wanted = length < RECORD_BYTES ? length : RECORD_BYTES; /* it may be garbled */
        char *room = buffer_extend(record, wanted + OUTLINE_PADDING);
        record->length -= wanted + OUTLINE_PADDING;
        ssize_t got = pread(journal->descriptor, room, wanted, (off_t)offset);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return got == 0 || failure_errno(failure, journal->path);
        record->length += (size_t)got;
        offset += (size_t)got;
        length -= (size_t)got;
    }
    return true;
}

static bool write_at(const struct journal *journal, uint64_t offset, struct span bytes,
                     struct failure *failure)
{
    while (bytes.length > 0) {
        ssize_t written = pwrite(journal->descriptor, bytes.data, bytes.length, (off_t)offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return failure_errno(failure, journal->path);
        offset += (size_t)written;
        bytes = span_after(bytes, (size_t)written);
    }
    return true;
}

static bool sync_file(const struct journal *journal, struct failure *failure)
{
#ifdef F_FULLFSYNC
    if (fcntl(journal->descriptor, F_FULLFSYNC) == 0)
        return true;
#endif
    return fsync(journal->descriptor) == 0 || failure_errno(failure, journal->path);
}

static bool sync_folder(const struct journal *journal, struct failure *failure)
{
    char *path = realpath(journal->path, NULL);
    if (!path)
        return failure_errno(failure, journal->path);
    const char *folder = dirname(path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Some file systems cannot sync a folder, and say EINVAL. */
    bool is_synced = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL);
    if (!is_synced)
        failure_set_errno(failure, folder);
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    return is_synced;
}

static bool lock(const struct journal *journal, struct failure *failure)
{
    if (flock(journal->descriptor, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? refuse(journal, "another run is using this journal", failure)
                                    : failure_errno(failure, journal->path);
    struct stat status;
    if (fstat(journal->descriptor, &status) != 0)
        return failure_errno(failure, journal->path);
    if (!S_ISREG(status.st_mode))
        return refuse(journal, "a journal must be a regular file", failure);
    return status.st_nlink > 0 || refuse(journal, "another run has just removed it", failure);
}

/* ---- Records */

/* STEP_END means that no sound record starts there. */
static enum step read_record(struct journal *journal, uint64_t offset, struct span *content,
                             struct failure *failure)
{
    struct buffer *record = &journal->record;
    record->length = 0;
    if (!read_at(journal, offset, FRAME_SIZE, failure))
        return STEP_FAILED;
    if (record->length < FRAME_SIZE)
        return STEP_END;
    struct span rest = buffer_since(record, 1);
    size_t length = (size_t)record_take_number(&rest, sizeof(uint32_t));
    if (length > INT32_MAX)
        return STEP_END;
    if (!read_at(journal, offset + FRAME_SIZE, length + CHECKSUM_SIZE, failure))
        return STEP_FAILED;
    if (record->length < FRAME_SIZE + length + CHECKSUM_SIZE)
        return STEP_END;
    rest = buffer_since(record, FRAME_SIZE);
    *content = record_take_bytes(&rest, length);
    uint64_t checksum = XXH64(record->data, FRAME_SIZE + length, offset);
    return record_take_number(&rest, CHECKSUM_SIZE) == checksum ? STEP_OK : STEP_END;
}

static bool read_again(struct journal *journal, uint64_t offset, struct span *content,
                       struct failure *failure)
{
    enum step step = read_record(journal, offset, content, failure);
    return step == STEP_END ? fail_as_damaged(journal, offset, failure) : step == STEP_OK;
}

static void start_record(struct journal *journal, enum record_kind kind)
{
    journal->record.length = 0;
    buffer_add_byte(&journal->record, (int)kind);
    buffer_add_zeros(&journal->record, sizeof(uint32_t));
}

static bool write_record(struct journal *journal, struct failure *failure)
{
    struct buffer *record = &journal->record;
    uint32_t length = BSON_UINT32_TO_BE((uint32_t)(record->length - FRAME_SIZE));
    memcpy(record->data + 1, &length, sizeof length);
    record_add_number(record, XXH64(record->data, record->length, journal->end), CHECKSUM_SIZE);
    if (!write_at(journal, journal->end, buffer_span(record), failure))
        return false;
    journal->end += record->length;
    record->length = 0;
    return true;
}

/* Notes where the batch or the links at the journal's end lie. */
static void index_record(struct journal *journal, uint64_t documents)
{
    if (*journal->record.data == KIND_LINKS)
        array_push(&journal->link_offsets, journal->end);
    else
        array_push(&journal->batches, (struct journal_batch){journal->end, documents,
                                                             .round = journal->round_count - 1});
}

/* ---- Opening */

static void open_round(struct journal *journal, struct span new_collections)
{
    journal->round_count++;
    journal->is_in_round = true;
    buffer_add_span(&journal->new_collections, new_collections);
}

static bool keep_plan(struct journal *journal, struct span content, struct failure *failure)
{
    journal->plan_bytes.length = 0;
    buffer_add_span(&journal->plan_bytes, content);
    journal->has_plan = journal_read_plan(&journal->plan, buffer_span(&journal->plan_bytes));
    if (!journal->has_plan)
        return fail_as_damaged(journal, journal->end, failure);
    open_round(journal, journal->plan.new_collections);
    return true;
}

static bool check_document(const struct journal *journal, struct span document, bool needs_id,
                           struct failure *failure)
{
    bool has_bad_text;
    if (document.length == 0)
        return true;
    if (!document_check(document, &has_bad_text, failure))
        return failure_locate(failure, ((struct place){journal->path, PLACE_BYTE, journal->end}));
    return !needs_id || journal_id_of(document).type ||
           fail_as_damaged(journal, journal->end, failure);
}

static bool check_batch(struct journal *journal, struct span content, struct failure *failure)
{
    if (!journal_read_groups(&journal->read, content))
        return fail_as_damaged(journal, journal->end, failure);
    FOR_EACH (change, &journal->read.changes) {
        if (!check_document(journal, change->before, true, failure) ||
            !check_document(journal, change->after, true, failure))
            return false;
    }
    FOR_EACH (guard, &journal->read.guards) {
        if (!check_document(journal, guard->document, guard->kind != GUARD_KEY_IS_ABSENT, failure))
            return false;
    }
    uint64_t documents = 0;
    FOR_EACH (group, &journal->read.groups)
        documents += journal_count_documents(group);
    index_record(journal, documents);
    return true;
}

static bool take_mark(struct journal *journal, struct span content, struct failure *failure)
{
    uint64_t number =
        content.length < sizeof number ? UINT64_MAX : record_take_number(&content, sizeof number);
    if (number >= journal->batches.count)
        return fail_as_damaged(journal, journal->end, failure);
    struct journal_batch *batch = &journal->batches.items[number];
    batch->is_done = true;
    batch->has_skips = content.length > 0;
    batch->outcomes = journal->outcomes.length;
    if (batch->has_skips)
        journal_append_bytes(&journal->outcomes, content);
    return true;
}

static bool take_record(struct journal *journal, struct span content, struct failure *failure)
{
    char kind = *journal->record.data;
    bool is_between_rounds = journal->is_whole && !journal->is_in_round;
    if (kind == KIND_PLAN && !journal->has_plan)
        return keep_plan(journal, content, failure);
    if (kind == KIND_BATCH && journal->is_in_round)
        return check_batch(journal, content, failure);
    if (kind == KIND_DONE && is_between_rounds)
        return take_mark(journal, content, failure);
    if (kind == KIND_ROUND && is_between_rounds) {
        open_round(journal, content);
    } else if (kind == KIND_LINKS && journal->is_in_round) {
        index_record(journal, 0);
    } else if (kind == KIND_END && journal->is_in_round) {
        journal->is_in_round = false;
        journal->is_whole = true;
    } else if (kind != KIND_STARTED || !is_between_rounds) {
        return fail_as_damaged(journal, journal->end, failure);
    }
    return true;
}

/* The start of a head is all that a crash may leave of a new file. */
static bool read_head(struct journal *journal, struct failure *failure)
{
    if (!read_at(journal, 0, FIRST_HEAD.length, failure))
        return false;
    struct span head = buffer_span(&journal->record);
    if (memcmp(head.data, FIRST_HEAD.data, head.length) == 0)
        return true;
    if (head.length < FIRST_HEAD.length ||
        !(span_drop_prefix(&head, MAGIC) || span_drop_prefix(&head, FIRST_MAGIC)))
        return refuse(journal, "this file is no journal, and is left as it is", failure);
    journal->started_rounds = (size_t)record_take_number(&head, sizeof(uint16_t));
    uint64_t version = record_take_number(&head, sizeof(uint16_t));
    if (version == 0 || version > FORMAT_VERSION) {
        failure_set(failure, FAILURE_INPUT,
                    "its format version is %llu, and this oid reads up to %d; upgrade oid",
                    (unsigned long long)version, FORMAT_VERSION);
        return failure_locate(failure, ((struct place){journal->path, PLACE_FILE, 0}));
    }
    journal->stage = (enum journal_stage)head.data[0];
    return journal->stage == JOURNAL_PLANNING || journal->stage == JOURNAL_APPLYING ||
           journal->stage == JOURNAL_UNDOING || fail_as_damaged(journal, STATE_OFFSET, failure);
}

bool journal_open(struct journal *journal, const char *path, struct failure *failure)
{
    *journal = (struct journal){.path = path, .stage = JOURNAL_PLANNING, .end = FIRST_HEAD.length};
    journal->descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (journal->descriptor < 0)
        return errno == ENOENT || failure_errno(failure, path);
    if (!lock(journal, failure) || !read_head(journal, failure))
        return false;
    struct span content;
    enum step step;
    while ((step = read_record(journal, journal->end, &content, failure)) == STEP_OK) {
        /* A round that the head does not count has changed nothing, and is dropped. */
        if (*journal->record.data == KIND_ROUND && journal->round_count > journal->started_rounds)
            break;
        if (!take_record(journal, content, failure))
            return false;
        journal->end += journal->record.length;
    }
    if (step == STEP_FAILED)
        return false;
    bool lacks_a_round = journal->is_in_round || journal->round_count <= journal->started_rounds;
    if (lacks_a_round && journal->stage != JOURNAL_PLANNING)
        return fail_as_damaged(journal, journal->end, failure);
    return true;
}

void journal_close(struct journal *journal)
{
    if (journal->descriptor >= 0)
        close(journal->descriptor);
    buffer_free(&journal->new_collections);
    buffer_free(&journal->outcomes);
    array_free(&journal->batches);
    array_free(&journal->link_offsets);
    buffer_free(&journal->plan_bytes);
    buffer_free(&journal->record);
    journal_groups_free(&journal->read);
}

/* ---- Writing the plan */

static bool create(struct journal *journal, struct failure *failure)
{
    journal->descriptor = open(journal->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (journal->descriptor < 0)
        return failure_errno(failure, journal->path);
    if (lock(journal, failure))
        return true;
    close(journal->descriptor); /* it is another run's now, and not ours to discard */
    journal->descriptor = -1;
    return false;
}

static bool empty(struct journal *journal, struct failure *failure)
{
    /* Unless the emptying is durable, a crash could mix the records of two plans. */
    if (fchmod(journal->descriptor, 0600) != 0 || ftruncate(journal->descriptor, 0) != 0)
        return failure_errno(failure, journal->path);
    journal->batches.count = journal->link_offsets.count = journal->new_collections.length = 0;
    journal->round_count = 0;
    journal->end = FIRST_HEAD.length;
    return sync_file(journal, failure);
}

bool journal_begin(struct journal *journal, const struct journal_plan *plan,
                   struct failure *failure)
{
    bool is_ready = journal->descriptor < 0 ? create(journal, failure) : empty(journal, failure);
    if (!is_ready || !write_at(journal, 0, FIRST_HEAD, failure))
        return false;
    start_record(journal, KIND_PLAN);
    journal_append_plan(&journal->record, plan);
    return keep_plan(journal, buffer_since(&journal->record, FRAME_SIZE), failure) &&
           write_record(journal, failure);
}

bool journal_begin_round(struct journal *journal, struct span new_collections,
                         struct failure *failure)
{
    if (journal->round_count > MAX_LATER_ROUNDS)
        return refuse(journal, "this journal can take no more rounds; use a new one", failure);
    start_record(journal, KIND_ROUND);
    buffer_add_span(&journal->record, new_collections);
    open_round(journal, new_collections);
    return write_record(journal, failure);
}

static bool flush(struct journal *journal, struct failure *failure)
{
    uint64_t documents = journal->pending_documents;
    journal->pending_documents = 0;
    if (journal->record.length == 0)
        return true;
    index_record(journal, documents);
    return write_record(journal, failure);
}

static bool make_room(struct journal *journal, enum record_kind kind, struct failure *failure)
{
    const struct buffer *record = &journal->record;
    if (record->length > 0 && *record->data == (char)kind && record->length < RECORD_BYTES &&
        journal->pending_documents < BATCH_DOCUMENTS)
        return true;
    if (!flush(journal, failure))
        return false;
    start_record(journal, kind);
    return true;
}

bool journal_add_group(struct journal *journal, struct span group, uint64_t documents,
                       struct failure *failure)
{
    if (!make_room(journal, KIND_BATCH, failure))
        return false;
    if (group.length > INT32_MAX - RECORD_BYTES)
        return failure_limit(failure,
                             "the documents that must change together pass the limit of 2 GB");
    buffer_add_span(&journal->record, group);
    journal->pending_documents += documents;
    return true;
}

bool journal_add_link(struct journal *journal, struct span link, struct failure *failure)
{
    if (!make_room(journal, KIND_LINKS, failure))
        return false;
    journal_append_bytes(&journal->record, link);
    return true;
}

bool journal_end_round(struct journal *journal, struct failure *failure)
{
    if (!flush(journal, failure))
        return false;
    start_record(journal, KIND_END);
    if (!write_record(journal, failure) || !sync_file(journal, failure))
        return false;
    journal->is_in_round = false;
    journal->is_whole = true;
    return true;
}

void journal_discard(struct journal *journal)
{
    if (journal->descriptor >= 0 && !journal->is_whole)
        unlink(journal->path);
}

/* ---- Following it */

bool journal_enter(struct journal *journal, enum journal_stage stage, struct failure *failure)
{
    if (ftruncate(journal->descriptor, (off_t)journal->end) != 0) /* drops a torn mark */
        return failure_errno(failure, journal->path);
    if (journal->stage == JOURNAL_PLANNING) {
        /* The run that wrote the plan may have died before it could sync. */
        start_record(journal, KIND_STARTED);
        if (!write_record(journal, failure) || !sync_file(journal, failure) ||
            !sync_folder(journal, failure))
            return false;
    }
    journal->stage = stage;
    journal->has_entered = true;
    size_t later = journal->round_count - 1;
    const char state[] = {(char)(later >> 8), (char)later, 0, FORMAT_VERSION, (char)stage};
    return write_at(journal, STATE_OFFSET, (struct span){state, sizeof state}, failure) &&
           sync_file(journal, failure);
}

static bool restore_outcomes(struct journal *journal, const struct journal_batch *batch)
{
    struct span rest = buffer_since(&journal->outcomes, batch->outcomes);
    struct span outcomes;
    if (!journal_take_bytes(&rest, &outcomes) || outcomes.length != journal->read.groups.count)
        return false;
    for (size_t i = 0; i < outcomes.length; i++) {
        const char *stored = memchr(stored_outcomes, outcomes.data[i], sizeof stored_outcomes);
        if (!stored)
            return false;
        journal->read.groups.items[i].outcome = (enum atomic_outcome)(stored - stored_outcomes);
    }
    return true;
}

bool journal_read_batch(struct journal *journal, size_t number, struct failure *failure)
{
    const struct journal_batch *batch = &journal->batches.items[number];
    struct span content;
    if (!read_again(journal, batch->offset, &content, failure))
        return false;
    bool is_sound = journal_read_groups(&journal->read, content) &&
                    (!batch->has_skips || restore_outcomes(journal, batch));
    return is_sound || fail_as_damaged(journal, batch->offset, failure);
}

bool journal_mark_done(struct journal *journal, size_t number, struct failure *failure)
{
    start_record(journal, KIND_DONE);
    record_add_number(&journal->record, number, sizeof(uint64_t));
    size_t bare_length = journal->record.length;
    bool has_skips = false;
    FOR_EACH (group, &journal->read.groups) {
        has_skips |= group->outcome != ATOMIC_DONE;
        buffer_add_byte(&journal->record, stored_outcomes[group->outcome]);
    }
    if (!has_skips)
        journal->record.length = bare_length;
    return take_mark(journal, buffer_since(&journal->record, FRAME_SIZE), failure) &&
           write_record(journal, failure);
}

bool journal_visit_links(struct journal *journal, journal_link_visitor *visit, void *context,
                         struct failure *failure)
{
    FOR_EACH (offset, &journal->link_offsets) {
        struct span rest;
        if (!read_again(journal, *offset, &rest, failure))
            return false;
        for (struct span link; rest.length > 0;) {
            if (!journal_take_bytes(&rest, &link))
                return fail_as_damaged(journal, *offset, failure);
            if (!visit(context, link, failure))
                return false;
        }
    }
    return true;
}
