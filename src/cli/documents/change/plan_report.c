#include "cli/documents/change/plan_report.h"

#include "change/editor.h"
#include "cli/documents/document_io.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/refs/report.h"
#include "cli/documents/skips.h"
#include "cli/documents/text_table.h"

#define MAX_REFUSALS 20

struct plan_totals plan_totals_of(const struct change_plan *plan)
{
    struct plan_totals totals = {.documents = change_total_documents(plan)};
    FOR_EACH (path, &plan->paths) {
        totals.changes += path->counts.changes;
        totals.left += path->counts.left;
        totals.references += change_is_reference(path) ? path->row->values : 0;
        totals.matched_before += path->matched_before;
        totals.matched_after += path->matched_after;
    }
    return totals;
}

static struct collection_name name_of(const struct change_plan *plan, size_t collection)
{
    return catalog_at(plan->catalog, collection)->collection->name;
}

/* ---- Text */

void plan_output_heading(const char *heading)
{
    output_format("\n%s%s%s\n", colour(BOLD), heading, colour(PLAIN));
}

void plan_output_rest(size_t count, size_t limit)
{
    if (count > limit)
        output_format("  and %zu more, which --json lists\n", count - limit);
}

void plan_append_path(struct buffer *out, const struct change_plan *plan, size_t collection,
                      const char *path)
{
    const struct collection *own = catalog_at(plan->catalog, collection)->collection;
    struct collection_name name = own->name;
    if (!*name.name)
        buffer_add_string(out, *own->file       ? own->file
                               : *name.database ? name.database
                                                : "the source");
    else if (*name.database && names_count(&plan->catalog->databases) > 1)
        buffer_format(out, "%s.%s", name.database, name.name);
    else
        buffer_add_string(out, name.name);
    if (path && *path)
        buffer_format(out, ".%s", path);
}

void plan_output_path(const struct change_plan *plan, size_t collection, const char *path)
{
    struct buffer text = {0};
    plan_append_path(&text, plan, collection, path);
    output_printable(buffer_span(&text));
    buffer_free(&text);
}

static void output_extent(struct plan_totals totals)
{
    const struct change_documents *all = &totals.documents;
    output_format("%sOf %llu document%s, %llu would change, %llu be deleted and %llu be set aside.",
                  colour(BOLD), (unsigned long long)all->read, plural(all->read),
                  (unsigned long long)all->replaced, (unsigned long long)all->deleted,
                  (unsigned long long)all->moved_out);
}

static void output_verdict(const struct change_words *words, const struct change_plan *plan)
{
    if (plan->refusals.count > 0) {
        output_format("%sRefused, for %zu reason%s. Nothing was written.%s\n", colour(RED),
                      plan->refusals.count, plural(plan->refusals.count), colour(PLAIN));
        return;
    }
    struct plan_totals totals = plan_totals_of(plan);
    if (words->output_verdict)
        words->output_verdict(plan);
    else
        output_extent(totals);
    output_format("%s\n", colour(PLAIN));
    if (totals.references > 0 && !plan->options->edit->copies_some)
        output_format("%sOf %llu reference%s, %llu matched before, and %llu after.%s\n",
                      colour(totals.matched_after < totals.matched_before ? RED : PLAIN),
                      (unsigned long long)totals.references, plural(totals.references),
                      (unsigned long long)totals.matched_before,
                      (unsigned long long)totals.matched_after, colour(PLAIN));
}

static void output_lines(struct span text)
{
    while (text.length > 0) {
        const char *end = memchr(text.data, '\n', text.length);
        struct span line = span_between(text.data, end ? end : span_end(text));
        output_string("  ");
        output_printable(line);
        output_string("\n");
        text = span_after(text, line.length + (end != NULL));
    }
}

static void output_refusal(const struct change_words *words, const struct change_plan *plan,
                           const struct refusal *refusal)
{
    struct refusal_words own = refusal_words_of(words, plan, refusal);
    output_format("\n%s", colour(YELLOW));
    plan_output_path(plan, refusal->collection, refusal->text);
    output_format("%s: ", colour(PLAIN));
    output_printable(buffer_span(&own.message));
    output_string("\n");
    for (size_t i = 0; i < examples_count(&refusal->examples); i++) {
        output_string(refusal->text ? "    " : "    _id ");
        output_value_excerpt(change_example(refusal, i));
        output_string("\n");
    }
    output_lines(buffer_span(&own.cure.text));
    refusal_words_free(&own);
}

static void add_row(struct text_table *table, const struct change_plan *plan,
                    const struct change_path *path, bool has_deletes)
{
    if (has_deletes)
        text_table_number(table, PLAIN, path->counts.deletes);
    text_table_number(table, PLAIN, path->counts.changes);
    if (change_is_reference(path)) {
        text_table_number(table, PLAIN, path->matched_before);
        text_table_number(table, path->matched_after < path->matched_before ? RED : PLAIN,
                          path->matched_after);
    } else {
        text_table_text(table, PLAIN, SPAN("-"));
        text_table_text(table, PLAIN, SPAN("-"));
    }
    struct buffer name = {0};
    plan_append_path(&name, plan, path->collection, path->text);
    text_table_text(table, PLAIN, buffer_span(&name));
    buffer_free(&name);
}

static void output_changes(const struct change_plan *plan)
{
    static const char *const headings[] = {"deletes", "changes", "matched before", "matched after",
                                           "path"};
    bool has_deletes = false;
    FOR_EACH (path, &plan->paths)
        has_deletes |= path->counts.deletes > 0;
    struct text_table table = {.alignments = has_deletes ? "rrrrl" : "rrrl"};
    size_t count = 0;
    FOR_EACH (path, &plan->paths) {
        bool is_affected = path->counts.changes + path->counts.deletes > 0 ||
                           path->matched_after != path->matched_before;
        if (!is_affected || ++count > PLAN_MAX_ROWS)
            continue;
        for (size_t i = has_deletes ? 0 : 1; count == 1 && i < COUNT_OF(headings); i++)
            text_table_heading(&table, headings[i]);
        add_row(&table, plan, path, has_deletes);
    }
    if (count == 0)
        return;
    output_string("\n");
    text_table_output(&table);
    plan_output_rest(count, PLAN_MAX_ROWS);
}

void plan_output_text(const struct change_words *words, const struct change_plan *plan)
{
    output_verdict(words, plan);
    for (size_t i = 0; i < plan->refusals.count && i < MAX_REFUSALS; i++)
        output_refusal(words, plan, &plan->refusals.items[i]);
    plan_output_rest(plan->refusals.count, MAX_REFUSALS);
    skips_output(&plan->graph.skips);
    if (!plan->options->edit->copies_some)
        output_changes(plan);
    if (words->output_details)
        words->output_details(plan);
    if (plan->graph.unchecked > 0)
        output_format("\n%llu DBRef%s into a database that was not read will not change.\n",
                      (unsigned long long)plan->graph.unchecked, plural(plan->graph.unchecked));
}

/* ---- JSON */

static void json_keys(const struct change_plan *plan, const struct ref_row *row)
{
    json_open_array("keys");
    FOR_EACH (key, &row->keys) {
        json_open_object(NULL);
        json_collection(name_of(plan, key->collection));
        json_string("path", span_of(key->path));
        json_close_object();
    }
    json_close_array();
}

static void json_path(const struct change_words *words, const struct change_plan *plan,
                      const struct change_path *path)
{
    json_open_object(NULL);
    json_collection(name_of(plan, path->collection));
    json_string("path", span_of(path->text));
    if (path->row) {
        refs_json_kind(plan->catalog, path->row);
    } else {
        json_text("kind", "id");
        json_open_array("targets");
        json_close_array();
        json_null("basis");
    }
    json_number("changes", path->counts.changes);
    json_number("stays", path->counts.left);
    if (words->json_path)
        words->json_path(plan, path);
    if (change_is_reference(path)) {
        json_keys(plan, path->row);
        json_number("matched_before", path->matched_before);
        json_number("matched_after", path->matched_after);
    }
    json_close_object();
}

static void json_documents(const struct change_words *words, const struct change_plan *plan,
                           size_t collection)
{
    const struct change_documents *documents = &plan->collections[collection].documents;
    json_open_object(NULL);
    json_collection(name_of(plan, collection));
    json_number("documents", documents->read);
    json_number("changed", documents->replaced);
    json_number("new_ids", documents->new_ids);
    json_number(words->deleted ? words->deleted : "deleted", documents->deleted);
    json_number("set_aside", documents->moved_out);
    json_close_object();
}

static void json_refusal(const struct change_words *words, const struct change_plan *plan,
                         const struct refusal *refusal)
{
    struct refusal_words own = refusal_words_of(words, plan, refusal);
    json_open_object(NULL);
    json_collection(name_of(plan, refusal->collection));
    json_text("reason", own.reason);
    json_text("path", refusal->text);
    json_text("index", refusal->index);
    json_number("count", refusal->count);
    json_open_array("examples");
    for (size_t i = 0; i < examples_count(&refusal->examples); i++)
        json_value(NULL, change_example(refusal, i));
    json_close_array();
    json_string("message", buffer_span(&own.message));
    json_string("cure", buffer_span(&own.cure.text));
    json_close_object();
    refusal_words_free(&own);
}

void plan_json(const struct change_words *words, const struct change_plan *plan)
{
    struct plan_totals totals = plan_totals_of(plan);
    if (words->json_plan)
        words->json_plan(plan);
    json_bool("complete", change_is_complete(plan));
    json_number("changes", totals.changes);
    json_number("matched_before", totals.matched_before);
    json_number("matched_after", totals.matched_after);
    json_open_array("paths");
    FOR_EACH (path, &plan->paths)
        json_path(words, plan, path);
    json_close_array();
    json_open_array("collections");
    FOR_EACH (path, &plan->paths) {
        if (!path->row)
            json_documents(words, plan, path->collection);
    }
    json_close_array();
    json_open_array("refusals");
    FOR_EACH (refusal, &plan->refusals)
        json_refusal(words, plan, refusal);
    json_close_array();
    json_moment("moment", catalog_moment(plan->catalog));
    skips_json(&plan->graph.skips);
    refs_json_gaps(&plan->graph, plan->catalog);
}

/* ---- --list */

static void open_line(const struct editor *editor, const char *action)
{
    json_open_object(NULL);
    json_collection(name_of(editor->plan, editor->collection));
    json_value("_id", editor->task->outline.id);
    json_text("action", action);
}

/* With its array positions and real keys. */
static void append_position(struct buffer *out, const struct outline *outline, uint32_t number)
{
    const struct node *node = outline_at(outline, number);
    if (node->parent != OUTLINE_TOP) {
        append_position(out, outline, node->parent);
        buffer_add_byte(out, '.');
    }
    path_append_name(out, outline_name(outline, node));
}

static void list_value(void *position, const struct editor *editor,
                       const struct value_change *change)
{
    open_line(editor, !change->after.type ? "remove" : change->is_key ? "rename" : "set");
    json_text("path",
              change->path == NO_PATH ? NULL : editor->plan->paths.items[change->path].text);
    ((struct buffer *)position)->length = 0;
    append_position(position, &editor->task->outline, change->node);
    json_string("at", buffer_span(position));
    json_value("before", change->before);
    if (change->after.type)
        json_value("after", change->after);
    json_close_object();
}

static bool list_document(void *context, void *state, struct editor *editor,
                          struct failure *failure)
{
    (void)context, (void)state, (void)failure;
    bool goes = editor->action == EDIT_DELETE || editor->action == EDIT_MOVE_OUT;
    if (editor->plan->options->edit->copies_some) {
        if (!goes && !editor->plan->collections[editor->collection].is_left_out) {
            open_line(editor, "copy");
            json_close_object();
        }
    } else if (goes) {
        open_line(editor, editor->action == EDIT_DELETE ? "delete" : "set_aside");
        if (editor->blamed_path != NO_PATH)
            json_text("path", editor->plan->paths.items[editor->blamed_path].text);
        json_close_object();
    }
    return true;
}

/* One thread keeps the lines in the sources' order. */
bool plan_output_list(struct change_plan *plan, struct failure *failure)
{
    struct job job = {plan->job.catalog, .workspace = {1, plan->job.workspace.memory}};
    struct buffer position = {0};
    struct edit_scan scan = {
        .on_value = list_value, .on_document = list_document, .context = &position};
    bool is_done = edit_documents(plan, &job, &scan, failure);
    buffer_free(&position);
    return is_done;
}
