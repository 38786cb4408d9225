#include "cli/documents/change/out_run.h"

#include "change/write.h"
#include "cli/documents/document_io.h"
#include "cli/documents/interrupt.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/progress.h"

static bool has_source(const struct catalog *catalog, enum source_kind kind)
{
    FOR_EACH (source, &catalog->sources) {
        if ((*source)->kind == kind)
            return true;
    }
    return false;
}

/* ---- The command that restores it */

/* The option's value may be left out, so it must be joined to it. */
static void add_archive(struct shell_command *command, const char *path)
{
    struct shell_command word = {0};
    shell_add_path(&word, path);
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
    shell_add_path(command, folder.data);
    buffer_free(&folder);
}

static struct shell_command restore_command(const struct change_call *change,
                                            const struct change_dump *dump)
{
    struct shell_command command = {0};
    struct span path = span_of(dump->path);
    bool is_packed = span_ends_with(path, ".archive.gz");
    buffer_add_string(&command.text, is_packed ? "mongorestore --gzip" : "mongorestore");
    if (change->options.bypasses_validation)
        buffer_add_string(&command.text, " --bypassDocumentValidation");
    /* It would leave out any other database. */
    const char *database =
        names_count(&change->catalog.databases) == 1 ? dump->layout.users_database : NULL;
    if (database) {
        buffer_add_string(&command.text, " --restoreDbUsersAndRoles --db");
        shell_add_word(&command, span_of(database));
    }
    if (is_packed || span_ends_with(path, ".archive"))
        add_archive(&command, dump->path);
    else
        add_folder(&command, dump->path, database);
    return command;
}

/* ---- The report */

static void json_dump(const struct change_call *change, const struct change_dump *dump)
{
    struct shell_command command = restore_command(change, dump);
    buffer_add_byte(&command.text, 0);
    json_open_object("out");
    json_text("path", dump->path);
    json_number("collections", dump->layout.collection_count);
    json_number("documents", dump->documents);
    json_bool("is_snapshot", true); /* any other copy fails */
    json_text("given_database", dump->layout.given_database);
    json_text("restore", command.is_unsafe ? NULL : command.text.data);
    json_close_object();
    buffer_free(&command.text);
}

static void output_dump(const struct change_call *change, const struct change_dump *dump)
{
    const char *database = dump->layout.given_database;
    output_format("\nThe new dump has %llu document%s in %zu collection%s.\n",
                  (unsigned long long)dump->documents, plural(dump->documents),
                  dump->layout.collection_count, plural(dump->layout.collection_count));
    if (has_source(&change->catalog, SOURCE_SERVER))
        output_string("The server's users and roles are not in it.\n");
    if (change_call_option(change->call, "exclude"))
        output_string("What --exclude names is not in it.\n");
    output_string("Restore it where those collections do not exist yet:\n");
    struct shell_command command = restore_command(change, dump);
    shell_output(&command, "  ");
    if (*database)
        output_format("What had no database goes to '%s'. For another, add "
                      "--nsFrom '%s.*' --nsTo 'NAME.*'\n",
                      database, database);
}

static enum exit_status report(const struct change_call *change, const struct change_plan *plan,
                               const struct change_dump *dump)
{
    bool is_written = plan->refusals.count == 0;
    change_call_output_plan(change, plan);
    if (change->is_json) {
        if (is_written)
            json_dump(change, dump);
        else
            json_null("out");
        json_close_object();
    } else if (is_written) {
        output_dump(change, dump);
    }
    return is_written ? EXIT_DONE : EXIT_NO;
}

/* ---- The run */

static void discard(void *dump)
{
    writer_close(((struct change_dump *)dump)->writer);
}

/* A bad path should not cost a whole plan. The dump itself begins once the sources are listed,
 * since its folder might lie within one. */
static bool try_path(const char *path, struct failure *failure)
{
    struct dump_writer *writer = writer_create(path, "", failure);
    bool is_free = writer != NULL;
    writer_close(writer);
    return is_free;
}

static bool plan_and_write(struct change_call *change, struct change_plan *plan,
                           struct change_dump *dump, struct failure *failure)
{
    if (!change_call_open(change, failure))
        return false;
    change_dump_start(dump, &change->catalog);
    return change_plan_start(plan, &change->job, &change->options, failure) &&
           change_write(plan, dump, failure);
}

enum exit_status out_run(struct change_call *change, const char *path)
{
    struct change_dump dump = {.path = path, .hold = interrupt_defer, .release = interrupt_allow};
    struct change_plan plan = {0};
    struct failure failure;
    if (!interrupt_watch(discard, &dump, &failure))
        return report_failure(&failure);
    bool is_free = try_path(path, &failure);
    interrupt_allow();
    bool is_done = is_free && plan_and_write(change, &plan, &dump, &failure);
    interrupt_defer();
    interrupt_unwatch();

    progress_end();
    enum exit_status status = is_done ? report(change, &plan, &dump) : report_failure(&failure);
    change_dump_free(&dump);
    change_plan_free(&plan);
    return status;
}
