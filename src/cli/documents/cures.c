#include "cli/documents/cures.h"

#include "cli/documents/shell_word.h"
#include "cli/output.h"

#include <sys/stat.h>

#define INDENT "      "

struct fresh_name {
    char text[sizeof "mended-4294967295.jsonl"];
};

/* The first of kept.db, kept-2.db and so on that is neither there nor suggested already. */
static struct fresh_name fresh_name(unsigned *used, const char *stem, const char *suffix)
{
    struct fresh_name name;
    struct stat status;
    do {
        if (++*used == 1)
            snprintf(name.text, sizeof name.text, "%s.%s", stem, suffix);
        else
            snprintf(name.text, sizeof name.text, "%s-%u.%s", stem, *used, suffix);
    } while (lstat(name.text, &status) == 0);
    return name;
}

/* A URI may hold a password, so the reader fills it in. */
static void add_store(struct shell_command *command, const char *verb, const struct origin *origin)
{
    buffer_format(&command->text, "oid %s --db", verb);
    shell_add_path(command, strstr(origin->source, "://") ? "DB" : origin->source);
    buffer_add_string(&command->text, *origin->name == '-' ? " --" : "");
    shell_add_word(command, span_of(origin->name));
}

/* Starts a command that reads the collection: `words`, and then its source. */
static void add_reader(struct shell_command *command, const char *words,
                       const struct origin *origin)
{
    if (origin->is_store) {
        add_store(command, "find --output bson", origin);
        buffer_format(&command->text, " | oid %s -", words);
        return;
    }
    buffer_format(&command->text, "oid %s", words);
    shell_add_path(command, origin->source);
    if (!origin->shares_source)
        return;
    struct buffer name = {0};
    buffer_format(&name, "%s.%s", origin->database, origin->name);
    buffer_add_string(&command->text, " --collection");
    shell_add_word(command, buffer_span(&name));
    command->text.failed |= name.failed;
    buffer_free(&name);
}

void cures_output_for_duplicates(struct cures *cures, const struct report *report)
{
    const struct origin *origins = BUFFER_ITEMS(report->origins, struct origin);
    size_t count = BUFFER_COUNT(report->origins, struct origin);
    if (count == 1 && origins->is_store) {
        struct shell_command command = {0};
        add_store(&command, "delete", origins);
        buffer_add_string(&command.text, " '{_id: ID, SHARD_KEY: VALUE}'");
        output_string("delete one copy of each, by its shard key:\n");
        shell_output(&command, INDENT);
        return;
    }

    char words[100];
    snprintf(words, sizeof words, "insert kept --db %s --unordered --quiet --file",
             fresh_name(&cures->kept_files, "kept", "db").text);
    output_string("keep the first copy of each, and list the others:\n");
    for (size_t i = 0; i < count; i++) {
        struct shell_command command = {0};
        add_reader(&command, words, &origins[i]);
        shell_output(&command, INDENT);
    }
}

static void add_fields(struct shell_command *command, const struct findings *findings)
{
    bool needs_id = findings->found[HEX_STRINGS].count > 0;
    buffer_add_string(&command->text, needs_id ? " --field _id" : "");
    for (size_t i = 0; i < BUFFER_COUNT(findings->odd_fields, struct odd_field); i++) {
        const char *path = BUFFER_ITEMS(findings->odd_fields, struct odd_field)[i].path;
        if (!needs_id || strcmp(path, "_id") != 0) {
            buffer_add_string(&command->text, " --field");
            shell_add_word(command, span_of(path));
        }
    }
}

void cures_output_conversion(struct cures *cures, const struct report *report)
{
    const struct findings *findings = &report->findings;
    if (findings->found[HEX_STRINGS].count == 0 && findings->odd_fields.length == 0)
        return;

    output_string("\n  To make them all ObjectIds: convert them, and import the result in place "
                  "of the collection.\n"
                  "    References must change too: a join that matches string to string stops "
                  "working\n    until both sides are converted, in every collection.\n");
    if (findings->found[STRING_TWINS].count > 0)
        output_string("    Settle the twins first, or the result will hold duplicate _ids.\n");

    bool needs_bson = findings->found[BAD_TEXT].count > 0;
    for (size_t i = 0; i < BUFFER_COUNT(report->origins, struct origin); i++) {
        struct shell_command command = {0};
        add_reader(&command, "rewrite", &BUFFER_ITEMS(report->origins, struct origin)[i]);
        buffer_add_string(&command.text, " --to objectid");
        add_fields(&command, findings);
        buffer_format(
            &command.text, "%s > %s", needs_bson ? " --output bson" : "",
            fresh_name(&cures->mended_files, "mended", needs_bson ? "bson" : "jsonl").text);
        shell_output(&command, INDENT);
    }
}
