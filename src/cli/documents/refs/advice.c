#include "cli/documents/refs/advice.h"

#include "cli/documents/change/suggest.h"
#include "cli/documents/refs/report.h"
#include "cli/documents/shell_word.h"
#include "document/id_form.h"

#define INDENT "    "

/* A URI may hold a password, so the reader fills it in. */
static void add_source(struct shell_command *command, const struct source *source)
{
    shell_add_path(command, source->kind == SOURCE_SERVER ? "URI" : source->location);
}

static struct shell_command same_search(const struct catalog *catalog, const struct call *call)
{
    static const char *const options[] = {"collection", "exclude", "ref", "refs", "baseline", NULL};
    struct shell_command command = {0};
    suggest_start(&command, "refs", catalog);
    suggest_add_options(&command, call, options);
    return command;
}

static void advise_prune(const struct catalog *catalog, const struct call *call)
{
    static const char *const options[] = {"exclude", "ref", "refs", NULL};
    struct shell_command command = {0};
    suggest_start(&command, "prune", catalog);
    suggest_add_options(&command, call, options);
    output_string(
        "  Restore the missing documents, or plan what becomes of the values that dangle:\n");
    shell_output(&command, INDENT);
}

static void advise_list(const struct catalog *catalog, const struct call *call)
{
    struct shell_command command = same_search(catalog, call);
    buffer_add_string(&command.text, " --list");
    output_string("  List every bad value, with its document:\n");
    shell_output(&command, INDENT);
}

static void advise_where(const struct catalog *catalog, const struct ref_row *row)
{
    objectid_t id;
    if (refs_example_count(row) == 0 || !id_form_of(&id, refs_example(row, 0).value))
        return;
    char hex[OBJECTID_HEX_LENGTH + 1];
    objectid_format(&id, hex);
    struct shell_command command = {0};
    buffer_add_string(&command.text, "oid where");
    add_source(&command, catalog_at(catalog, row->collection)->source);
    shell_add_word(&command, span_of(hex));
    output_string("  See every place that holds one of them:\n");
    shell_output(&command, INDENT);
}

/* Frees the rule. */
static void advise_rule(const struct catalog *catalog, const struct call *call, struct buffer *rule,
                        const char *heading)
{
    struct shell_command command = same_search(catalog, call);
    buffer_add_string(&command.text, " --ref");
    shell_add_word(&command, buffer_span(rule));
    buffer_free(rule);
    output_format("  %s:\n", heading);
    shell_output(&command, INDENT);
}

static void advise_as_text(const struct catalog *catalog, const struct call *call,
                           const struct ref_row *row)
{
    struct buffer text = {0};
    refs_append_rule(&text, catalog, row, 0, (struct more_clauses){.is_as_text = true});
    advise_rule(catalog, call, &text, "If all of a path's ids are text on purpose, say so");
}

static void advise_correction(const struct catalog *catalog, const struct call *call,
                              const struct ref_row *row)
{
    struct buffer text = {0};
    rule_append(&text, catalog, &(struct rule){.collection = row->collection, .path = row->path});
    advise_rule(catalog, call, &text,
                "If a target is guessed wrongly, give the right one, or none");
}

void refs_advise_on_faults(const struct catalog *catalog, const struct call *call,
                           const struct ref_row *const *broken, size_t count)
{
    output_format("\n%sWhat to run next%s\n", colour(BOLD), colour(PLAIN));
    bool has_dangling = false;
    for (size_t i = 0; i < count; i++)
        has_dangling |= refs_faults_of_kind(broken[i], REF_DANGLING) > 0;
    if (has_dangling && suggest_can_read(catalog))
        advise_prune(catalog, call);
    advise_list(catalog, call);
    advise_where(catalog, broken[0]);

    size_t text = 0;
    while (text < count && !broken[text]->is_all_text)
        text++;
    if (text < count)
        advise_as_text(catalog, call, broken[text]);

    const struct ref_row *least_sure = broken[0];
    for (size_t i = 1; i < count; i++)
        least_sure = broken[i]->basis > least_sure->basis ? broken[i] : least_sure;
    if (least_sure->basis >= BASIS_VALUES)
        advise_correction(catalog, call, least_sure);
}

void refs_advise_on_no_reference(const struct catalog *catalog)
{
    if (catalog_count(catalog) == 1)
        output_string("\nOnly one collection was read. Give the whole dump, or all its files "
                      "together.");
    output_string("\nA number or a code is followed only if its name fits too. To declare a "
                  "reference, add\n  --ref COLLECTION.PATH=TARGET[:KEY]\n");
}
