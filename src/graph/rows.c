/* Gathers the workers' tallies into a row for each path, and judges them by the row's targets. */
#include "exec/record_codec.h"
#include "graph/state.h"

/* A site that has values. The same path in the dumps of two shards is two sites, and one row. */
struct site {
    uint32_t number;
    size_t collection;
    struct collection_name name;
    size_t database;
    char *path;
};

static size_t worker_count(const struct refs_search *search)
{
    return search->job->workspace.threads;
}

static size_t site_count(const struct refs_search *search)
{
    return path_tree_count(search->paths) + refs_declaration_count(search->options);
}

/* ---- Sites */

static bool has_values(const struct refs_search *search, uint32_t path)
{
    for (size_t i = 0; i < worker_count(search); i++) {
        const struct buffer *flags = &search->workers[i].has_values;
        if (path < flags->length && flags->data[path])
            return true;
    }
    return false;
}

/* Takes over the path's text, which is NULL if memory ran out. */
static bool add_site(const struct refs_search *search, struct buffer *sites, uint32_t number,
                     size_t entry, char *path, struct failure *failure)
{
    if (!path)
        return failure_memory(failure);
    size_t collection = search->members[entry].collection;
    struct site *site = collection == NO_COLLECTION ? NULL : buffer_extend(sites, sizeof *site);
    if (!site) {
        free(path);
        return buffer_check(sites, failure);
    }
    const struct catalog_entry *own = catalog_at(search->job->catalog, collection);
    *site = (struct site){number, collection, own->collection->name, own->database, path};
    return true;
}

static bool list_sites(struct refs_search *search, struct buffer *sites, struct failure *failure)
{
    for (uint32_t path = 0; path < path_tree_count(search->paths); path++) {
        if (!has_values(search, path))
            continue;
        struct buffer text = {0};
        path_tree_append(search->paths, path, PATH_ESCAPED, &text);
        buffer_add_byte(&text, '\0');
        if (text.failed)
            buffer_free(&text);
        if (!add_site(search, sites, path, path_tree_at(search->paths, path)->collection, text.data,
                      failure))
            return false;
    }
    for (uint32_t i = 0; i < refs_declaration_count(search->options); i++) {
        const struct ref_declaration *declared = refs_declaration_at(search->options, i);
        if (!add_site(search, sites, SITE_DECLARED | i, declared->collection,
                      strdup(declared->path), failure))
            return false;
    }
    return true;
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left;
    const struct site *b = right;
    int order = a->database == b->database ? 0 : strcmp(a->name.database, b->name.database);
    if (order == 0 && a->database != b->database)
        order = a->database < b->database ? -1 : 1;
    order = order ? order : strcmp(a->name.name, b->name.name);
    order = order ? order : strcmp(a->path, b->path);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* A path that has values counts once, whether or not its collection is selected. */
static void count_namings(struct refs_search *search, const struct site *sites, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct site *site = &sites[i];
        bool is_repeat = i > 0 && site[-1].collection == site->collection &&
                         strcmp(site[-1].path, site->path) == 0;
        if (is_repeat || site->number & SITE_DECLARED)
            continue;
        struct named named = naming_find(&search->naming, site->database, span_of(site->path));
        if (named.collection != NO_NAME)
            search->members[named.collection].times_named++;
    }
}

static void declare(const struct refs_search *search, struct ref_row *row, uint32_t index)
{
    const struct ref_declaration *declared = refs_declaration_at(search->options, index);
    row->basis = BASIS_DECLARED;
    row->kind =
        declared->targets.length > 0 || declared->absent.length > 0 ? REF_REFERENCE : REF_UNKNOWN;
    row->is_unjudged = declared->is_unjudged;
    row->fits_nothing = true;
    buffer_add_span(&row->targets, buffer_span(&declared->targets));
    buffer_add_span(&row->absent, buffer_span(&declared->absent));
    for (size_t i = 0; i < worker_count(search); i++) {
        const struct buffer *counts = &search->workers[i].undeclared;
        row->values += counts->length > 0 ? BUFFER_ITEMS(*counts, uint64_t)[index] : 0;
        row->fits_nothing &= counts->length == 0 || !search->workers[i].has_fitted.data[index];
    }
}

/* The rows take over the texts that they need. */
static bool add_rows(struct refs_search *search, struct site *sites, size_t count,
                     struct failure *failure)
{
    struct buffer *rows = &search->refs->rows;
    struct ref_row *row = NULL;
    for (struct site *site = sites; site < sites + count; site++) {
        if (!catalog_at(search->job->catalog, site->collection)->is_selected)
            continue;
        if (!row || row->collection != site->collection || strcmp(row->path, site->path) != 0) {
            if (!(row = buffer_extend(rows, sizeof *row)))
                return failure_memory(failure);
            *row = (struct ref_row){
                .collection = site->collection, .path = site->path, .basis = BASIS_NONE};
            site->path = NULL;
        }
        if (site->number & SITE_DECLARED)
            declare(search, row, site->number & ~SITE_DECLARED);
        search->rows_of_sites[refs_site_index(search, site->number)] =
            (uint32_t)refs_count(search->refs) - 1;
    }
    return true;
}

static bool start_rows(struct refs_search *search, struct failure *failure)
{
    search->rows_of_sites = calloc(site_count(search) + 1, sizeof *search->rows_of_sites);
    if (!search->rows_of_sites)
        return failure_memory(failure);
    for (size_t i = 0; i < site_count(search); i++)
        search->rows_of_sites[i] = NO_ROW;
    struct buffer list = {0};
    bool is_listed = list_sites(search, &list, failure);
    struct site *sites = BUFFER_ITEMS(list, struct site);
    size_t count = BUFFER_COUNT(list, struct site);
    if (count > 1)
        qsort(sites, count, sizeof *sites, compare_sites);
    count_namings(search, sites, count);
    bool is_done = is_listed && (count == 0 || add_rows(search, sites, count, failure));
    for (size_t i = 0; i < count; i++)
        free(sites[i].path);
    buffer_free(&list);
    return is_done;
}

/* ---- Judging */

bool rows_has_target(const struct ref_row *row, size_t collection)
{
    for (size_t i = 0; i < refs_target_count(row); i++) {
        if (refs_target(row, i) == collection)
            return true;
    }
    return false;
}

bool rows_judge(const struct ref_row *row, struct holding holding, uint32_t pin, uint32_t flags,
                enum ref_verdict *verdict)
{
    bool is_pinned = row->basis == BASIS_CONVENTION && pin != PIN_NONE;
    *verdict = REF_DANGLING;
    for (size_t i = 0; i < holding.count && *verdict != REF_MATCHED; i++) {
        size_t collection = holding.items[i] / 2;
        if (is_pinned ? collection == pin : rows_has_target(row, collection))
            *verdict = holding.items[i] % 2 || flags & USE_IS_KEY ? REF_MATCHED : REF_WRONG_TYPE;
    }
    return *verdict != REF_DANGLING || !(flags & USE_IS_ZERO);
}

static bool count_tally(struct ref_row *row, const struct tally *tally, struct buffer *scratch)
{
    enum ref_verdict verdict;
    if (!rows_judge(row, tally->holding, tally->pin, tally->flags, &verdict))
        return true;
    row->values += tally->count;
    if (row->kind != REF_REFERENCE)
        return true;
    row->counts[verdict] += tally->count;
    row->matched_keys += verdict == REF_MATCHED && tally->flags & USE_IS_NO_ID ? tally->count : 0;
    for (size_t i = 0; verdict != REF_MATCHED && i < examples_count(&tally->examples); i++) {
        scratch->length = 0;
        buffer_add_byte(scratch, (int)verdict);
        buffer_add_span(scratch, examples_at(&tally->examples, i));
        examples_add(&row->examples, REFS_EXAMPLES, examples_rank(&tally->examples, i),
                     buffer_span(scratch));
    }
    return !scratch->failed;
}

struct ref_fault refs_example(const struct ref_row *row, size_t index)
{
    struct span bytes = examples_at(&row->examples, index);
    return rows_take_fault(&bytes);
}

void rows_append_fault(struct buffer *out, const struct ref_fault *fault)
{
    buffer_add_byte(out, (int)fault->verdict);
    record_add_value(out, fault->id);
    record_add_value(out, fault->value);
}

struct ref_fault rows_take_fault(struct span *bytes)
{
    struct ref_fault fault;
    fault.verdict = (enum ref_verdict)record_take_number(bytes, 1);
    fault.id = record_take_value(bytes);
    fault.value = record_take_value(bytes);
    return fault;
}

static void sort_targets(const struct catalog *catalog, struct ref_row *row)
{
    size_t *targets = BUFFER_ITEMS(row->targets, size_t);
    for (size_t i = 1; i < refs_target_count(row); i++) {
        size_t target = targets[i];
        size_t at = i;
        for (; at > 0 && catalog_compare_names(catalog, target, targets[at - 1]) < 0; at--)
            targets[at] = targets[at - 1];
        targets[at] = target;
    }
}

static bool judge_row(const struct refs_search *search, struct ref_row *row,
                      struct tally *const *tallies, size_t count, struct failure *failure)
{
    if (row->basis != BASIS_DECLARED && !rules_apply(search, row, tallies, count, failure))
        return false;
    sort_targets(search->job->catalog, row);
    struct buffer scratch = {0};
    bool is_whole = !row->targets.failed && !row->absent.failed;
    for (size_t i = 0; i < count; i++)
        is_whole &= count_tally(row, tallies[i], &scratch);
    buffer_free(&scratch);
    return is_whole || failure_memory(failure);
}

static int compare_tallies(const void *left, const void *right)
{
    uint32_t a = (*(struct tally *const *)left)->row;
    uint32_t b = (*(struct tally *const *)right)->row;
    return (a > b) - (a < b);
}

static bool gather_tallies(const struct refs_search *search, struct buffer *all,
                           struct failure *failure)
{
    for (size_t w = 0; w < worker_count(search); w++) {
        const struct refs_worker *worker = &search->workers[w];
        for (size_t i = 0; i < BUFFER_COUNT(worker->tallies, struct tally); i++) {
            struct tally *tally = &BUFFER_ITEMS(worker->tallies, struct tally)[i];
            tally->row = search->rows_of_sites[refs_site_index(search, tally->site)];
            if (tally->holding_number != HOLDING_OF_NONE)
                tally->holding =
                    holding_of_bytes(names_at(&worker->holdings, tally->holding_number - 1)->text);
            buffer_add(all, (const void *)&tally, sizeof(struct tally *));
        }
    }
    if (BUFFER_COUNT(*all, struct tally *) > 1)
        qsort(all->data, BUFFER_COUNT(*all, struct tally *), sizeof(struct tally *),
              compare_tallies);
    return buffer_check(all, failure);
}

bool rows_make(struct refs_search *search, struct failure *failure)
{
    struct buffer all = {0};
    bool is_fine = start_rows(search, failure) && gather_tallies(search, &all, failure);
    struct tally *const *tallies = BUFFER_ITEMS(all, struct tally *);
    size_t count = BUFFER_COUNT(all, struct tally *);
    for (size_t row = 0, start = 0, end = 0; is_fine && row < refs_count(search->refs);
         row++, start = end) {
        while (end < count && tallies[end]->row == row)
            end++;
        is_fine = judge_row(search, rows_at(search, row), end > start ? tallies + start : NULL,
                            end - start, failure);
    }
    buffer_free(&all);
    return is_fine;
}
