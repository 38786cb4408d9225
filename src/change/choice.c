#include "change/choice.h"

#include "base/utf8.h"
#include "change/plan.h"
#include "document/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct chooser_worker {
    WORKER_STATE ARRAY(struct filter) filters; /* for each choice */
    struct buffer scratch;
};

void choice_array_free(choice_array *choices)
{
    FOR_EACH (choice, choices)
        buffer_free(&choice->filter);
    array_free(choices);
}

static bool find_collection(const struct catalog *catalog, struct span name, size_t *found,
                            struct failure *failure)
{
    struct span rest = name;
    if (!catalog_take_name(catalog, &rest, found, failure))
        return false;
    const struct catalog_entry *entry = catalog_at(catalog, *found);
    if (rest.length > 0)
        return failure_request(
            failure, "'%s' is a path, and no collection; to go by a field, write a filter",
            utf8_excerpt(name).text);
    if (entry->is_excluded)
        return failure_request(failure, "that collection is excluded");
    if (change_is_internal(entry->collection->name) || entry->collection->kind != COLLECTION_PLAIN)
        return failure_request(failure, "documents of that collection cannot be selected");
    return true;
}

bool chooser_start(struct chooser *chooser, const choice_array *choices,
                   const struct catalog *catalog, size_t threads, struct failure *failure)
{
    *chooser = (struct chooser){
        .choices = choices,
        .catalog = catalog,
        .collections = xcalloc(choices->count, sizeof *chooser->collections),
        .has_matched = xcalloc(choices->count, sizeof *chooser->has_matched),
        .workers =
            worker_states(&(struct job){.workspace.threads = threads}, sizeof *chooser->workers),
        .worker_count = threads,
    };
    for (size_t i = 0; i < choices->count; i++) {
        const struct choice *choice = &choices->items[i];
        bool ok = find_collection(catalog, choice->collection, &chooser->collections[i], failure);
        for (size_t worker = 0; ok && choice->kind == CHOICE_FILTER && worker < threads; worker++) {
            array_pad(&chooser->workers[worker].filters, i + 1);
            ok = filter_add(array_last(&chooser->workers[worker].filters),
                            buffer_span(&choice->filter), failure);
        }
        if (!ok) {
            failure_within(failure, "%s", utf8_excerpt(span_of(choice->text)).text);
            return false;
        }
    }
    return true;
}

void chooser_free(struct chooser *chooser)
{
    for (size_t i = 0; i < chooser->worker_count; i++) {
        FOR_EACH (filter, &chooser->workers[i].filters)
            filter_free(filter);
        array_free(&chooser->workers[i].filters);
        buffer_free(&chooser->workers[i].scratch);
    }
    free(chooser->workers);
    free(chooser->collections);
    free((void *)chooser->has_matched);
}

static bool is_in_share(double share, const struct task *task, struct buffer *scratch)
{
    scratch->length = 0;
    key_append(scratch,
               task->outline.id.type ? task->outline.id : document_value(task->document.bson));
    return (double)(XXH3_64bits(scratch->data, scratch->length) >> 11) < share * 0x1p53;
}

static bool matches(const struct chooser *chooser, size_t number, const struct task *task)
{
    const struct choice *choice = &chooser->choices->items[number];
    struct chooser_worker *worker = &chooser->workers[task->worker];
    if (choice->kind == CHOICE_FILTER)
        return filter_matches(&worker->filters.items[number], task->document.bson);
    if (choice->kind == CHOICE_SHARE)
        return is_in_share(choice->share, task, &worker->scratch);
    if (task->outline.id.type == TYPE_MISSING)
        return false;
    struct fingerprint print = fingerprint_of(task->outline.id, &worker->scratch);
    return memcmp(&print.key, &choice->id, sizeof choice->id) == 0;
}

bool chooser_takes(const struct chooser *chooser, struct task *task, bool *is_taken,
                   struct failure *failure)
{
    size_t collection = catalog_at(chooser->catalog, task->collection)->namesake;
    *is_taken = false;
    for (size_t i = 0; i < chooser->choices->count; i++) {
        if (chooser->collections[i] != collection)
            continue;
        if (!task->outline.is_drawn && chooser->choices->items[i].kind == CHOICE_FILTER &&
            !scan_outline(task, failure))
            return false;
        if (!matches(chooser, i, task))
            continue;
        *is_taken = true;
        if (!chooser->has_matched[i])
            chooser->has_matched[i] = true;
    }
    return true;
}

bool chooser_require_matches(const struct chooser *chooser, struct failure *failure)
{
    for (size_t i = 0; i < chooser->choices->count; i++) {
        if (!chooser->has_matched[i])
            return failure_request(failure, "%s selects no document",
                                   utf8_excerpt(span_of(chooser->choices->items[i].text)).text);
    }
    return true;
}
