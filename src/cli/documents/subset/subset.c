#include "commands/subset/subset.h"
#include "cli/commands.h"
#include "cli/documents/change/driver.h"
#include "cli/documents/change/select.h"
#include "cli/documents/subset/words.h"

enum subset_option { SUBSET_SELECT, SUBSET_STOP, SUBSET_OMIT, SUBSET_FORCE };

static enum exit_status run(const struct call *call)
{
    struct subset_options own = {.choices = select_options(call, true, true),
                                 .is_forced = call->options[SUBSET_FORCE] != NULL};
    for (size_t i = 0; i < call->given_count; i++) {
        if (call->given[i].option == SUBSET_STOP)
            array_push(&own.stops, call->given[i].value);
        else if (call->given[i].option == SUBSET_OMIT)
            array_push(&own.omissions, call->given[i].value);
    }
    struct change_options options = {.edit = &subset_edit,
                                     .edit_options = &own,
                                     .plain_paths = own.omissions.items,
                                     .plain_path_count = own.omissions.count};
    enum exit_status status = change_run(call, options, &subset_words);
    choice_array_free(&own.choices);
    array_free(&own.stops);
    array_free(&own.omissions);
    return status;
}

const struct command command_subset = {
    .name = "subset",
    .usage = "SOURCE...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .description = "Write a small dump in which no reference is newly broken: the selected\n"
                   "documents, all that refers to them, and then all that those refer to. Without\n"
                   "--out it only prints the plan. It exits with 1 if the plan is refused.\n\n"
                   "WHICH is COLLECTION=ID, COLLECTION=FILTER, or a share such as COLLECTION=1%.\n"
                   "PLACE is COLLECTION.PATH.\n\n" SOURCE_HELP,
    .options =
        {
            [SUBSET_SELECT] = {"select", 0, "WHICH",
                               "where to start; required, and may be repeated"},
            [SUBSET_STOP] = {"stop", 0, "PLACE", "do not follow this reference; may be repeated"},
            [SUBSET_OMIT] = {"omit", 0, "PLACE", "leave this field out; may be repeated"},
            [SUBSET_FORCE] = {"force", 0, NULL, "take documents beyond an _id or a filter too"},
            CHANGE_OPTIONS,
        },
    .examples = "  oid subset dump --select users=1% --out small\n"
                "  oid subset dump --select 'users={plan: \"pro\"}' --omit users.password\n"
                "  oid subset dump --select orgs=65be0ce165269e0d37062e43 --out one.archive.gz\n",
    .run = run,
};
