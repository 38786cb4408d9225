/* `oid mend --out`: the new dump, and the command that restores it. */
#include "commands/mend/out.h"
#include "cli/documents/document_io.h"
#include "cli/documents/interrupt.h"
#include "cli/documents/mend/mend.h"
#include "cli/documents/progress.h"
#include "cli/documents/shell_word.h"
#include "database/live.h"
#include "database/writer.h"

static void discard(void *context)
{
    struct mend_out *out = context;
    writer_close(out->dump);
}

/* A bad path should not cost a whole plan. The dump itself begins after that, since its folder
 * might lie within a source. */
static bool try_path(const char *path, struct failure *failure)
{
    struct dump_writer *dump = writer_create(path, "", failure);
    writer_close(dump);
    return dump != NULL;
}

static bool has_source(const struct catalog *catalog, enum source_kind kind)
{
    for (size_t i = 0; i < catalog_source_count(catalog); i++) {
        if (catalog_source(catalog, i)->kind == kind)
            return true;
    }
    return false;
}

static bool has_live_source(const struct catalog *catalog)
{
    return has_source(catalog, SOURCE_SERVER) || has_source(catalog, SOURCE_STORE);
}

/* The option's value may be left out, so it must be joined to it. */
static void add_archive(struct shell_command *command, const char *path)
{
    struct shell_command word = {0};
    shell_add_path(&word, path);
    if (word.text.failed)
        die("out of memory");
    buffer_add_string(&command->text, " --archive=");
    buffer_add_span(&command->text, buffer_since(&word.text, strlen(" ")));
    command->is_unsafe |= word.is_unsafe;
    buffer_free(&word.text);
}

/* With --db, mongorestore wants that database's own folder. */
static void add_folder(struct shell_command *command, const char *path, const char *database)
{
    struct buffer folder = {0};
    buffer_format(&folder, "%s%s%s%s%c", strcmp(path, "-") == 0 ? "./" : "", path,
                  database ? "/" : "", database ? database : "", 0);
    if (folder.failed)
        die("out of memory");
    shell_add_path(command, folder.data);
    buffer_free(&folder);
}

static struct shell_command restore_command(const struct mend_call *mend,
                                            const struct mend_out *out)
{
    struct shell_command command = {0};
    struct span path = span_of(out->path);
    bool is_packed = span_ends_with(path, ".archive.gz");
    buffer_add_string(&command.text, is_packed ? "mongorestore --gzip" : "mongorestore");
    if (mend->options.bypasses_validation)
        buffer_add_string(&command.text, " --bypassDocumentValidation");
    /* It would leave out any other database. */
    const char *database =
        names_count(&mend->catalog.databases) == 1 ? out->layout.users_database : NULL;
    if (database) {
        buffer_add_string(&command.text, " --restoreDbUsersAndRoles --db");
        shell_add_word(&command, span_of(database));
    }
    if (is_packed || span_ends_with(path, ".archive"))
        add_archive(&command, out->path);
    else
        add_folder(&command, out->path, database);
    return command;
}

static void output_json(const struct mend_call *mend, const struct mend_out *out)
{
    struct shell_command command = restore_command(mend, out);
    buffer_add_byte(&command.text, 0);
    if (command.text.failed)
        die("out of memory");
    output_json_text(",\"out\":{\"path\":", out->path);
    output_format(",\"collections\":%zu,\"documents\":%llu,\"is_snapshot\":%s",
                  out->layout.collection_count, (unsigned long long)out->documents,
                  has_live_source(&mend->catalog) ? "false" : "true");
    output_json_text(",\"given_database\":", out->layout.given_database);
    output_json_text(",\"restore\":", command.is_unsafe ? NULL : command.text.data);
    output_string("}}\n");
    buffer_free(&command.text);
}

static void output_text(const struct mend_call *mend, const struct mend_out *out)
{
    const char *database = out->layout.given_database;
    output_format("\nThe new dump has %llu document%s in %zu collection%s.\n",
                  (unsigned long long)out->documents, out->documents == 1 ? "" : "s",
                  out->layout.collection_count, out->layout.collection_count == 1 ? "" : "s");
    if (has_live_source(&mend->catalog))
        output_string(
            "It is no snapshot: what was written to the source meanwhile may be missing.\n");
    if (has_source(&mend->catalog, SOURCE_SERVER))
        output_string("The server's users and roles are not in it.\n");
    if (mend->call->options[MEND_EXCLUDE])
        output_string("What --exclude names is not in it.\n");
    output_string("Restore it where those collections do not exist yet:\n");
    struct shell_command command = restore_command(mend, out);
    shell_output(&command, "  ");
    if (*database)
        output_format("What had no database goes to '%s'. For another, add "
                      "--nsFrom '%s.*' --nsTo 'NAME.*'\n",
                      database, database);
}

static bool plan_and_write(struct mend_call *mend, struct mend_plan *plan, struct mend_out *out,
                           struct failure *failure)
{
    if (!mend_open(mend, failure) || !mend_out_start(out, &mend->catalog, failure) ||
        !mend_plan_make(&mend->job, &mend->options, plan, failure))
        return false;
    return plan->refusals.length > 0 || mend_out_write(out, &mend->job, plan, failure);
}

static enum exit_status report(const struct mend_call *mend, const struct mend_plan *plan,
                               const struct mend_out *out)
{
    mend_output_plan(mend, plan);
    if (plan->refusals.length > 0) {
        output_string(mend->is_json ? ",\"out\":null}\n" : "");
        return EXIT_NO;
    }
    if (mend->is_json)
        output_json(mend, out);
    else
        output_text(mend, out);
    return EXIT_DONE;
}

enum exit_status mend_run_out(struct mend_call *mend)
{
    struct mend_out out = {
        .path = mend->call->options[MEND_OUT], .hold = interrupt_defer, .release = interrupt_allow};
    struct mend_plan plan = {0};
    struct failure failure;
    if (!interrupt_watch(discard, &out, &failure))
        return report_failure(&failure);
    bool is_free = try_path(out.path, &failure);
    interrupt_allow();
    bool is_done = is_free && plan_and_write(mend, &plan, &out, &failure);
    interrupt_defer();
    interrupt_unwatch();

    progress_end();
    enum exit_status status = is_done ? report(mend, &plan, &out) : report_failure(&failure);
    mend_out_free(&out);
    mend_plan_free(&plan);
    return status;
}
