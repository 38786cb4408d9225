#include "commands/collection/import.h"

#include "database/live.h"
#include "document/codes.h"
#include "document/id_rules.h"
#include "document/text/printer.h"

/* An insertion is one transaction or one bulk write. Beyond this size, it would be no faster. */
#define INSERTION_BYTES ((size_t)8 << 20)
#define INSERTION_DOCUMENTS 50000

struct importer {
    const struct job *job;
    const struct import *import;
    struct import_counts *counts;

    struct query everything;
    struct batch batch;
    struct outline outline;
    uint64_t input_size;
    uint64_t input_done;

    struct insertion insertion;
    uint64_t first_index; /* that of the insertion's first document, among all */
    struct buffer message;
    bool saw_custom_id;
    bool checked_sharding;
};

static bool has_stopped(const struct importer *importer)
{
    return importer->import->ordered && importer->counts->refused > 0;
}

static const char *refusal_message(struct importer *importer, const struct insertion_entry *entry,
                                   struct value id)
{
    if (entry->message != NO_MESSAGE)
        return importer->insertion.messages.data + entry->message;
    if (entry->code != CODE_DUPLICATE_KEY)
        return "";
    importer->message.length = 0;
    struct collection_name name = importer->import->target->name;
    buffer_format(&importer->message,
                  "E11000 duplicate key error collection: %s.%s index: _id_ dup key: { _id: ",
                  name.database, name.name);
    printer_add_value(&importer->message, id, SYNTAX_SERVER);
    buffer_add(&importer->message, " }", sizeof " }");
    return importer->message.data;
}

static void report_outcomes(struct importer *importer)
{
    const struct import_hooks *hooks = &importer->import->hooks;
    const struct insertion *insertion = &importer->insertion;
    for (size_t i = 0; i < insertion_count(insertion) && !has_stopped(importer); i++) {
        const struct insertion_entry *entry = insertion_entry(insertion, i);
        struct value id = document_get(insertion_document(insertion, entry), SPAN("_id"));
        if (entry->state == ENTRY_PENDING && importer->import->ordered)
            break;
        if (entry->state == ENTRY_INSERTED) {
            importer->counts->inserted++;
            hooks->on_inserted(hooks->context, id);
        } else if (entry->state == ENTRY_UNCERTAIN) {
            importer->counts->uncertain++;
        } else if (entry->state == ENTRY_REFUSED) {
            importer->counts->refused++;
            hooks->on_refused(hooks->context, importer->first_index + i, entry->code,
                              refusal_message(importer, entry, id));
        }
    }
}

static void check_sharding(struct importer *importer)
{
    if (importer->checked_sharding || !importer->saw_custom_id || importer->counts->inserted == 0)
        return;
    importer->checked_sharding = true;
    const struct import *import = importer->import;
    struct buffer key = {0};
    source_append_loose_shard_key(import->target->source, import->target->name, &key);
    if (key.length > 0)
        import->hooks.on_loose_shard_key(import->hooks.context, buffer_span(&key));
    buffer_free(&key);
}

static bool has_pending(const struct insertion *insertion)
{
    for (size_t i = 0; i < insertion_count(insertion); i++) {
        if (insertion_entry(insertion, i)->state == ENTRY_PENDING)
            return true;
    }
    return false;
}

/* Writes what waits. It leaves the failure alone unless it fails. */
static bool flush(struct importer *importer, struct failure *failure)
{
    const struct import *import = importer->import;
    struct insertion *insertion = &importer->insertion;
    struct failure write_failure;
    bool written = true;
    if (has_pending(insertion))
        written = source_insert(import->target->source, import->target->name, insertion,
                                import->ordered, &write_failure);
    report_outcomes(importer);
    check_sharding(importer);
    importer->first_index += insertion_count(insertion);
    insertion->entries.count = insertion->documents.length = insertion->messages.length = 0;
    if (!written)
        *failure = write_failure;
    return written;
}

/* Refuses the entry if that takes no look at the collection. */
static void check_entry(struct importer *importer, struct insertion_entry *entry)
{
    struct insertion *insertion = &importer->insertion;
    /* A server keeps any bytes as text. A file would take them for damage. */
    bool keeps_bad_text = importer->import->target->source->kind == SOURCE_SERVER;
    struct failure refusal;
    if (insertion_document(insertion, entry).length > MAX_DOCUMENT_SIZE)
        insertion_refuse(insertion, entry, CODE_OBJECT_TOO_LARGE, "with its _id, " TOO_LARGE);
    else if (importer->outline.has_bad_text && !keeps_bad_text)
        insertion_refuse(insertion, entry, CODE_BAD_VALUE,
                         "the document has text that is not UTF-8, which a file cannot hold");
    else if (!id_rules_check(importer->outline.document, &refusal))
        insertion_refuse(insertion, entry, refusal.code, refusal.message);
}

/* Adds the document that is in the outline. */
static bool add_document(struct importer *importer, struct failure *failure)
{
    struct insertion *insertion = &importer->insertion;
    struct value id = importer->outline.id;
    objectid_t fresh;
    if (id.type != TYPE_MISSING) {
        importer->saw_custom_id = true;
    } else {
        objectid_status_t status = objectid_new(&fresh);
        if (status != OBJECTID_OK)
            return failure_system(failure, "cannot make an id: %s",
                                  objectid_status_message(status));
        id = value_of_id(&fresh);
    }

    struct insertion_entry entry = {.offset = insertion->documents.length};
    id_rules_build_with_id(&insertion->documents, importer->outline.document, id);
    check_entry(importer, &entry);
    array_push(&insertion->entries, entry);

    bool is_full = insertion->documents.length >= INSERTION_BYTES ||
                   insertion_count(insertion) >= INSERTION_DOCUMENTS;
    bool must_stop = importer->import->ordered && entry.state == ENTRY_REFUSED;
    if (is_full || must_stop)
        return flush(importer, failure);
    return true;
}

static bool add_batch(struct importer *importer, struct failure *failure)
{
    while (!has_stopped(importer)) {
        struct document document;
        enum step step = batch_next(&importer->batch, &document, &importer->outline, failure);
        if (step != STEP_OK)
            return step == STEP_END;
        if (!add_document(importer, failure))
            return false;
    }
    return true;
}

static void tell_progress(struct importer *importer)
{
    const struct progress_hook *hook = &importer->job->on_progress;
    importer->input_done += importer->batch.input_done;
    if (!hook->call)
        return;
    double share = -1;
    if (importer->input_size > 0 && importer->input_done <= importer->input_size)
        share = (double)importer->input_done / (double)importer->input_size;
    hook->call(hook->context, importer->first_index + insertion_count(&importer->insertion), share);
}

static bool add_from_reader(struct importer *importer, struct reader *reader,
                            struct failure *failure)
{
    const struct import_hooks *hooks = &importer->import->hooks;
    while (!has_stopped(importer)) {
        struct failure fault;
        hooks->before_read();
        enum step step = reader_next(reader, &importer->batch, &fault);
        hooks->after_read();
        if (step == STEP_END)
            return true;
        if (!add_batch(importer, failure))
            return false;
        if (step == STEP_FAILED && !has_stopped(importer)) {
            *failure = fault;
            catalog_blame(NULL, failure);
            return false;
        }
        if (importer->batch.is_paused && !flush(importer, failure))
            return false;
        tell_progress(importer);
    }
    return true;
}

/* A collection that is read into itself refuses every document, unless it is a time series. A scan
 * of that would meet its own copies for ever. But there a query reads all before it gives any,
 * since it has to sort. Two URIs may well be one server, so only the names can tell. */
static struct reader *open_reader(const struct importer *importer, const struct part *part,
                                  struct failure *failure)
{
    struct source *source = catalog_source(importer->job->catalog, 0);
    const struct collection_target *target = importer->import->target;
    if (source->kind != SOURCE_SERVER || target->source->kind != SOURCE_SERVER)
        return source_read(source, part, failure);
    const struct collection *collection = listing_at(&source->listing, part->collection);
    if (collection->kind == COLLECTION_TIME_SERIES &&
        strcmp(collection->name.database, target->name.database) == 0 &&
        strcmp(collection->name.name, target->name.name) == 0)
        return source_query(source, collection->name, &importer->everything, failure);
    return source_read(source, part, failure);
}

static bool add_part(struct importer *importer, const struct part *part, struct failure *failure)
{
    const struct import_hooks *hooks = &importer->import->hooks;
    hooks->before_read();
    struct reader *reader = open_reader(importer, part, failure);
    hooks->after_read();
    if (!reader) {
        catalog_blame(NULL, failure);
        return false;
    }
    bool ok = add_from_reader(importer, reader, failure);
    reader_close(reader);
    return ok;
}

static bool plan(const struct catalog *catalog, bool *wanted, part_array *parts,
                 struct failure *failure)
{
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        const struct collection *collection = entry->collection;
        if (entry->is_selected && collection->kind == COLLECTION_LOST)
            return failure_input(failure, "%s: %s", collection->file, collection->reason);
        wanted[i] = entry->is_selected && collection_has_documents(collection);
    }
    struct source *source = catalog_source(catalog, 0);
    return source_check(source, failure) && source_plan(source, wanted, 1, parts, failure);
}

static bool add_source(struct importer *importer, struct failure *failure)
{
    const struct catalog *catalog = importer->job->catalog;
    bool *wanted = xcalloc(catalog_count(catalog), sizeof *wanted);
    part_array planned = {0};
    importer->import->hooks.before_read();
    bool ok = plan(catalog, wanted, &planned, failure);
    importer->import->hooks.after_read();

    FOR_EACH (part, &planned)
        importer->input_size += part->size;
    for (size_t i = 0; ok && i < planned.count && !has_stopped(importer); i++)
        ok = add_part(importer, &planned.items[i], failure);
    batch_free(&importer->batch);
    array_free(&planned);
    free(wanted);
    return ok;
}

bool import_run(const struct job *job, const struct import *import, struct import_counts *counts,
                struct failure *failure)
{
    struct importer importer = {.job = job, .import = import, .counts = counts};
    importer.everything = query_for(EMPTY_DOCUMENT, 0);
    bool ok = add_source(&importer, failure);
    bool had_stopped = has_stopped(&importer);
    if (!flush(&importer, failure))
        ok = false;
    else if (!had_stopped && has_stopped(&importer))
        ok = true; /* any fault lies beyond the refusal that ends the import */
    outline_free(&importer.outline);
    array_free(&importer.insertion.entries);
    buffer_free(&importer.insertion.documents);
    buffer_free(&importer.insertion.messages);
    buffer_free(&importer.message);
    return ok;
}

/* The scan checks each document before it calls this. */
static bool accept_document(void *unused, struct task *task, struct failure *failure)
{
    (void)unused;
    (void)task;
    (void)failure;
    return true;
}

bool import_dry_run(const struct catalog *catalog, struct failure *failure)
{
    struct job job = {.catalog = catalog, .workspace = {1, WORKSPACE_MIN_MEMORY}};
    return scan_documents(&job, &(struct scan_spec){.on_document = accept_document}, failure);
}
