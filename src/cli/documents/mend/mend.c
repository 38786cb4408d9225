#include "commands/mend/mend.h"
#include "cli/commands.h"
#include "cli/documents/change/driver.h"
#include "cli/documents/document_io.h"
#include "cli/documents/mend/words.h"

enum mend_option { MEND_TO, MEND_TWINS, MEND_FIELD, MEND_KEEP, MEND_COLLECTION };

static const char *const twin_policies[] = {"keep-objectid", "keep-string", NULL};

static enum exit_status run(const struct call *call)
{
    struct mend_options own = {.twins = TWINS_REFUSE};
    struct change_options options = {
        .edit = &mend_edit,
        .edit_options = &own,
        .changes_form = true,
        .shape = (enum id_shape)choice_option(call, MEND_TO, id_shapes),
    };
    if (call->options[MEND_TWINS])
        own.twins = (enum twin_policy)(1 + choice_option(call, MEND_TWINS, twin_policies));
    for (size_t i = 0; i < call->given_count; i++) {
        if (call->given[i].option == MEND_FIELD)
            array_push(&own.fields, call->given[i].value);
        else if (call->given[i].option == MEND_KEEP)
            array_push(&own.keeps, call->given[i].value);
    }
    enum exit_status status = change_run(call, options, &mend_words);
    array_free(&own.fields);
    array_free(&own.keeps);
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
            [MEND_TWINS] = {"twins", 0, "WHICH",
                            "keep-objectid or keep-string, of twins that differ", twin_policies},
            [MEND_FIELD] = {"field", 0, "PLACE", "also change the strings at COLLECTION.PATH"},
            [MEND_KEEP] = {"keep", 0, "PLACE", "leave COLLECTION[.PATH] alone, whatever follows"},
            [MEND_COLLECTION] = {"collection", 'c', "NAME",
                                 "change only NAME or DATABASE.NAME; may be repeated"},
            CHANGE_IN_PLACE_OPTIONS,
            CHANGE_OPTIONS,
        },
    .examples = "  oid mend dump\n"
                "  oid mend dump --to uuid --out uuid.archive.gz\n"
                "  oid mend mongodb://localhost/app --apply --journal app.journal\n",
    .run = run,
};
