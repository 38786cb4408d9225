#include "cli/commands.h"
#include "cli/documents/change/driver.h"
#include "cli/documents/change/plan_report.h"
#include "cli/documents/document_io.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/key_argument.h"
#include "cli/documents/merge/pairs.h"

enum { IN, PAIR, PAIRS };

/* ---- Words */

static const struct refusal_wording merge_refusals[] = {
    OWN_REFUSAL(REFUSAL_NO_OLD) = {"no_old", "OLD is the _id of no document",
                                   "OLDs are the _id of no document",
                                   "Check the keys, and the collection after --in.\n"},
    OWN_REFUSAL(REFUSAL_NO_NEW) = {"no_new", "NEW is the _id of no document",
                                   "NEWs are the _id of no document",
                                   "NEW is the document that stays, so it must be there.\n"},
    OWN_REFUSAL(REFUSAL_CHAIN) = {"chain", "key is both an OLD and a NEW",
                                  "keys are each both an OLD and a NEW",
                                  "Pair each OLD with the document that stays in the end.\n"},
    OWN_REFUSAL(REFUSAL_OLD_TWICE) = {"old_twice", "OLD is paired with more than one NEW",
                                      "OLDs are each paired with more than one NEW",
                                      "Keep one pair for each OLD.\n"},
    OWN_REFUSAL(
        REFUSAL_PAIR_TWINS) = {"twins", "key is the _id of more than one document",
                               "keys are each the _id of more than one document",
                               "'oid audit' shows such twins, and 'oid mend' settles them.\n"},
    OWN_REFUSAL(REFUSAL_SELF_REFERENCE) = {"self_reference",
                                           "document would come to refer to itself",
                                           "documents would come to refer to themselves",
                                           "Change or remove that reference first.\n"},
    OWN_REFUSAL(REFUSAL_CANNOT_CHANGE) =
        {"cannot_change", "change cannot be made here", "changes cannot be made here",
         "A time series and an excluded collection never change.\n"
         "For a capped collection or a shard key, write a new dump with --out.\n"},
};

static void extend_refusal(const struct change_plan *plan, const struct refusal *refusal,
                           struct refusal_words *words)
{
    (void)plan;
    if (refusal->kind == REFUSAL_BREAKS)
        buffer_add_string(&words->cure.text,
                          "NEW must have the key that they refer to, and pass their rule.\n"
                          "Change NEW or these references first.\n");
    else if (refusal->kind == REFUSAL_KEYS_COLLIDE)
        buffer_add_string(&words->cure.text, "One map has entries for both OLD and NEW.\n");
}

static void complain_of_plan(const struct change_plan *plan)
{
    const struct merge_state *state = plan->state;
    size_t owner = plan->graph.collections[state->collection].owner;
    if (state->has_header)
        complain("the first row of --pairs is taken for a header, since it names no document");
    if (owner != NO_NAME)
        complain("these _ids are shared with %s, which this merge leaves alone; to merge both, "
                 "give that to --in",
                 catalog_at(plan->catalog, owner)->collection->name.name);
}

static void output_verdict(const struct change_plan *plan)
{
    struct plan_totals totals = plan_totals_of(plan);
    const struct change_documents *all = &totals.documents;
    if (!change_has_changes(plan)) {
        output_format("%sNothing to merge: each OLD is set aside already.", colour(GREEN));
        return;
    }
    output_format("%s%llu document%s would be set aside, and %llu value%s in %llu document%s would "
                  "change.",
                  colour(BOLD), (unsigned long long)all->moved_out, plural(all->moved_out),
                  (unsigned long long)totals.changes, plural(totals.changes),
                  (unsigned long long)all->replaced, plural(all->replaced));
}

static void output_details(const struct change_plan *plan)
{
    bool has_moves = change_total_documents(plan).moved_out > 0;
    if (has_moves)
        plan_output_heading("What is set aside");
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        uint64_t count = plan->collections[i].documents.moved_out;
        if (count == 0)
            continue;
        output_format("  %llu document%s, unchanged, to ", (unsigned long long)count,
                      plural(count));
        plan_output_path(plan, i, NULL);
        output_string(SET_ASIDE_SUFFIX "\n");
    }
    if (has_moves)
        output_string(
            "  No field is copied to NEW. References within these are no longer counted.\n");
    size_t count = 0;
    FOR_EACH (path, &plan->paths) {
        if (path->counts.left == 0 || ++count > PLAN_MAX_ROWS)
            continue;
        if (count == 1)
            plan_output_heading("What stays, since another document has OLD's key or NEW has none");
        output_string("  ");
        plan_output_path(plan, path->collection, path->text);
        output_format(": %llu value%s\n", (unsigned long long)path->counts.left,
                      plural(path->counts.left));
    }
    plan_output_rest(count, PLAN_MAX_ROWS);
}

static void json_pairs(const struct change_plan *plan)
{
    json_number("pairs", ((const struct merge_state *)plan->state)->pairs);
}

static const struct change_words merge_words = {
    .done = "merged",
    .done_title = "Merged",
    .own_refusals = merge_refusals,
    .extend_refusal = extend_refusal,
    .complain_of_plan = complain_of_plan,
    .output_verdict = output_verdict,
    .output_details = output_details,
    .json_plan = json_pairs,
};

/* ---- The command */

static bool read_pairs(struct merge_options *options, const struct call *call,
                       struct failure *failure)
{
    const char *file = call->options[PAIRS];
    if (file && !merge_add_pairs_file(options, file, failure))
        return false;
    for (size_t i = 0; i < call->given_count; i++) {
        if (call->given[i].option == PAIR &&
            !merge_add_pair(options, call->given[i].value, failure))
            return false;
    }
    return options->pairs.length > 0 || failure_input(failure, "%s holds no pair", file);
}

static enum exit_status run(const struct call *call)
{
    if (!call->options[IN])
        die("say which collection's documents to merge, with --in COLLECTION");
    if (!call->options[PAIR] && !call->options[PAIRS])
        die("say which documents to merge, with --pair OLD=NEW or --pairs FILE");
    for (size_t i = 0; i < call->given_count; i++) {
        int option = call->given[i].option;
        if ((option == IN || option == PAIRS) && call->given[i].value != call->options[option])
            die("--%s may be given only once", call->command->options[option].name);
    }
    struct merge_options own = {.collection = call->options[IN]};
    struct change_options options = {.edit = &merge_edit, .edit_options = &own};
    struct failure failure;
    enum exit_status status = read_pairs(&own, call, &failure)
                                  ? change_run(call, options, &merge_words)
                                  : report_failure(&failure);
    buffer_free(&own.pairs);
    return status;
}

const struct command command_merge = {
    .name = "merge",
    .usage = "SOURCE...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .description =
        "Merge duplicate documents. What refers to OLD comes to refer to NEW, and OLD\n"
        "moves to COLLECTION.set_aside. Print a plan, and write nothing without --out or\n"
        "--apply. Exit with 1 if the plan is refused.\n\n"
        "OLD and NEW are each the KEY that is a document's _id.\n" KEY_HELP "\n" SOURCE_HELP,
    .options =
        {
            [IN] = {"in", 0, "COLLECTION", "the collection that holds OLD and NEW"},
            [PAIR] = {"pair", 0, "OLD=NEW", "merge OLD into NEW; may be repeated"},
            [PAIRS] = {"pairs", 0, "FILE", "the same for each row of a CSV file"},
            CHANGE_IN_PLACE_OPTIONS,
            CHANGE_OPTIONS,
        },
    .examples = "  oid merge dump --in users --pair 1042=17\n"
                "  oid merge dump --in users --pairs duplicates.csv --out merged\n"
                "  oid merge app.db --in users --pair 1042=17 --apply --journal merge.journal\n",
    .run = run,
};
