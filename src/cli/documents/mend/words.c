#include "cli/documents/mend/words.h"

#include "base/utf8.h"
#include "cli/documents/change/plan_report.h"
#include "cli/documents/document_io.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/mend/command.h"
#include "commands/mend/mend.h"

static const struct {
    const char *name; /* for JSON */
    const char *why;  /* part of a sentence */
} skip_words[] = {
    [SKIP_NONE] = {"target_stays", "their targets' keys stay"},
    [SKIP_NO_REFERENCE] = {"no_reference", "nothing shows that they are references"},
    [SKIP_KEPT] = {"kept", "--keep leaves them alone"},
    [SKIP_IN_REFERENCE] = {"target_stays", "they lie within a reference to a compound _id"},
    [SKIP_INTERNAL] = {"internal", "such a collection never changes"},
    [SKIP_LEFT_OUT] = {"left_out", "--collection leaves them out"},
    [SKIP_EXCLUDED] = {"excluded", "--exclude leaves them out"},
    [SKIP_CAPPED] = {"capped", "a capped collection is not changed in place"},
    [SKIP_SHARD_KEY] = {"shard_key", "a shard key is not changed in place"},
    [SKIP_TIME_SERIES] = {"time_series", "a time series is not changed"},
    [SKIP_UNJUDGED] = {"unjudged", "their target may be what --exclude names"},
};

static enum mend_skip skip_of(const struct change_plan *plan, const struct change_path *path)
{
    return mend_skip_of(mend_paths_of(plan), path);
}

/* ---- Refusals */

static const struct refusal_wording own_refusals[] = {
    OWN_REFUSAL(REFUSAL_HELD) = {"held_elsewhere",
                                 "id that changes elsewhere would stay as it is here",
                                 "ids that change elsewhere would stay as they are here", ""},
    OWN_REFUSAL(REFUSAL_HELD_IN_TEXT) =
        {"held_elsewhere", "id that changes elsewhere would stay as hex within text here",
         "ids that change elsewhere would stay as hex within text here", ""},
    OWN_REFUSAL(REFUSAL_FIXED_ID) = {"fixed_id", "_id cannot change", "_ids cannot change",
                                     "To change them, write a new dump with --out.\n"},
    OWN_REFUSAL(REFUSAL_TWINS) = {"twins", "_id would be held by documents that differ",
                                  "_ids would each be held by documents that differ", ""},
    OWN_REFUSAL(REFUSAL_COMPOUND_TARGET) =
        {"compound_target", "compound _id would change, and a declared reference points here",
         "compound _ids would change, and a declared reference points here", ""},
};

struct cure_writer {
    const struct change_plan *plan;
    const struct refusal *refusal;
    struct shell_command *cure;
};

static void say(const struct cure_writer *writer, const char *lines)
{
    buffer_add_string(&writer->cure->text, lines);
}

/* Adds a line that ends with an option on the refusal's collection. */
static void offer(const struct cure_writer *writer, const char *lead, const char *option,
                  const char *path)
{
    buffer_format(&writer->cure->text, "%s, add %s", lead, option);
    mend_command_add_path(writer->cure, writer->plan->catalog, writer->refusal->collection, path);
    say(writer, "\n");
}

static void cure_skipped_path(const struct cure_writer *writer, const struct change_path *path)
{
    enum mend_skip skip = skip_of(writer->plan, path);
    if (skip == SKIP_LEFT_OUT)
        offer(writer, "To change them too", "--collection", "");
    else if (skip == SKIP_NO_REFERENCE || skip == SKIP_UNJUDGED)
        offer(writer, "To change them too", "--field", path->text);
    else if (skip == SKIP_CAPPED || skip == SKIP_SHARD_KEY)
        say(writer, "To change them too, write a new dump with --out.\n");
    if (path->row && path->row->targets.count > 0) {
        say(writer, "To leave the keys that they point at alone, add");
        FOR_EACH (key, &path->row->keys) {
            say(writer, " --keep");
            mend_command_add_path(writer->cure, writer->plan->catalog, key->collection, key->path);
        }
        say(writer, "\n");
    }
    offer(writer, "To accept that they match no more", "--keep", path->text);
}

static void cure_twins(const struct cure_writer *writer)
{
    const struct mend_options *options = writer->plan->options->edit_options;
    if (options->twins == TWINS_REFUSE)
        say(writer,
            "To keep one of each, add --twins keep-objectid or --twins keep-string.\n"
            "The other then goes, as it is, to a collection that ends in " SET_ASIDE_SUFFIX ".\n");
    else
        say(writer, "--twins singles none out, since they do not differ in that way.\n"
                    "Merge or delete the copies first; 'oid audit' says where they are.\n");
    offer(writer, "To leave these _ids alone", "--keep", "_id");
}

static void extend_refusal(const struct change_plan *plan, const struct refusal *refusal,
                           struct refusal_words *words)
{
    const struct cure_writer writer = {plan, refusal, &words->cure};
    bool is_for_skip = refusal->kind == REFUSAL_BREAKS || refusal->kind == REFUSAL_HELD ||
                       refusal->kind == REFUSAL_FIXED_ID;
    if (is_for_skip && skip_of(plan, refusal->path) != SKIP_NONE)
        buffer_format(&words->message, ": %s", skip_words[skip_of(plan, refusal->path)].why);
    switch (refusal->kind) {
    case REFUSAL_BREAKS:
    case REFUSAL_HELD:
        cure_skipped_path(&writer, refusal->path);
        break;
    case REFUSAL_HELD_IN_TEXT:
        offer(&writer, "To accept that this text no longer leads to them", "--keep", refusal->text);
        break;
    case REFUSAL_TWINS:
        cure_twins(&writer);
        break;
    case REFUSAL_FIXED_ID:
    case REFUSAL_COMPOUND_TARGET:
        offer(&writer, "To leave these _ids alone", "--keep", "_id");
        break;
    case REFUSAL_EXCLUDED:
        say(&writer, "Or leave those ids alone with --keep.\n");
        break;
    case REFUSAL_TOO_LARGE:
        say(&writer, "Or choose a shorter form with --to.\n");
        break;
    case REFUSAL_KEYS_COLLIDE:
        say(&writer, "Or leave the map alone with --keep.\n");
        break;
    case REFUSAL_UNREAD:
        if (catalog_at(plan->catalog, refusal->collection)->collection->is_buckets)
            offer(&writer, "To accept that it stays as it is", "--keep", "");
        break;
    case REFUSAL_TOO_MANY_PATHS:
    case REFUSAL_CAPPED:
        offer(&writer, "To leave it as it is, though its references may then break", "--keep", "");
        break;
    default:
        break;
    }
}

/* ---- The plan */

static void complain_of_idle_fields(const struct change_plan *plan)
{
    FOR_EACH (mark, &mend_paths_of(plan)->marks) {
        if (mark->kind == MARK_FIELD && !mark->holds_ids)
            complain("--field changes nothing, since no document of %s has an id at '%s'; check "
                     "its spelling",
                     catalog_at(plan->catalog, mark->collection)->collection->name.name,
                     utf8_excerpt(mark->text).text);
    }
}

static void output_verdict(const struct change_plan *plan)
{
    struct plan_totals totals = plan_totals_of(plan);
    const struct change_documents *all = &totals.documents;
    uint64_t twins = all->deleted + all->moved_out;
    if (change_has_changes(plan))
        output_format("%s%llu value%s in %llu of %llu document%s would change to %s.", colour(BOLD),
                      (unsigned long long)totals.changes, plural(totals.changes),
                      (unsigned long long)all->replaced, (unsigned long long)all->read,
                      plural(all->read), id_shapes[plan->options->shape]);
    else if (totals.left > 0)
        output_format("%sNothing would change, but %llu value%s in another form.", colour(YELLOW),
                      (unsigned long long)totals.left, totals.left == 1 ? " stays" : "s stay");
    else
        output_format("%sNothing to mend in %llu document%s.", colour(GREEN),
                      (unsigned long long)all->read, plural(all->read));
    if (twins > 0)
        output_format(" %llu twin%s would be settled.", (unsigned long long)twins, plural(twins));
}

static void output_twins(const struct change_plan *plan)
{
    struct change_documents total = change_total_documents(plan);
    if (total.deleted + total.moved_out > 0)
        plan_output_heading("Twins");
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct change_documents *documents = &plan->collections[i].documents;
        if (documents->deleted > 0) {
            output_string("  ");
            plan_output_path(plan, i, NULL);
            output_format(": %llu merged with a twin that differs only in the form of its ids\n",
                          (unsigned long long)documents->deleted);
        }
        if (documents->moved_out > 0) {
            output_string("  ");
            plan_output_path(plan, i, NULL);
            output_format(": %llu moved, unchanged, to ", (unsigned long long)documents->moved_out);
            plan_output_path(plan, i, NULL);
            output_string(SET_ASIDE_SUFFIX "\n");
        }
    }
}

static void output_skipped_path(const struct change_plan *plan, const struct change_path *path)
{
    enum mend_skip skip = skip_of(plan, path);
    output_string("  ");
    plan_output_path(plan, path->collection, path->text);
    output_format(": %llu value%s, since %s\n", (unsigned long long)path->counts.left,
                  plural(path->counts.left), skip_words[skip].why);
    if (skip != SKIP_NO_REFERENCE && skip != SKIP_UNJUDGED)
        return;
    struct shell_command option = {0};
    buffer_add_string(&option.text, skip == SKIP_UNJUDGED ? "To change them, add --field"
                                                          : "If they are ids, add --field");
    mend_command_add_path(&option, plan->catalog, path->collection, path->text);
    shell_output(&option, "    ");
}

static void output_details(const struct change_plan *plan)
{
    output_twins(plan);
    size_t count = 0;
    FOR_EACH (path, &plan->paths) {
        if (path->counts.left == 0 || ++count > PLAN_MAX_ROWS)
            continue;
        if (count == 1)
            plan_output_heading("What stays as it is");
        output_skipped_path(plan, path);
    }
    plan_output_rest(count, PLAN_MAX_ROWS);
}

static void json_form(const struct change_plan *plan)
{
    json_text("to", id_shapes[plan->options->shape]);
}

static void json_why(const struct change_plan *plan, const struct change_path *path)
{
    json_text("why", path->counts.left > 0 ? skip_words[skip_of(plan, path)].name : NULL);
}

const struct change_words mend_words = {
    .done = "mended",
    .done_title = "Mended",
    .deleted = "merged",
    .own_refusals = own_refusals,
    .extend_refusal = extend_refusal,
    .complain_of_plan = complain_of_idle_fields,
    .output_verdict = output_verdict,
    .output_details = output_details,
    .json_plan = json_form,
    .json_path = json_why,
    .if_left = "Their ids have the old form and the rest have the new, so references to and from "
               "them\ndo not match now. ",
    .if_undo_breaks = ", or mend with another --to",
    .if_unfixable = "in the old form came meanwhile, where this mend may not write: in a\n"
                    "collection that is left out, capped or a time series, or in a shard key. "
                    "'oid refs'\nlists such references. Change or remove them, and run the same "
                    "command again.\n",
};
