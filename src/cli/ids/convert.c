#include "cli/commands.h"
#include "cli/ids/id_input.h"

enum { FROM, TO };

static enum form target;

static void print_converted(const struct call *call, const objectid_t *ids, size_t count)
{
    (void)call;
    output_ids(ids, count, target);
}

static enum exit_status run(const struct call *call)
{
    target = form_option(call, TO);
    return for_each_id(call, form_option(call, FROM), print_converted);
}

const struct command command_convert = {
    .name = "convert",
    .usage = "[ID]...",
    .most_arguments = ANY_NUMBER,
    .description = "Print each id in another form.\n\n" ID_INPUT_HELP "\n" FORMS_HELP,
    .options =
        {
            [FROM] = {"from", 0, "FORM", "needed for UUID, base64 and raw input", form_names},
            [TO] = {"to", 0, "FORM", "hex by default", form_names},
        },
    .examples = "  oid convert --to uuid 507f1f77bcf86cd799439011\n"
                "  oid convert --from base64 UH8fd7z4bNeZQ5AR\n",
    .run = run,
};
