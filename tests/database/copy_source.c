/* copy_source SOURCE NEW_DUMP [interleave]
 *
 * Copies each collection and view. With a third argument the parts take turns, a batch each. */
#include "database/source.h"
#include "database/writer.h"

struct copy {
    struct source *from;
    struct dump_writer *to;
    ARRAY(bool) wanted;
    struct batch batch;
    struct outline outline;
    struct failure failure;
};

static bool define_all(struct copy *copy)
{
    size_t count = listing_count(&copy->from->listing);
    for (size_t i = 0; i < count; i++) {
        const struct collection *collection = listing_at(&copy->from->listing, i);
        array_push(&copy->wanted, collection_has_documents(collection));
        if (!writer_define(copy->to, collection, &copy->failure))
            return false;
    }
    return true;
}

static enum step copy_batch(struct copy *copy, struct reader *reader)
{
    enum step step = reader_next(reader, &copy->batch, &copy->failure);
    if (step != STEP_OK)
        return step;
    struct document document;
    while ((step = batch_next(&copy->batch, &document, &copy->outline, &copy->failure)) ==
           STEP_OK) {
        if (!writer_append(copy->to, copy->batch.collection, document.bson, &copy->failure))
            return STEP_FAILED;
    }
    return step == STEP_END ? STEP_OK : STEP_FAILED;
}

/* Takes a batch from each part in turn, until all have ended. */
static bool copy_parts(struct copy *copy, const struct part *parts, size_t count)
{
    struct reader **readers = (struct reader **)xcalloc(count, sizeof(struct reader *));
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        readers[i] = source_read(copy->from, &parts[i], &copy->failure);
        ok = readers[i] != NULL;
    }
    for (size_t i = 0, open = count; ok && open > 0; i = (i + 1) % count) {
        enum step step = readers[i] ? copy_batch(copy, readers[i]) : STEP_OK;
        ok = step != STEP_FAILED;
        if (step == STEP_END) {
            reader_close(readers[i]);
            readers[i] = NULL;
            open--;
        }
    }
    for (size_t i = 0; i < count; i++)
        reader_close(readers[i]);
    free((void *)readers);
    return ok;
}

static bool run(struct copy *copy, const char *from, const char *to, bool interleaves)
{
    static const struct source_options options;
    copy->from = source_open(from, SOURCE_TO_READ, &options, &copy->failure);
    if (!copy->from || !source_list(copy->from, &copy->failure))
        return false;
    copy->to = writer_create(to, copy->from->server_version, &copy->failure);
    if (!copy->to || !define_all(copy))
        return false;

    part_array parts = {0};
    bool ok = source_plan(copy->from, copy->wanted.items, 1, &parts, &copy->failure);
    size_t count = parts.count;
    size_t at_once = interleaves ? count : 1;
    for (size_t i = 0; ok && i < count; i += at_once)
        ok = copy_parts(copy, parts.items + i, at_once);
    array_free(&parts);
    return ok && writer_commit(copy->to, &copy->failure);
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
    writer_close(copy.to);
    source_close(copy.from);
    batch_free(&copy.batch);
    outline_free(&copy.outline);
    array_free(&copy.wanted);
    return ok ? 0 : 2;
}
