#include "cli/documents/subset/words.h"

#include "cli/documents/change/plan_report.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/text_table.h"
#include "commands/subset/subset.h"

static const struct refusal_wording refusals[] = {
    {"beyond_selection",
     "document beyond the selection would be taken, and may be another customer's",
     "documents beyond the selection would be taken, and may be other customers'", ""},
};

static uint64_t count_copies(const struct change_documents *documents)
{
    return documents->read - documents->deleted;
}

/* The path as an option takes it. */
static void add_path_word(struct shell_command *cure, const struct change_plan *plan,
                          const struct change_path *path)
{
    struct buffer text = {0};
    plan_append_path(&text, plan, path->collection, path->text);
    shell_add_word(cure, buffer_span(&text));
    buffer_free(&text);
}

static void extend_refusal(const struct change_plan *plan, const struct refusal *refusal,
                           struct refusal_words *words)
{
    struct buffer *cure = &words->cure.text;
    if (refusal->kind == REFUSAL_BEYOND_SELECTION || refusal->kind == REFUSAL_BREAKS) {
        buffer_add_string(cure, "To let those references dangle, add --stop");
        add_path_word(&words->cure, plan, refusal->path);
        buffer_add_string(cure, refusal->kind == REFUSAL_BREAKS
                                    ? "\n"
                                    : "\nTo take the documents, add --force.\n");
    } else if (refusal->kind == REFUSAL_UNIQUE_INDEX) {
        cure->length = 0;
        buffer_add_string(
            cure, "Documents that lack a field all have the key null. Do not omit that field.\n");
    }
}

static void output_verdict(const struct change_plan *plan)
{
    uint64_t read = 0;
    uint64_t copies = 0;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        if (plan->collections[i].is_left_out)
            continue;
        read += plan->collections[i].documents.read;
        copies += count_copies(&plan->collections[i].documents);
    }
    output_format("%sThe subset has %llu of %llu document%s.", colour(BOLD),
                  (unsigned long long)copies, (unsigned long long)read, plural(read));
}

static void add_name(struct text_table *table, const struct change_plan *plan, size_t collection,
                     const char *path, const char *note)
{
    struct buffer text = {0};
    plan_append_path(&text, plan, collection, path);
    buffer_add_string(&text, note);
    text_table_text(table, PLAIN, buffer_span(&text));
    buffer_free(&text);
}

static void output_collections(const struct change_plan *plan)
{
    static const char *const headings[] = {"selected", "taken", "of", "collection"};
    struct text_table table = {.alignments = "rrrl"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        text_table_heading(&table, headings[i]);
    size_t count = 0;
    FOR_EACH (path, &plan->paths) {
        const struct change_collection *collection = &plan->collections[path->collection];
        if (path->row || collection->is_left_out ||
            catalog_at(plan->catalog, path->collection)->is_excluded || ++count > PLAN_MAX_ROWS)
            continue;
        text_table_number(&table, PLAIN, subset_path_of(plan, path)->selected);
        text_table_number(&table, PLAIN, count_copies(&collection->documents));
        text_table_number(&table, PLAIN, collection->documents.read);
        add_name(&table, plan, path->collection, NULL, "");
    }
    output_string("\n");
    text_table_output(&table);
    plan_output_rest(count, PLAN_MAX_ROWS);
}

static void output_references(const struct change_plan *plan)
{
    static const char *const headings[] = {"down", "up", "brought in by"};
    struct text_table table = {.alignments = "rrl"};
    size_t count = 0;
    FOR_EACH (path, &plan->paths) {
        const struct subset_path *own = subset_path_of(plan, path);
        if (own->down + own->up == 0 || ++count > PLAN_MAX_ROWS)
            continue;
        for (size_t i = 0; count == 1 && i < COUNT_OF(headings); i++)
            text_table_heading(&table, headings[i]);
        text_table_number(&table, PLAIN, own->down);
        text_table_number(&table, PLAIN, own->up);
        add_name(&table, plan, path->collection, path->text, path->row ? "" : ", which is shared");
    }
    if (count == 0)
        return;
    output_string("\n");
    text_table_output(&table);
    plan_output_rest(count, PLAN_MAX_ROWS);
}

static void start_note(const struct change_plan *plan, size_t *count, size_t collection,
                       const char *path)
{
    if ((*count)++ == 0)
        plan_output_heading("Left out");
    output_string("  ");
    plan_output_path(plan, collection, path);
}

static void output_left_out(const struct change_plan *plan)
{
    size_t count = 0;
    FOR_EACH (path, &plan->paths) {
        const struct subset_path *own = subset_path_of(plan, path);
        if (own->is_omitted) {
            start_note(plan, &count, path->collection, path->text);
            output_format(": %llu value%s\n", (unsigned long long)path->counts.changes,
                          plural(path->counts.changes));
        } else if (path->may_break && change_is_reference(path)) {
            start_note(plan, &count, path->collection, path->text);
            output_string(": what it refers to, so it may dangle\n");
        }
    }
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct change_collection *own = &plan->collections[i];
        if (!own->is_left_out && !own->is_emptied)
            continue;
        start_note(plan, &count, i, NULL);
        output_string(own->is_left_out ? ": the whole collection\n"
                                       : ": the measurements of this time series\n");
    }
}

static void output_details(const struct change_plan *plan)
{
    output_collections(plan);
    output_references(plan);
    output_left_out(plan);
}

static void json_path(const struct change_plan *plan, const struct change_path *path)
{
    const struct subset_path *own = subset_path_of(plan, path);
    if (!path->row) {
        json_number("selected", own->selected);
        json_number("taken", plan->collections[path->collection].is_left_out
                                 ? 0
                                 : count_copies(&plan->collections[path->collection].documents));
    }
    json_number("down", own->down);
    json_number("up", own->up);
    json_bool("stopped", own->is_stopped);
    json_bool("omitted", own->is_omitted);
}

const struct change_words subset_words = {
    .done = "subset",
    .done_title = "Copied",
    .deleted = "left_out",
    .own_refusals = refusals,
    .extend_refusal = extend_refusal,
    .output_verdict = output_verdict,
    .output_details = output_details,
    .json_path = json_path,
};
