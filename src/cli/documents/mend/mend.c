#include "cli/documents/mend/mend.h"

#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/documents/document_io.h"
#include "cli/documents/job_options.h"
#include "cli/documents/progress.h"
#include "cli/documents/refs/options.h"

static const char *const twin_policies[] = {"keep-objectid", "keep-string", NULL};

static void check_call(const struct call *call)
{
    forbid_together(call, MEND_OUT, MEND_APPLY);
    forbid_together(call, MEND_OUT, MEND_UNDO);
    forbid_together(call, MEND_APPLY, MEND_UNDO);
    if (call->options[MEND_APPLY] && !call->options[MEND_JOURNAL])
        die("--apply needs --journal FILE, from which it can go on or be undone");
    if (call->options[MEND_JOURNAL] && !call->options[MEND_APPLY])
        die("--journal goes with --apply");
}

static bool read_spots(struct mend_call *mend, int option, struct buffer *spots,
                       struct failure *failure)
{
    const struct call *call = mend->call;
    for (size_t i = 0; i < call->given_count; i++) {
        if (call->given[i].option != option)
            continue;
        struct mend_spot spot = {.path = span_of(call->given[i].value)};
        if (!catalog_take_name(&mend->catalog, &spot.path, &spot.collection, failure))
            return false;
        if (option == MEND_FIELD && spot.path.length == 0)
            return failure_request(failure, "--field takes COLLECTION.PATH, and '%s' has no path",
                                   utf8_excerpt(span_of(call->given[i].value)).text);
        buffer_add(spots, &spot, sizeof spot);
    }
    return buffer_check(spots, failure);
}

void mend_output_plan(const struct mend_call *mend, const struct mend_plan *plan)
{
    progress_end();
    for (size_t i = 0; i < BUFFER_COUNT(plan->idle_fields, struct mend_spot); i++) {
        struct mend_spot spot = BUFFER_ITEMS(plan->idle_fields, struct mend_spot)[i];
        complain("--field changes nothing, since no document of %s has an id at '%s'; check its "
                 "spelling",
                 catalog_at(plan->catalog, spot.collection)->collection->name.name,
                 utf8_excerpt(spot.path).text);
    }
    if (mend->is_json)
        mend_output_plan_json(plan);
    else
        mend_output_plan_text(plan);
}

static enum exit_status run_plan(const struct mend_call *mend)
{
    struct mend_plan plan;
    struct failure failure;
    enum exit_status status = EXIT_DONE;
    if (mend_plan_make(&mend->job, &mend->options, &plan, &failure)) {
        mend_output_plan(mend, &plan);
        status = plan.refusals.length > 0 ? EXIT_NO : EXIT_DONE;
        if (mend->is_json)
            output_string("}\n");
        else if (status == EXIT_DONE && mend_plan_has_changes(&plan))
            mend_output_next_steps(mend);
    } else {
        status = report_failure(&failure);
    }
    mend_plan_free(&plan);
    return status;
}

bool mend_open(struct mend_call *mend, struct failure *failure)
{
    const struct call *call = mend->call;
    return job_open_sources_to_reread(&mend->catalog, call, call->arguments, call->argument_count,
                                      failure) &&
           read_spots(mend, MEND_FIELD, &mend->options.fields, failure) &&
           read_spots(mend, MEND_KEEP, &mend->options.keeps, failure) &&
           refs_options_from_call(&mend->options.refs, call, &mend->catalog, failure);
}

void mend_close(struct mend_call *mend)
{
    buffer_free(&mend->options.fields);
    buffer_free(&mend->options.keeps);
    rules_free(&mend->options.refs.rules);
    catalog_free(&mend->catalog);
}

static enum exit_status open_and_run(struct mend_call *mend)
{
    const struct call *call = mend->call;
    if (call->options[MEND_OUT])
        return mend_run_out(mend);
    struct failure failure;
    if (!mend_open(mend, &failure))
        return report_failure(&failure);
    if (call->options[MEND_APPLY])
        return mend_run_apply(mend);
    return call->options[MEND_UNDO] ? mend_run_undo(mend) : run_plan(mend);
}

static enum exit_status run(const struct call *call)
{
    check_call(call);
    struct mend_call mend = {
        .call = call,
        .is_json = call->options[MEND_JSON] != NULL,
        .options = {.to = (enum id_shape)choice_option(call, MEND_TO, id_shapes),
                    .bypasses_validation = call->options[MEND_BYPASS_VALIDATION] != NULL,
                    .bypasses_filters = call->options[MEND_BYPASS_FILTERS] != NULL,
                    .is_in_place = !call->options[MEND_OUT]},
    };
    if (call->options[MEND_TWINS])
        mend.options.twins = (enum twin_policy)(1 + choice_option(call, MEND_TWINS, twin_policies));
    mend.job = job_from_call(call, &mend.catalog, false);
    enum exit_status status = open_and_run(&mend);
    mend_close(&mend);
    return status;
}

const struct command command_mend = {
    .name = "mend",
    .usage = "SOURCE...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .description =
        "Change ids and their references together. By itself it only prints the plan.\n"
        "If the plan is not safe, it says why and how to cure that, writes nothing, and\n"
        "exits with 1.\n\n"
        "KIND is objectid, hex, uuid, uuid-zeros-after, uuid-zeros-before or "
        "base64.\n\n" SOURCE_HELP,
    .options =
        {
            [MEND_TO] = {"to", 0, "KIND", "what the ids become; else objectid", id_shapes},
            [MEND_OUT] = {"out", 0, "DEST", "write a new dump: a folder, or NAME.archive[.gz]"},
            [MEND_APPLY] = {"apply", 0, NULL, "change a store file or a server in place"},
            [MEND_JOURNAL] = {"journal", 0, "FILE", "where --apply keeps the old documents"},
            [MEND_UNDO] = {"undo", 0, "FILE", "put back what this journal holds"},
            [MEND_TWINS] = {"twins", 0, "WHICH",
                            "keep-objectid or keep-string, of twins that differ", twin_policies},
            [MEND_FIELD] = {"field", 0, "PLACE", "also change the strings at COLLECTION.PATH"},
            [MEND_KEEP] = {"keep", 0, "PLACE", "leave COLLECTION[.PATH] alone, whatever follows"},
            [MEND_COLLECTION] = {"collection", 'c', "NAME",
                                 "change only NAME or DATABASE.NAME; may be repeated"},
            [MEND_EXCLUDE] = EXCLUDE_OPTION,
            [MEND_REF] = REF_OPTION,
            [MEND_REFS] = REFS_OPTION,
            [MEND_BYPASS_VALIDATION] = {"bypass-validation", 0, NULL,
                                        "go on though a validator names a changed field"},
            [MEND_BYPASS_FILTERS] = {"bypass-filters", 0, NULL,
                                     "go on though a view or partial index would differ"},
            [MEND_JSON] = {"json", 'j', NULL, "print the plan as JSON"},
            [MEND_THREADS] = THREADS_OPTION,
            [MEND_MEMORY] = MEMORY_OPTION,
        },
    .examples = "  oid mend dump\n"
                "  oid mend dump --to uuid --out uuid.archive.gz\n"
                "  oid mend mongodb://localhost/app --apply --journal app.journal\n",
    .run = run,
};
