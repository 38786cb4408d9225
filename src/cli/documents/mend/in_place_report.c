#include "cli/documents/document_io.h"
#include "cli/documents/mend/in_place.h"
#include "cli/documents/shell_word.h"

#define MOST_LISTED 20

static const struct {
    const char *status;
    const char *heading;
} kinds[REMARK_KINDS] = {
    [REMARK_CHANGED] = {"changed", "skipped, as changed or removed since"},
    [REMARK_BLOCKED] = {"blocked", "skipped, as another has the same _id or unique value"},
    [REMARK_LEFT] = {"left", "still to mend, by a fresh scan"},
    [REMARK_BREAKS] = {"breaks", "would be left with a broken reference"},
};

static bool is_undo(const struct in_place *run)
{
    return run->mend->call->options[MEND_UNDO] != NULL;
}

static uint64_t count_skipped(const struct in_place *run)
{
    return run->remarks.counts[REMARK_CHANGED] + run->remarks.counts[REMARK_BLOCKED];
}

static enum step next_remark(struct in_place *run, struct remark *remark, struct failure *failure)
{
    enum step step = remarks_next(&run->remarks, remark, failure);
    if (step == STEP_OK && !*remark->name.database)
        remark->name.database = in_place_source(&run->mend->job)->database;
    return step;
}

static void output_member(const char *lead, uint64_t number)
{
    output_string(lead);
    output_number(number);
}

static bool output_json(struct in_place *run, struct failure *failure)
{
    if (is_undo(run)) {
        output_member("{\"restored\":", run->undone.restored);
        output_member(",\"breaks\":", run->remarks.counts[REMARK_BREAKS]);
    } else {
        if (!run->has_printed_plan) {
            output_member("{\"matched_before\":", run->journal.plan.matched_before);
            output_member(",\"matched_after\":", run->journal.plan.matched_after);
        }
        output_member(",\"mended\":", run->mended);
        output_member(",\"left\":", run->remarks.counts[REMARK_LEFT]);
        output_member(",\"stranded\":", run->stranded);
        if (run->journal.is_whole && run->is_refused) {
            output_string(",\"last_plan\":");
            mend_output_plan_json(&run->fresh_plan);
            output_string("}");
        }
    }
    output_member(",\"skipped_documents\":", count_skipped(run));
    output_string(",\"listed\":[");
    struct remark remark;
    enum step step;
    for (bool is_first = true; (step = next_remark(run, &remark, failure)) == STEP_OK;
         is_first = false) {
        output_json_text(is_first ? "{\"collection\":" : ",{\"collection\":", remark.name.name);
        output_json_text(",\"database\":", remark.name.database);
        output_string(",\"_id\":");
        output_value(remark.id, SYNTAX_RELAXED);
        output_format(",\"status\":\"%s\"}", kinds[remark.kind].status);
    }
    output_string(step == STEP_END ? "]}\n" : "");
    return step == STEP_END;
}

static void output_documents(uint64_t count)
{
    output_format("%llu document%s", (unsigned long long)count, plural(count));
}

static bool output_remarks(struct in_place *run, struct failure *failure)
{
    uint64_t seen[REMARK_KINDS] = {0};
    struct remark remark;
    enum step step;
    while ((step = next_remark(run, &remark, failure)) == STEP_OK) {
        uint64_t count = run->remarks.counts[remark.kind];
        uint64_t number = seen[remark.kind]++;
        if (number == 0) {
            output_string("\n");
            output_documents(count);
            output_format(" %s:\n", kinds[remark.kind].heading);
        }
        if (number == MOST_LISTED)
            output_format("  and %llu more, which --json lists\n",
                          (unsigned long long)(count - number));
        if (number >= MOST_LISTED)
            continue;
        output_string("  ");
        output_collection_name(remark.name);
        output_string("  ");
        output_value_excerpt(remark.id);
        output_string("\n");
    }
    return step == STEP_END;
}

static void output_undo_command(const struct in_place *run)
{
    const struct source *source = in_place_source(&run->mend->job);
    struct shell_command command = {0};
    buffer_add_string(&command.text, "oid mend");
    if (source->kind == SOURCE_SERVER)
        buffer_add_string(&command.text, " \"$URI\""); /* the real one may hold a password */
    else
        shell_add_path(&command, source->location);
    buffer_add_string(&command.text, " --undo");
    shell_add_path(&command, run->path);
    shell_output(&command, "  ");
}

static void output_advice(const struct in_place *run)
{
    if (run->is_refused) {
        output_string("\nThe plan for what is left:\n\n");
        mend_output_plan_text(&run->fresh_plan);
        output_string(
            "\nCure that, and run the same command again. If the cure is an option, name a new\n"
            "journal too. To undo both, start with the later one.\n");
    } else if (run->remarks.counts[REMARK_LEFT] > 0) {
        output_string("\nTheir ids have the old form and the rest have the new, so references to "
                      "and from them\ndo not match now. Stop the application's writes, and run the "
                      "same command again.\n");
    }
    if (run->stranded > 0)
        output_format("\n%llu reference%s in the old form came meanwhile, where this mend may not "
                      "write: in a\ncollection that is left out, capped or a time series, or in a "
                      "shard key. 'oid refs'\nlists such references. Change or remove them, and "
                      "run the same command again.\n",
                      (unsigned long long)run->stranded, plural(run->stranded));
}

static bool output_applied(struct in_place *run, struct failure *failure)
{
    if (!run->journal.is_whole) {
        output_string(run->is_refused ? "" : "Nothing was changed, and no journal was written.\n");
        return true;
    }
    output_string(run->has_printed_plan ? "\nMended " : "Mended ");
    output_documents(run->mended);
    bool has_left = run->remarks.counts[REMARK_LEFT] > 0 || run->is_refused || run->stranded > 0;
    output_string(has_left ? ".\n" : ". A fresh scan finds none left.\n");
    if (!output_remarks(run, failure))
        return false;
    output_advice(run);
    output_string("\nTo take this mend back:\n");
    output_undo_command(run);
    return true;
}

static bool output_undone(struct in_place *run, struct failure *failure)
{
    bool is_refused = run->remarks.counts[REMARK_BREAKS] > 0;
    if (!run->journal.is_whole) {
        output_string("Nothing to put back: that mend stopped before its first change.\n");
    } else if (is_refused) {
        output_string("Nothing was changed: to undo this mend would break references.\n");
    } else if (run->undone.written == 0 && count_skipped(run) == 0) {
        output_string("Nothing to put back: this mend is already undone.\n");
    } else {
        output_documents(run->undone.restored);
        output_format(" %s as before the mend.\n", run->undone.restored == 1 ? "is" : "are");
    }
    if (!output_remarks(run, failure))
        return false;
    if (is_refused)
        output_string("\nA document that has been changed or added since the mend keeps its ids, "
                      "and the others\nwould not. Take those changes back and run this again, or "
                      "mend with another --to.\n");
    else if (run->undone.written > 0 && count_skipped(run) > 0)
        output_string("\nThey are left as they are. 'oid refs' checks their references.\n");
    return true;
}

bool in_place_output(struct in_place *run, struct failure *failure)
{
    if (run->mend->is_json)
        return output_json(run, failure);
    return is_undo(run) ? output_undone(run, failure) : output_applied(run, failure);
}
