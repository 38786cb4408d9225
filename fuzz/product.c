/* All that ties the fuzzers to the interfaces of src/. */
#include "fuzz.h"

#include "commands/audit/audit.h"
#include "commands/rewrite.h"
#include "database/back_end.h"
#include "document/filter.h"
#include "document/text/printer.h"
#include "document/update.h"
#include "graph/rules.h"
#include "io/input.h"

#include <sys/stat.h>

static const struct source_options options;
static struct failure failure;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s: %s\n", what, failure.message);
        abort();
    }
}

static bool blames_data(const struct failure *fault)
{
    return fault->kind == FAILURE_INPUT || fault->kind == FAILURE_LIMIT;
}

/* ---- Scanning */

typedef void visitor(void *context, size_t collection, const struct document *document,
                     const struct outline *outline);

static bool visit_batch(struct batch *batch, visitor *visit, void *context, struct failure *fault)
{
    struct outline outline = {0};
    struct document document;
    enum step step;
    while ((step = batch_next(batch, &document, &outline, fault)) == STEP_OK)
        visit(context, batch->collection, &document, &outline);
    outline_free(&outline);
    return step == STEP_END;
}

static bool visit_part(struct source *source, const struct part *part, visitor *visit,
                       void *context, struct failure *fault)
{
    struct reader *reader = source_read(source, part, fault);
    if (!reader)
        return false;
    struct batch batch = {0};
    enum step step = STEP_OK;
    for (uint64_t sequence = 0; step == STEP_OK; sequence++) {
        step = reader_next(reader, &batch, fault);
        if (step == STEP_END)
            break;
        fuzz_require(batch.sequence == sequence, "a batch is out of sequence");
        if (!visit_batch(&batch, visit, context, fault))
            step = STEP_FAILED;
    }
    batch_free(&batch);
    reader_close(reader);
    return step == STEP_END;
}

/* The source has been listed. */
static bool visit_source(struct source *source, visitor *visit, void *context,
                         struct failure *fault)
{
    size_t count = listing_count(&source->listing);
    bool *wanted = xcalloc(count, sizeof *wanted);
    for (size_t i = 0; i < count; i++)
        wanted[i] = collection_has_documents(listing_at(&source->listing, i));
    part_array parts = {0};
    bool ok = source_plan(source, wanted, 1, &parts, fault);
    for (size_t i = 0; ok && i < parts.count; i++)
        ok = visit_part(source, &parts.items[i], visit, context, fault);
    array_free(&parts);
    free(wanted);
    return ok;
}

static bool visit_text(struct span text, visitor *visit, void *context, struct failure *fault)
{
    struct source *source = source_open_text("text", text, fault);
    if (!source)
        return false;
    bool ok = source_list(source, fault) && visit_source(source, visit, context, fault);
    source_close(source);
    return ok;
}

/* ---- What must hold of every document */

static bool is_sound(struct span bson, bool *has_bad_text)
{
    static const char padding[OUTLINE_PADDING];
    struct buffer copy = {0};
    buffer_add_span(&copy, bson);
    buffer_add(&copy, padding, sizeof padding);
    struct outline outline = {0};
    bool ok = outline_draw(&outline, (struct span){copy.data, bson.length}, &failure);
    *has_bad_text = outline.has_bad_text;
    outline_free(&outline);
    buffer_free(&copy);
    return ok;
}

static bool is_readable_decimal(struct value decimal)
{
    char text[BSON_DECIMAL128_STRING];
    value_decimal_text(text, decimal);
    return bson_decimal128_from_string(text, &(bson_decimal128_t){0});
}

/* BSON can hold a few things that text may not: a name that occurs twice, options of a regular
 * expression that are not letters, a decimal of too many digits, and the utmost depth. */
static bool is_beyond_text(struct value value, int depth)
{
    if (value.type == BSON_TYPE_REGEX) {
        struct span letters = value_regex_options(value);
        return span_run(letters, ascii_is_letter) < letters.length;
    }
    if (value.type == BSON_TYPE_DECIMAL128)
        return !is_readable_decimal(value);
    if (value.type == BSON_TYPE_CODEWSCOPE)
        return is_beyond_text(document_value(value_scope(value)), depth + 1);
    if (!value_is_container(value))
        return false;
    if (depth >= MAX_DEPTH)
        return true;

    struct cursor field;
    for (cursor_start(&field, value.bytes); cursor_next(&field);) {
        if (value.type == BSON_TYPE_DOCUMENT &&
            document_get(value.bytes, field.name).bytes.data != field.value.bytes.data)
            return true;
        if (is_beyond_text(field.value, depth + 1))
            return true;
    }
    return false;
}

static void keep_bson(void *out, size_t collection, const struct document *document,
                      const struct outline *outline)
{
    (void)collection;
    (void)outline;
    buffer_add_span(out, document->bson);
}

static void check_text(struct span bson, enum syntax syntax)
{
    struct buffer first = {0};
    struct buffer again = {0};
    struct buffer second = {0};
    if (printer_add_value(&first, document_value(bson), syntax)) {
        if (visit_text(buffer_span(&first), keep_bson, &again, &failure)) {
            fuzz_require(again.length > 0 && again.length == value_load32(again.data),
                         "the text is not one document");
            printer_add_value(&second, document_value(buffer_span(&again)), syntax);
            fuzz_require(span_equal(buffer_span(&first), buffer_span(&second)), "the text changed");
        } else {
            require(blames_data(&failure) && is_beyond_text(document_value(bson), 1),
                    "the text is unreadable");
        }
    }
    buffer_free(&first);
    buffer_free(&again);
    buffer_free(&second);
}

static void check_rewritten(void *context, struct span documents, bool is_paused)
{
    (void)context;
    (void)is_paused;
    while (documents.length > 0) {
        bool has_bad_text;
        require(is_sound(document_take(&documents), &has_bad_text),
                "the rewritten document is not sound");
    }
}

static uint64_t listed; /* findings and faults, in the audit under way */

static void count_finding(const struct listed_finding *finding)
{
    fuzz_require(finding->places.length > 0, "a finding has no place");
    listed++;
}

static void count_fault(void *context, const struct ref_row *row, const struct ref_fault *fault)
{
    (void)context;
    fuzz_require(row->kind == REF_REFERENCE && fault->verdict != REF_MATCHED, "a fault is none");
    listed++;
}

static uint64_t total_of(const struct findings *findings)
{
    uint64_t total = 0;
    for (size_t kind = 0; kind < FINDING_KINDS; kind++)
        total += findings->found[kind].count;
    FOR_EACH (field, &findings->odd_fields)
        total += odd_field_is_mixed(field);
    return total;
}

static void check_audit(const struct job *job)
{
    struct graph_options refs = {.on_fault = count_fault};
    struct audit_options everything = {.refs = &refs, .on_finding = count_finding};
    struct audit audit;
    listed = 0;
    require(audit_run(job, &everything, &audit, &failure), "the audit failed");
    uint64_t counted = 0;
    for (size_t i = 0; i < audit.rows.count; i++)
        counted += total_of(&audit.rows.items[i].findings);
    FOR_EACH (path, &audit.refs.rows)
        counted += refs_faults_of(path);
    fuzz_require(listed == counted, "the list and the counts disagree");
    audit_free(&audit);
}

/* The catalog has been read to its end, so a job may fail only where a collection is lost, or
 * there is no document to audit. */
static void check_jobs(const struct catalog *catalog, bool has_documents)
{
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        if (catalog_at(catalog, i)->collection->kind == COLLECTION_LOST)
            return;
    }
    if (!catalog_check(catalog, &failure))
        return;
    struct job job = {.catalog = catalog, .workspace = {1, 16 * WORKSPACE_MIN_MEMORY}};
    if (has_documents)
        check_audit(&job);

    struct rewrite rewrite = {
        .from = SHAPE_ANY, .to = SHAPE_UUID, .style = OUTPUT_BSON, .on_output = check_rewritten};
    require(rewrite_run(&job, &rewrite, &failure), "the rewrite failed");
}

/* ---- Reading files */

static void record_document(void *record, size_t collection, const struct document *document,
                            const struct outline *outline)
{
    fprintf(record, "%s: in %zu: ", failure_place_text(document->place).text, collection);
    fwrite(document->bson.data, 1, document->bson.length, record);
    if (outline->has_bad_text)
        return;
    for (enum syntax syntax = SYNTAX_RELAXED; syntax <= SYNTAX_SHELL; syntax++)
        check_text(document->bson, syntax);
}

static bool read_catalog(FILE *record, struct catalog *catalog, const char *path,
                         struct failure *fault)
{
    struct source *source = source_open(path, SOURCE_TO_READ, &options, fault);
    if (!source || !catalog_add(catalog, source, fault))
        return false;
    return visit_source(source, record_document, record, fault);
}

bool product_read_documents(FILE *record, const char *path)
{
    struct catalog catalog = {0};
    struct failure fault;
    long start = ftell(record);
    bool ok = read_catalog(record, &catalog, path, &fault);
    if (ok) {
        check_jobs(&catalog, ftell(record) > start);
    } else {
        fprintf(record, "\n%s", failure_text(&fault).text);
        fuzz_require(blames_data(&fault), failure_text(&fault).text);
    }
    catalog_free(&catalog);
    return ok;
}

bool product_read_gzip(FILE *record, const char *path)
{
    struct input input;
    require(input_open(&input, path, UNPACK_GZIP, &failure), "the file cannot be opened");
    bool ok = input_need(&input, SIZE_MAX, &failure) == STEP_END;
    if (ok)
        fwrite(input.window.data, 1, input.window.length, record);
    input_close(&input);
    return ok;
}

/* ---- Filters and updates */

/* Calls `check` with the text's first document and each later one. */
static void check_pairs(struct bytes text, void (*check)(struct span request, struct span stored))
{
    struct buffer documents = {0};
    if (!visit_text((struct span){text.data, text.size}, keep_bson, &documents, &failure))
        require(blames_data(&failure), "the text was not read");
    struct span rest = buffer_span(&documents);
    struct span request = rest.length > 0 ? document_take(&rest) : EMPTY_DOCUMENT;
    while (rest.length > 0)
        check(request, document_take(&rest));
    buffer_free(&documents);
}

static void check_filter(struct span request, struct span stored)
{
    struct filter filter = {0};
    if (filter_add(&filter, request, &failure)) {
        bool matches = filter_matches(&filter, stored);
        require(filter_add(&filter, request, &failure), "the filter was refused the second time");
        fuzz_require(filter_matches(&filter, stored) == matches, "the match changed");
    }
    filter_free(&filter);
}

void product_filter(struct bytes text)
{
    check_pairs(text, check_filter);
}

static bool starts_with_id(struct span bson)
{
    const size_t name_at = LENGTH_SIZE + 1;
    return bson.length > name_at && strcmp(bson.data + name_at, "_id") == 0;
}

static bool apply_update(struct buffer *out, struct span request, struct span stored)
{
    struct update update = {0};
    bool applied =
        update_compile(&update, request, &failure) && update_apply(out, &update, stored, &failure);
    update_free(&update);
    return applied;
}

static bool apply_replacement(struct buffer *out, struct span request, struct span stored)
{
    return update_replace(out, request, stored, &failure);
}

static void check_change(bool (*apply)(struct buffer *, struct span, struct span),
                         struct span request, struct span stored)
{
    struct buffer once = {0};
    struct buffer twice = {0};
    if (apply(&once, request, stored)) {
        bool has_bad_text;
        require(is_sound(buffer_span(&once), &has_bad_text) && !has_bad_text,
                "the result is not valid");
        fuzz_require(starts_with_id(buffer_span(&once)), "the result lost its _id");
        if (apply(&twice, request, buffer_span(&once)))
            fuzz_require(span_equal(buffer_span(&once), buffer_span(&twice)), "it changed again");
    }
    buffer_free(&once);
    buffer_free(&twice);
}

static void check_update(struct span request, struct span stored)
{
    if (!starts_with_id(stored))
        return;
    check_change(apply_update, request, stored);
    check_change(apply_replacement, request, stored);
}

void product_update(struct bytes text)
{
    check_pairs(text, check_update);
}

/* ---- Oplogs */

static void write_document(void *file, size_t collection, const struct document *document,
                           const struct outline *outline)
{
    (void)collection, (void)outline;
    fwrite(document->bson.data, 1, document->bson.length, file);
}

static char dump_folder[] = "/tmp/fuzz-oplog-XXXXXX";

/* It lasts until the next call. */
static const char *in_dump(const char *name)
{
    static char path[sizeof dump_folder + sizeof "/oplog.bson"];
    snprintf(path, sizeof path, "%s/%s", dump_folder, name);
    return path;
}

static void remove_dump(void)
{
    remove(in_dump("oplog.bson"));
    remove(in_dump("app/c.bson"));
    remove(in_dump("app"));
    remove(dump_folder);
}

static void write_bson(const char *name, struct span text)
{
    FILE *file = fopen(in_dump(name), "w");
    fuzz_require(file, "a file of the dump cannot be made");
    struct failure ignored; /* the documents before a fault are enough */
    visit_text(text, write_document, file, &ignored);
    fuzz_require(fclose(file) == 0, "a file of the dump cannot be written");
}

static void accept_document(void *context, size_t collection, const struct document *document,
                            const struct outline *outline)
{
    (void)context, (void)collection, (void)document, (void)outline;
}

static void make_dump(void)
{
    fuzz_require(mkdtemp(dump_folder) && mkdir(in_dump("app"), 0700) == 0, "there is no folder");
    atexit(remove_dump);
    write_bson("app/c.bson",
               SPAN("{_id: 1, x: 1, a: [1, [2], {k: 0}], o: {p: {}}, bin: BinData(0, 'AQID')}"));
}

void product_oplog(struct bytes text)
{
    static bool has_dump;
    if (!has_dump)
        make_dump();
    has_dump = true;
    write_bson("oplog.bson", (struct span){text.data, text.size});
    struct source *source = source_open(dump_folder, SOURCE_TO_READ, &options, &failure);
    if (!source || !visit_source(source, accept_document, NULL, &failure)) {
        require(blames_data(&failure), "the fault is not the data's");
        require(!strstr(failure.message, "bad BSON"), "an update has made unsound BSON");
    }
    source_close(source);
}

/* ---- Rules */

static void add_odd_names(struct catalog *catalog)
{
    static const struct source_methods methods;
    static const struct collection_name names[] = {
        {"app", "a"},    {"app", "a b"},        {"app", "a.b"}, {"app", "a:k"},
        {"app", "none"}, {"app", "a required"}, {"other", "a"}, {"other", "c"}};
    struct source *source = xmalloc(sizeof *source);
    source_init(source, &methods, SOURCE_DUMP);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        require(listing_add(&source->listing, (struct collection){.name = names[i]}, &failure),
                "a collection cannot be listed");
    require(catalog_add(catalog, source, &failure), "the source cannot be added");
}

static bool rewrite_rule(struct buffer *out, const struct catalog *catalog, struct span text)
{
    struct rules rules = {0};
    bool is_read = rules_require(&rules, catalog, text, &failure);
    if (is_read)
        rule_append(out, catalog, rules.list.items);
    else
        require(failure.column >= 1 && failure.column <= text.length + 1, "the column is wrong");
    rules_free(&rules);
    return is_read;
}

void product_rule(struct bytes text)
{
    static struct catalog catalog;
    if (catalog_count(&catalog) == 0)
        add_odd_names(&catalog);
    struct span rule = {text.data, text.size};
    struct buffer first = {0};
    struct buffer second = {0};
    if (!span_has(rule, '\0') && rewrite_rule(&first, &catalog, rule)) {
        require(rewrite_rule(&second, &catalog, buffer_span(&first)), "a rule is not read back");
        fuzz_require(span_equal(buffer_span(&first), buffer_span(&second)), "a rule has changed");
    }
    buffer_free(&first);
    buffer_free(&second);
}
