#include "commands/mend/paths.h"

#include "base/utf8.h"

/* ---- Marks */

static enum mend_skip skip_of_entry(const struct change_plan *plan,
                                    const struct catalog_entry *entry)
{
    static const enum mend_skip skips[] = {
        [BARRIER_NONE] = SKIP_NONE,
        [BARRIER_INTERNAL] = SKIP_INTERNAL,
        [BARRIER_EXCLUDED] = SKIP_EXCLUDED,
        [BARRIER_LEFT_OUT] = SKIP_LEFT_OUT,
        [BARRIER_TIME_SERIES] = SKIP_TIME_SERIES,
        [BARRIER_CAPPED] = SKIP_CAPPED,
    };
    return skips[change_barrier_of(plan, entry)];
}

static void add_mark(struct mend_paths *paths, enum mark_kind kind, size_t collection,
                     struct span text)
{
    array_push(&paths->marks, (struct path_mark){kind, collection, .text = text});
    paths->collections[collection].has_marks = true;
}

static bool mark_named(struct mend_paths *paths, enum mark_kind kind, const mend_name_array *names,
                       struct failure *failure)
{
    const struct change_plan *plan = paths->plan;
    FOR_EACH (name, names) {
        struct span text = span_of(*name);
        size_t collection;
        if (!catalog_take_name(plan->catalog, &text, &collection, failure)) {
            if (plan->options->is_later_round) /* its collection has been dropped since */
                continue;
            return false;
        }
        if (text.length > 0)
            add_mark(paths, kind, collection, text);
        else if (kind == MARK_KEEP)
            paths->collections[collection].skip = SKIP_KEPT;
        else
            return failure_request(failure, "--field takes COLLECTION.PATH, and '%s' has no path",
                                   utf8_excerpt(span_of(*name)).text);
    }
    return true;
}

static void mark_rules_and_shard_keys(struct mend_paths *paths)
{
    const struct change_plan *plan = paths->plan;
    FOR_EACH (rule, &plan->options->graph.rules.list) {
        if (rule->when.length == 0) /* any other rule is judged value by value */
            add_mark(paths, rule_has_target(rule) ? MARK_REFERENCE : MARK_NO_TARGET,
                     rule->collection, span_of(rule->path));
        FOR_EACH (key, &rule->keys)
            paths->collections[key->collection].is_declared_target |= strcmp(key->path, "_id") == 0;
    }
    FOR_EACH (entry, &plan->catalog->entries) {
        if (!change_is_on_server(plan, entry) || entry->collection->shard_key.length == 0)
            continue;
        struct cursor field;
        for (cursor_start(&field, entry->collection->shard_key); cursor_next(&field);)
            add_mark(paths, MARK_SHARD_KEY, entry->namesake, field.name);
    }
}

enum mark_fit { FIT_NONE, FIT_ABOVE, FIT_EXACT };

/* A mark's star also stands for a key that an earlier mend has given the new form. */
static enum mark_fit fit_of(struct span mark, struct span text, enum id_shape shape)
{
    struct buffer wanted = {0};
    struct buffer found = {0};
    bool is_same = true;
    while (is_same && mark.data && text.data) {
        wanted.length = found.length = 0;
        enum path_part wanted_part = path_take_name(&mark, &wanted);
        enum path_part found_part = path_take_name(&text, &found);
        is_same =
            (wanted_part == found_part && span_equal(buffer_span(&wanted), buffer_span(&found))) ||
            (wanted_part == PART_ANY_ID && id_shape_is_foreign_key(buffer_span(&found), shape));
    }
    buffer_free(&wanted);
    buffer_free(&found);
    if (!is_same || mark.data)
        return FIT_NONE;
    return text.data ? FIT_ABOVE : FIT_EXACT;
}

/* Gives a bit for each kind of mark that holds at the path. */
static unsigned marks_at(const struct mend_paths *paths, size_t collection, struct span text)
{
    unsigned kinds = 0;
    if (!paths->collections[collection].has_marks)
        return kinds;
    FOR_EACH (mark, &paths->marks) {
        if (mark->collection != collection)
            continue;
        enum mark_fit fit = fit_of(mark->text, text, paths->plan->options->shape);
        bool covers_itself = mark->kind != MARK_REFERENCE;
        bool covers_below = mark->kind != MARK_FIELD && mark->kind != MARK_NO_TARGET;
        if ((fit == FIT_EXACT && covers_itself) || (fit == FIT_ABOVE && covers_below)) {
            kinds |= 1U << mark->kind;
            mark->holds_ids = true;
        }
    }
    return kinds;
}

/* ---- Paths */

static enum mend_skip skip_by_marks(const struct mend_paths *paths, size_t collection,
                                    unsigned marks)
{
    if (marks & 1U << MARK_KEEP)
        return SKIP_KEPT;
    if (paths->collections[collection].skip != SKIP_NONE)
        return paths->collections[collection].skip;
    if (marks & 1U << MARK_SHARD_KEY)
        return SKIP_SHARD_KEY;
    return marks & 1U << MARK_REFERENCE ? SKIP_IN_REFERENCE : SKIP_NONE;
}

enum mend_skip mend_skip_at(const struct mend_paths *paths, size_t collection, struct span text)
{
    enum mend_skip skip = skip_by_marks(paths, collection, marks_at(paths, collection, text));
    return skip == SKIP_NONE ? SKIP_NO_REFERENCE : skip;
}

static enum mend_skip skip_of_path(const struct mend_paths *paths, const struct change_path *path,
                                   bool has_unread)
{
    unsigned marks = marks_at(paths, path->collection, span_of(path->text));
    const struct ref_row *row = path->row;
    if (row && row->basis == BASIS_DECLARED) /* its own rule comes before one above it */
        marks &= ~(1U << MARK_REFERENCE);
    enum mend_skip skip = skip_by_marks(paths, path->collection, marks);
    if (skip != SKIP_NONE || !row || marks & 1U << MARK_FIELD)
        return skip;
    if (row->kind == REF_REFERENCE && row->basis != BASIS_NAME && !(marks & 1U << MARK_NO_TARGET))
        return SKIP_NONE;
    /* With --to objectid, such a path stays as it is in any case. */
    bool is_unknown = row->kind == REF_UNKNOWN && row->basis != BASIS_DECLARED;
    bool may_refer_to_unread = row->is_unjudged || (is_unknown && has_unread);
    return may_refer_to_unread && paths->plan->options->shape != SHAPE_OBJECTID ? SKIP_UNJUDGED
                                                                                : SKIP_NO_REFERENCE;
}

bool mend_paths_start(struct mend_paths *paths, struct change_plan *plan, struct failure *failure)
{
    const struct mend_options *options = plan->options->edit_options;
    size_t count = catalog_count(plan->catalog);
    *paths = (struct mend_paths){plan, .collections = xcalloc(count, sizeof *paths->collections),
                                 .skips = xcalloc(plan->paths.count, sizeof *paths->skips)};
    bool has_unread = false;
    for (size_t i = 0; i < count; i++) {
        const struct catalog_entry *entry = catalog_at(&plan->readable, i);
        paths->collections[i].skip = skip_of_entry(plan, catalog_at(plan->catalog, i));
        has_unread |=
            entry->is_excluded && !entry->is_harmless && entry->collection->kind != COLLECTION_VIEW;
    }
    if (!mark_named(paths, MARK_FIELD, &options->fields, failure) ||
        !mark_named(paths, MARK_KEEP, &options->keeps, failure))
        return false;
    mark_rules_and_shard_keys(paths);
    for (size_t i = 0; i < count; i++)
        plan->collections[i].is_kept = paths->collections[i].skip == SKIP_KEPT;
    for (size_t i = 0; i < plan->paths.count; i++) {
        paths->skips[i] = skip_of_path(paths, &plan->paths.items[i], has_unread);
        plan->paths.items[i].may_break = mend_skip_is_accepted(paths->skips[i]);
    }
    return true;
}

void mend_paths_free(struct mend_paths *paths)
{
    array_free(&paths->marks);
    free(paths->collections);
    free(paths->skips);
}

bool mend_paths_check_keeps(const struct mend_paths *paths, struct failure *failure)
{
    FOR_EACH (mark, &paths->marks) {
        if (mark->kind != MARK_KEEP || mark->holds_ids || paths->plan->options->is_later_round)
            continue;
        const char *name =
            catalog_at(paths->plan->catalog, mark->collection)->collection->name.name;
        return failure_request(failure,
                               "there is nothing to keep, since no document of %s has an id at or "
                               "within '%s'; check its spelling",
                               utf8_excerpt(span_of(name)).text, utf8_excerpt(mark->text).text);
    }
    return true;
}
