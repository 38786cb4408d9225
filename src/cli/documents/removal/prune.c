#include "commands/removal/prune.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/documents/change/driver.h"
#include "cli/documents/removal/words.h"

#define DEFAULT_MIN_AGE 3600
#define MAX_AGE_DIGITS 9

enum prune_option { PRUNE_MIN_AGE, PRUNE_FORCE };

static const struct change_words words = {
    .done = "pruned",
    .done_title = "Pruned",
    .own_refusals = removal_refusals,
    .extend_refusal = removal_extend_refusal,
    .output_verdict = removal_output_extent,
    .output_details = removal_output_details,
    .json_path = removal_json_path,
};

static int64_t read_age(const char *text)
{
    static const char letters[] = "smhdw";
    static const int64_t seconds[] = {1, 60, 3600, 86400, 604800};
    if (strcmp(text, "0") == 0)
        return 0;
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] && !text[digits + 1] ? strchr(letters, text[digits]) : NULL;
    if (digits == 0 || digits > MAX_AGE_DIGITS || !unit)
        die("--min-age takes 0, or a whole number and one of s, m, h, d and w, as in 30m; not '%s'",
            utf8_excerpt(span_of(text)).text);
    return strtoll(text, NULL, 10) * seconds[unit - letters];
}

static enum exit_status run(const struct call *call)
{
    const char *age = call->options[PRUNE_MIN_AGE];
    struct prune_options own = {age ? read_age(age) : DEFAULT_MIN_AGE,
                                call->options[PRUNE_FORCE] != NULL};
    return change_run(call, (struct change_options){&prune_edit, .edit_options = &own}, &words);
}

const struct command command_prune = {
    .name = "prune",
    .usage = "SOURCE...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .description =
        "Give each reference that points at nothing the on-delete action of its rule:\n"
        "delete its document, make it null, or remove it. Nothing changes without such a\n"
        "rule, except that GridFS chunks go with their file. By itself it only prints the\n"
        "plan, and the rules to fill in.\n\n" SOURCE_HELP,
    .options =
        {
            [PRUNE_MIN_AGE] = {"min-age", 0, "AGE",
                               "pass over younger ids, as in 30m or 0; else 1h"},
            [PRUNE_FORCE] = {"force", 0, NULL,
                             "go on though a target is empty, or over half would go"},
            CHANGE_IN_PLACE_OPTIONS,
            CHANGE_OPTIONS,
        },
    .examples = "  oid prune dump\n"
                "  oid prune dump --ref 'orders.userId=users on-delete delete' --out pruned\n"
                "  oid prune mongodb://localhost/app --refs app.refs --apply --journal j\n",
    .run = run,
};
