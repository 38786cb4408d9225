#include "cli/documents/audit/cures.h"

#include "change/plan.h"
#include "cli/documents/change/suggest.h"
#include "cli/documents/mend/command.h"

#define INDENT "      "

static const struct catalog_entry *entry_at(const struct audit_cures *cures,
                                            const struct audit_row *row, size_t index)
{
    return catalog_at(cures->catalog, row->entries.items[index]);
}

bool cures_is_from_csv(const struct audit_cures *cures, const struct audit_row *row)
{
    for (size_t i = 0; i < row->entries.count; i++) {
        if (entry_at(cures, row, i)->collection->is_csv)
            return true;
    }
    return false;
}

/* A URI may hold a password, so the reader fills it in. */
static void add_store(struct shell_command *command, const char *verb,
                      const struct catalog_entry *entry)
{
    const char *name = entry->collection->name.name;
    buffer_format(&command->text, "oid %s --db", verb);
    shell_add_path(command, entry->source->kind == SOURCE_SERVER ? "DB" : entry->source->location);
    buffer_add_string(&command->text, *name == '-' ? " --" : "");
    shell_add_word(command, span_of(name));
}

/* Starts a command that reads the collection: `words`, and then its source. */
static void add_reader(struct shell_command *command, const char *words,
                       const struct catalog_entry *entry)
{
    const struct source *source = entry->source;
    if (source_is_live(source)) {
        add_store(command, "find --output bson", entry);
        buffer_format(&command->text, " | oid %s -", words);
        return;
    }
    /* In a folder, two collections may have one name, so a cure names the file. */
    const char *file = entry->collection->file;
    bool is_whole_source = source->is_copy || strcmp(source->location, "-") == 0 ||
                           strcmp(file, source->location) == 0;
    buffer_format(&command->text, "oid %s", words);
    shell_add_path(command, is_whole_source ? source->location : file);
    if (!is_whole_source || listing_count(&source->listing) == 1 || source->is_loose)
        return;
    struct buffer name = {0};
    buffer_format(&name, "%s.%s", entry->collection->name.database, entry->collection->name.name);
    buffer_add_string(&command->text, " --collection");
    shell_add_word(command, buffer_span(&name));
    buffer_free(&name);
}

void cures_output_for_duplicates(struct audit_cures *cures, const struct audit_row *row)
{
    if (row->entries.count == 1 && source_is_live(entry_at(cures, row, 0)->source)) {
        struct shell_command command = {0};
        add_store(&command, "delete", entry_at(cures, row, 0));
        buffer_add_string(&command.text, " '{_id: ID, SHARD_KEY: VALUE}'");
        output_string("delete one copy of each, by its shard key:\n");
        shell_output(&command, INDENT);
        return;
    }

    char words[100];
    snprintf(words, sizeof words, "insert kept --db %s --unordered --quiet --file",
             shell_fresh_name(&cures->kept_files, "kept", ".db").text);
    output_string("keep the first copy of each, and list the others:\n");
    for (size_t i = 0; i < row->entries.count; i++) {
        struct shell_command command = {0};
        add_reader(&command, words, entry_at(cures, row, i));
        shell_output(&command, INDENT);
    }
}

static void add_fields(struct shell_command *command, const struct findings *findings)
{
    bool needs_id = findings->found[HEX_STRINGS].count > 0;
    buffer_add_string(&command->text, needs_id ? " --field _id" : "");
    FOR_EACH (field, &findings->odd_fields) {
        const char *path = field->path;
        if (!needs_id || strcmp(path, "_id") != 0) {
            buffer_add_string(&command->text, " --field");
            shell_add_word(command, span_of(path));
        }
    }
}

static bool needs_conversion(const struct findings *findings)
{
    return findings->found[HEX_STRINGS].count > 0 || findings->found[STRING_TWINS].count > 0 ||
           findings->odd_fields.count > 0;
}

static bool can_mend(const struct audit_cures *cures, const struct audit_row *row)
{
    const struct collection *collection = entry_at(cures, row, 0)->collection;
    return suggest_can_read(cures->catalog) && row->entries.count == 1 &&
           collection->kind == COLLECTION_PLAIN && !change_is_internal(collection->name);
}

/* An audit writes a path without the backslashes that a mend needs. */
static bool is_written_as(const char *escaped, const char *plain)
{
    for (; *escaped; escaped++, plain++) {
        escaped += escaped[0] == '\\' && escaped[1];
        if (*escaped != *plain)
            return false;
    }
    return !*plain;
}

static void add_mend_field(struct shell_command *command, const struct audit_cures *cures,
                           size_t collection, const char *path)
{
    buffer_add_string(&command->text, " --field");
    mend_command_add_path(command, cures->catalog, collection, path);
}

/* Adds nothing for the _id or a reference, whose strings a mend changes unasked. */
static void add_odd_field(struct shell_command *command, const struct audit_cures *cures,
                          const struct graph *refs, size_t collection, const char *path)
{
    bool is_known = strcmp(path, "_id") == 0;
    FOR_EACH (row, &refs->rows) {
        if (row->collection != collection || !is_written_as(row->path, path))
            continue;
        is_known = true;
        if (row->kind != REF_REFERENCE || row->basis == BASIS_NAME)
            add_mend_field(command, cures, collection, row->path);
    }
    if (!is_known)
        add_mend_field(command, cures, collection, path);
}

void cures_output_mend(const struct audit_cures *cures, const struct graph *refs,
                       const struct audit *audit)
{
    static const char *const options[] = {"exclude", "ref", "refs", NULL};
    struct shell_command command = {0};
    mend_command_start(&command, cures->catalog, cures->call, options);
    bool is_needed = false;
    bool has_twins = false;
    FOR_EACH (path, &refs->rows)
        is_needed |= path->counts[REF_WRONG_TYPE] > 0;
    for (size_t i = 0; audit && i < audit->rows.count; i++) {
        const struct audit_row *row = &audit->rows.items[i];
        if (!needs_conversion(&row->findings) || !can_mend(cures, row))
            continue;
        is_needed = true;
        has_twins |= row->findings.found[STRING_TWINS].count > 0;
        FOR_EACH (field, &row->findings.odd_fields)
            add_odd_field(&command, cures, refs, entry_at(cures, row, 0)->namesake, field->path);
    }
    if (!is_needed || !suggest_can_read(cures->catalog)) {
        buffer_free(&command.text);
        return;
    }
    buffer_format(&command.text, "%s --out %s", has_twins ? " --twins keep-objectid" : "",
                  shell_fresh_name(&(unsigned){0}, "mended", "").text);
    output_format("\n%sTo mend the ids%s\n", colour(BOLD), colour(PLAIN));
    output_string("  This writes a new dump, in which ids and their references are ObjectIds.\n"
                  "  Without --out, it only prints the plan.\n");
    if (has_twins)
        output_string(
            "  Of twins that differ, it keeps the ObjectId's, and sets the other aside.\n");
    shell_output(&command, "    ");
}

void cures_output_conversion(struct audit_cures *cures, const struct audit_row *row)
{
    const struct findings *findings = &row->findings;
    if (!needs_conversion(findings))
        return;
    if (can_mend(cures, row)) {
        output_string("\n  To make them all ObjectIds, with their references, see 'To mend the "
                      "ids' below.\n");
        return;
    }
    if (findings->found[HEX_STRINGS].count == 0 && findings->odd_fields.count == 0)
        return;

    output_string("\n  To make them all ObjectIds: convert them, and import the result in place "
                  "of the collection.\n"
                  "    References must change too: a join that matches string to string stops "
                  "working\n    until both sides are converted, in every collection.\n");
    if (findings->found[STRING_TWINS].count > 0)
        output_string("    Settle the twins first, or the result will hold duplicate _ids.\n");

    bool needs_bson = findings->found[BAD_TEXT].count > 0;
    for (size_t i = 0; i < row->entries.count; i++) {
        struct shell_command command = {0};
        add_reader(&command, "rewrite", entry_at(cures, row, i));
        buffer_add_string(&command.text, " --to objectid");
        add_fields(&command, findings);
        buffer_format(
            &command.text, "%s > %s", needs_bson ? " --output bson" : "",
            shell_fresh_name(&cures->mended_files, "mended", needs_bson ? ".bson" : ".jsonl").text);
        shell_output(&command, INDENT);
    }
}
