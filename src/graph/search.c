#include "graph/state.h"

#include "base/utf8.h"

struct workspace refs_search_workspace(const struct job *job, const struct refs_options *options)
{
    struct workspace workspace = job->workspace;
    if (faults_are_needed(job, options))
        workspace.memory -= workspace.memory / 4;
    return workspace;
}

/* A server's own collections, and the twins that a mend has set aside, neither refer nor are
 * referred to. The _ids of a time series are no keys, but its fields may refer. */
bool refs_takes_part(const struct collection *collection)
{
    struct span name = span_of(collection->name.name);
    return collection_has_documents(collection) && !span_starts_with(name, "system.") &&
           !span_ends_with(name, ".set_aside");
}

static void note_part(struct refs_search *search, size_t number)
{
    const struct catalog_entry *entry = catalog_at(search->job->catalog, number);
    bool is_live = source_is_live(entry->source) && entry->collection->kind == COLLECTION_PLAIN;
    search->members[number].is_live = is_live;
    search->members[entry->namesake].has_live_part |= is_live;
    search->members[entry->namesake].has_other_part |= !is_live;
}

static bool enrol(struct refs_search *search, struct failure *failure)
{
    const struct catalog *catalog = search->job->catalog;
    for (size_t i = 0; i < catalog_count(catalog); i++)
        search->is_read[catalog_at(catalog, i)->database] |= catalog_at(catalog, i)->is_selected;
    for (size_t i = 0; i < refs_declaration_count(search->options); i++) {
        const struct buffer *targets = &refs_declaration_at(search->options, i)->targets;
        for (size_t t = 0; t < BUFFER_COUNT(*targets, size_t); t++) {
            size_t target = BUFFER_ITEMS(*targets, size_t)[t];
            search->members[target].is_declared_target = true;
            search->is_read[catalog_at(catalog, target)->database] = true;
        }
    }
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        const struct collection *collection = entry->collection;
        bool is_read = search->is_read[entry->database];
        search->members[i].collection =
            is_read && !entry->is_excluded && refs_takes_part(collection)
                ? (uint32_t)entry->namesake
                : NO_COLLECTION;
        if (search->members[i].collection != NO_COLLECTION)
            note_part(search, i);
        bool has_name = collection->kind != COLLECTION_VIEW && *collection->name.name;
        if (is_read && has_name && entry->namesake == i &&
            !naming_add(&search->naming, catalog, i, failure))
            return false;
    }
    return true;
}

struct refs_search *refs_search_new(const struct job *job, const struct refs_options *options,
                                    struct path_tree *paths, struct grouping *grouping,
                                    struct failure *failure)
{
    struct refs_search *search = malloc(sizeof *search);
    if (search) {
        *search = (struct refs_search){
            .job = job,
            .options = options,
            .paths = paths,
            .grouping = grouping,
            .members = calloc(catalog_count(job->catalog) + 1, sizeof *search->members),
            .is_read = calloc(names_count(&job->catalog->databases) + 1, sizeof *search->is_read),
            .workers = worker_states(job, sizeof *search->workers),
        };
    }
    if (!search || !search->members || !search->is_read || !search->workers)
        (void)failure_memory(failure);
    else if (enrol(search, failure))
        return search;
    refs_search_free(search);
    return NULL;
}

bool refs_search_wants(const struct refs_search *search, size_t collection)
{
    const struct catalog_entry *entry = catalog_at(search->job->catalog, collection);
    return search->members[collection].collection != NO_COLLECTION ||
           (entry->collection->kind == COLLECTION_LOST && !entry->is_excluded &&
            search->is_read[entry->database]);
}

static bool merge_worker(struct refs_search *search, const struct refs_worker *worker,
                         struct failure *failure)
{
    search->refs->unchecked += worker->unchecked;
    for (size_t i = 0; i < BUFFER_COUNT(worker->stints, struct stint); i++) {
        const struct stint *stint = &BUFFER_ITEMS(worker->stints, struct stint)[i];
        struct id_counts *ids = &search->members[stint->collection].ids;
        ids->objectids += stint->ids.objectids;
        ids->strings += stint->ids.strings;
        ids->others += stint->ids.others;
    }
    for (size_t i = 0; i < names_count(&worker->sharings); i++) {
        if (names_add(&search->sharings, 0, names_at(&worker->sharings, i)->text) == NO_NAME)
            return failure_memory(failure);
    }
    return true;
}

static void free_row(struct ref_row *row)
{
    free(row->path);
    buffer_free(&row->targets);
    buffer_free(&row->absent);
    examples_free(&row->examples);
}

/* Such a path had only values that mean "none". */
static void drop_empty_rows(struct graph *refs)
{
    struct ref_row *rows = BUFFER_ITEMS(refs->rows, struct ref_row);
    size_t kept = 0;
    for (size_t i = 0; i < refs_count(refs); i++) {
        if (rows[i].values > 0 || rows[i].basis == BASIS_DECLARED)
            rows[kept++] = rows[i];
        else
            free_row(&rows[i]);
    }
    refs->rows.length = kept * sizeof *rows;
}

/* A collection that cannot be read matters also if it is not selected, once a path names it. */
static bool lacks_a_target(const struct refs_search *search)
{
    for (size_t i = 0; i < catalog_count(search->job->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(search->job->catalog, i);
        if (search->members[i].times_named > 0 && collection_is_unread(entry->collection) &&
            !entry->is_excluded)
            return true;
    }
    return false;
}

static bool check_rules_fit(const struct refs_search *search, struct failure *failure)
{
    for (size_t i = 0; i < refs_count(search->refs); i++) {
        const struct ref_row *row = refs_at(search->refs, i);
        if (!row->fits_nothing)
            continue;
        size_t index =
            names_find(&search->options->declared_paths, row->collection, span_of(row->path));
        if (index != NO_NAME && refs_declaration_at(search->options, index)->must_fit)
            return failure_request(
                failure, "no document of %s has the path '%s'; check its spelling",
                catalog_at(search->job->catalog, row->collection)->collection->name.name,
                utf8_excerpt(span_of(row->path)).text);
    }
    return true;
}

bool refs_search_finish(struct refs_search *search, struct graph *refs, struct failure *failure)
{
    const struct job *job = search->job;
    search->refs = refs;
    for (size_t i = 0; i < job->workspace.threads; i++) {
        if (!merge_worker(search, &search->workers[i], failure))
            return false;
    }
    if (!sharing_find(search, failure) || !rows_make(search, failure) ||
        !check_rules_fit(search, failure))
        return false;
    if (faults_are_needed(job, search->options) && !faults_settle(search, failure))
        return false;
    drop_empty_rows(refs);
    for (size_t i = 0; i < catalog_count(job->catalog); i++) {
        if (catalog_at(job->catalog, i)->is_selected && path_tree_is_cut_short(search->paths, i))
            buffer_add(&refs->cut_short, &i, sizeof i);
    }
    refs->idle_rules = buffer_span(&search->options->idle_rules);
    refs->is_complete = refs->cut_short.length == 0 && refs->unchecked == 0 &&
                        catalog_is_complete(job->catalog) && !lacks_a_target(search);
    return buffer_check(&refs->cut_short, failure);
}

static void free_worker(struct refs_worker *worker)
{
    for (size_t i = 0; i < BUFFER_COUNT(worker->tallies, struct tally); i++)
        examples_free(&BUFFER_ITEMS(worker->tallies, struct tally)[i].examples);
    outline_free(&worker->outline);
    outline_free(&worker->all_fields);
    id_key_free(&worker->id_key);
    buffer_free(&worker->record);
    buffer_free(&worker->declarations);
    buffer_free(&worker->has_values);
    buffer_free(&worker->undeclared);
    buffer_free(&worker->has_fitted);
    buffer_free(&worker->stints);
    buffer_free(&worker->holders);
    buffer_free(&worker->holding);
    buffer_free(&worker->touched);
    buffer_free(&worker->rank);
    names_free(&worker->holdings);
    names_free(&worker->sharings);
    buffer_free(&worker->tallies);
    free(worker->slots);
}

void refs_search_free(struct refs_search *search)
{
    if (!search)
        return;
    for (size_t i = 0; search->workers && i < search->job->workspace.threads; i++)
        free_worker(&search->workers[i]);
    free(search->workers);
    free(search->members);
    free(search->is_read);
    free(search->rows_of_sites);
    naming_free(&search->naming);
    names_free(&search->sharings);
    free(search);
}

void graph_free(struct graph *refs)
{
    for (size_t i = 0; i < refs_count(refs); i++)
        free_row(&BUFFER_ITEMS(refs->rows, struct ref_row)[i]);
    buffer_free(&refs->rows);
    array_free(&refs->skips);
    buffer_free(&refs->cut_short);
}
