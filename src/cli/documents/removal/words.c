#include "cli/documents/removal/words.h"

#include "cli/documents/change/plan_report.h"
#include "cli/documents/document_io.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/refs/report.h"
#include "commands/removal/actions.h"

const struct refusal_wording removal_refusals[] = {
    OWN_REFUSAL(
        REFUSAL_NO_ACTION) = {"no_action", "reference would lose its target, and has no action",
                              "references would lose their targets, and have no action",
                              "Choose delete, null, remove or keep, and add the rule to a --refs "
                              "file:\n"},
    OWN_REFUSAL(
        REFUSAL_BY_RULE) = {"on_delete_refuse",
                            "reference would have no target, which its rule refuses",
                            "references would have no target, which their rule refuses",
                            "Change or delete those documents first, or give the rule another "
                            "action.\n"},
    OWN_REFUSAL(
        REFUSAL_CANNOT_APPLY) = {"cannot_apply", "reference cannot take the action of its rule",
                                 "references cannot take the action of their rule",
                                 "An _id takes delete or keep. The key of a map takes any action "
                                 "but null.\n"},
    OWN_REFUSAL(
        REFUSAL_EMPTY_TARGET) = {"empty_target",
                                 "value would be pruned, but a target is empty or absent",
                                 "values would be pruned, but a target is empty or absent",
                                 "Check that the source is whole, and that the rule names the "
                                 "right target. If so, add --force.\n"},
    OWN_REFUSAL(
        REFUSAL_OVER_HALF) = {"over_half", "document would be deleted, which is over half",
                              "documents would be deleted, which is over half",
                              "Check that the source is whole, and that the rules name the right "
                              "targets. If so, add --force.\n"},
    OWN_REFUSAL(REFUSAL_KEY_STILL_HELD) =
        {"held_elsewhere", "value would still hold an erased key",
         "values would still hold an erased key",
         "If it refers to what is erased, give it a rule with an on-delete "
         "action.\n"},
};

/* ---- The rules to fill in */

static bool is_log(const char *name)
{
    struct span text = span_of(name);
    return strstr(name, "audit") || strstr(name, "history") || span_is(text, "log") ||
           span_is(text, "logs") || span_ends_with(text, "_log") || span_ends_with(text, "_logs") ||
           span_ends_with(text, "Log") || span_ends_with(text, "Logs");
}

static enum on_delete suggest_action(const struct change_plan *plan, const struct change_path *path)
{
    if (is_log(catalog_at(plan->catalog, path->collection)->collection->name.name))
        return ON_DELETE_KEEP;
    if (removal_of(plan)->open_paths[path - plan->paths.items].is_in_list)
        return ON_DELETE_REMOVE;
    bool is_incidental = ref_row_has_target(path->row, path->collection) ||
                         span_ends_with(span_of(path->text), "By") ||
                         span_ends_with(span_of(path->text), "_by");
    return is_incidental ? ON_DELETE_NULL : ON_DELETE_DELETE;
}

/* Appends a line for each of the path's rules that lacks an action. */
static void append_suggestions(struct buffer *out, const struct change_plan *plan,
                               const struct change_path *path, const char *indent)
{
    enum on_delete action = suggest_action(plan, path);
    const struct ref_row *row = path->row;
    for (size_t i = 0; i == 0 || i < row->rules.count; i++) {
        const struct rule *rule = row->rules.count > 0 ? row->rules.items[i] : NULL;
        if (rule && (rule->on_delete != ON_DELETE_UNSET || !rule_has_target(rule)))
            continue;
        buffer_add_string(out, indent);
        refs_append_rule(out, plan->catalog, row, i, (struct more_clauses){.on_delete = action});
        buffer_add_byte(out, '\n');
    }
}

void removal_extend_refusal(const struct change_plan *plan, const struct refusal *refusal,
                            struct refusal_words *words)
{
    struct buffer *cure = &words->cure.text;
    if (refusal->kind == REFUSAL_NO_ACTION) {
        append_suggestions(cure, plan, refusal->path, "  ");
    } else if (refusal->kind == REFUSAL_KEY_STILL_HELD) {
        struct buffer rule = {0};
        char *path = xstrdup(refusal->text);
        rule_append(&rule, plan->catalog, &(struct rule){refusal->collection, .path = path});
        buffer_add_string(cure, "To accept that it stays there, add --ref");
        shell_add_word(&words->cure, buffer_span(&rule));
        buffer_add_byte(cure, '\n');
        free(path);
        buffer_free(&rule);
    } else if (refusal->kind == REFUSAL_BREAKS) {
        buffer_add_string(cure,
                          change_may_write(plan, refusal->collection)
                              ? "An action would null a required value, or take a key away "
                                "from a document that stays.\nChoose another action there.\n"
                              : "A time series never changes, and a server's capped collection "
                                "only with --out.\n");
        buffer_add_string(cure, "To let these values dangle, give their rule on-delete keep.\n");
    }
}

/* ---- The plan */

void removal_output_extent(const struct change_plan *plan)
{
    struct plan_totals totals = plan_totals_of(plan);
    const struct change_documents *all = &totals.documents;
    if (!change_has_changes(plan)) {
        output_format("%sNothing would change in %llu document%s.",
                      colour(totals.left > 0 ? YELLOW : GREEN), (unsigned long long)all->read,
                      plural(all->read));
        return;
    }
    output_format(
        "%s%llu of %llu document%s would be deleted, and %llu value%s would change in %llu more.",
        colour(BOLD), (unsigned long long)all->deleted, (unsigned long long)all->read,
        plural(all->read), (unsigned long long)totals.changes, plural(totals.changes),
        (unsigned long long)all->replaced);
}

static bool is_open(const struct change_plan *plan, const struct change_path *path)
{
    return removal_of(plan)->open_paths[path - plan->paths.items].is_open;
}

static void output_count(const struct change_plan *plan, const struct change_path *path,
                         uint64_t count, const char *reason)
{
    if (count == 0)
        return;
    output_string("  ");
    plan_output_path(plan, path->collection, path->text);
    output_format(": %llu value%s, since %s\n", (unsigned long long)count, plural(count), reason);
}

static const char *reason_to_leave(const struct change_plan *plan, const struct change_path *path)
{
    if (is_open(plan, path))
        return "no rule gives an action";
    return change_may_write(plan, path->collection) ? "the rule says keep"
                                                    : "this collection does not change";
}

static void output_suggestions(const struct change_plan *plan)
{
    struct buffer lines = {0};
    FOR_EACH (path, &plan->paths) {
        if (is_open(plan, path))
            append_suggestions(&lines, plan, path, "");
    }
    if (lines.length > 0) {
        plan_output_heading("Rules to fill in");
        output_string(
            "  Each has a suggestion. Choose delete, null, remove or keep, and add it to a "
            "--refs file:\n");
    }
    for (struct span rest = buffer_span(&lines); rest.length > 0;) {
        struct span line = span_between(rest.data, memchr(rest.data, '\n', rest.length));
        output_string("    ");
        output_printable(line);
        output_string("\n");
        rest = span_after(rest, line.length + 1);
    }
    buffer_free(&lines);
}

void removal_output_details(const struct change_plan *plan)
{
    if (plan->refusals.count > 0)
        return;
    size_t count = 0;
    FOR_EACH (path, &plan->paths) {
        if (path->counts.left + path->counts.deferred == 0 || ++count > PLAN_MAX_ROWS)
            continue;
        if (count == 1)
            plan_output_heading("What is left to dangle");
        output_count(plan, path, path->counts.left, reason_to_leave(plan, path));
        output_count(plan, path, path->counts.deferred, "an id is younger than --min-age");
    }
    plan_output_rest(count, PLAN_MAX_ROWS);
    output_suggestions(plan);
}

void removal_json_path(const struct change_plan *plan, const struct change_path *path)
{
    json_number("deletes", path->counts.deletes);
    json_number("too_young", path->counts.deferred);
    struct buffer lines = {0};
    if (is_open(plan, path))
        append_suggestions(&lines, plan, path, "");
    if (lines.length > 0)
        json_string("suggested_rules", (struct span){lines.data, lines.length - 1});
    else
        json_null("suggested_rules");
    buffer_free(&lines);
}
