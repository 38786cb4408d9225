/* copy_source SOURCE NEW_DUMP [interleave]
 *
 * Copies each collection and view. With a third argument the parts take turns, a batch each. */
#include "database/source.h"

struct copy {
    struct source *from;
    struct source *to;
    struct buffer wanted;
    struct batch batch;
    struct outline outline;
    struct failure failure;
};

static bool define_all(struct copy *copy)
{
    size_t count = listing_count(&copy->from->listing);
    for (size_t i = 0; i < count; i++) {
        const struct collection *collection = listing_at(&copy->from->listing, i);
        buffer_add(&copy->wanted, &(bool){collection_has_documents(collection)}, sizeof(bool));
        if (!source_define(copy->to, collection, &copy->failure))
            return false;
    }
    return buffer_check(&copy->wanted, &copy->failure);
}

static enum step copy_batch(struct copy *copy, struct scan *scan)
{
    enum step step = scan_next(scan, &copy->batch, &copy->failure);
    if (step != STEP_OK)
        return step;
    struct document document;
    while ((step = batch_next(&copy->batch, &document, &copy->outline, &copy->failure)) ==
           STEP_OK) {
        if (!source_append(copy->to, copy->batch.collection, document.bson, &copy->failure))
            return STEP_FAILED;
    }
    return step == STEP_END ? STEP_OK : STEP_FAILED;
}

/* Takes a batch from each part in turn, until all have ended. */
static bool copy_parts(struct copy *copy, const struct part *parts, size_t count)
{
    struct scan **scans = (struct scan **)calloc(count + 1, sizeof(struct scan *));
    if (!scans)
        return failure_memory(&copy->failure);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        scans[i] = source_scan(copy->from, &parts[i], &copy->failure);
        ok = scans[i] != NULL;
    }
    for (size_t i = 0, open = count; ok && open > 0; i = (i + 1) % count) {
        enum step step = scans[i] ? copy_batch(copy, scans[i]) : STEP_OK;
        ok = step != STEP_FAILED;
        if (step == STEP_END) {
            scan_close(scans[i]);
            scans[i] = NULL;
            open--;
        }
    }
    for (size_t i = 0; i < count; i++)
        scan_close(scans[i]);
    free((void *)scans);
    return ok;
}

static bool run(struct copy *copy, const char *from, const char *to, bool interleaves)
{
    static const struct source_options options;
    copy->from = source_open(from, SOURCE_TO_READ, &options, &copy->failure);
    if (!copy->from || !source_list(copy->from, &copy->failure))
        return false;
    copy->to = source_create(to, copy->from->server_version, &copy->failure);
    if (!copy->to || !define_all(copy))
        return false;

    struct buffer parts = {0};
    bool ok = source_plan(copy->from, BUFFER_ITEMS(copy->wanted, bool), 1, &parts, &copy->failure);
    size_t count = BUFFER_COUNT(parts, struct part);
    size_t at_once = interleaves ? count : 1;
    for (size_t i = 0; ok && i < count; i += at_once)
        ok = copy_parts(copy, BUFFER_ITEMS(parts, struct part) + i, at_once);
    buffer_free(&parts);
    return ok && source_commit(copy->to, &copy->failure);
}

int main(int count, char **arguments)
{
    if (count < 3) {
        fputs("usage: copy_source SOURCE NEW_DUMP [interleave]\n", stderr);
        return 2;
    }
    struct copy copy = {0};
    bool ok = run(&copy, arguments[1], arguments[2], count > 3);
    if (!ok)
        fprintf(stderr, "%s\n", failure_text(&copy.failure).text);
    source_close(copy.to);
    source_close(copy.from);
    batch_free(&copy.batch);
    outline_free(&copy.outline);
    buffer_free(&copy.wanted);
    return ok ? 0 : 2;
}
