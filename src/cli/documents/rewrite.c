#include "document/rewrite.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/documents/document_io.h"
#include "cli/documents/progress.h"

enum { TO, FIELD, FROM, COLLECTION, OUTPUT };

#define MAX_COMPLAINTS 100

struct rewrite {
    struct rewriter rewriter;
    struct document document;
    enum output_style style;
    uint64_t left; /* values that could not be converted */
};

static void report_left(void *context, struct span field, struct value value, const char *cause)
{
    struct rewrite *rewrite = context;
    if (rewrite->left++ < MAX_COMPLAINTS)
        complain("%s: %s stays %s: %s", failure_place_text(rewrite->document.place).text,
                 utf8_excerpt(field).text, value_excerpt(value).text, cause);
}

static void configure(struct rewriter *rewriter, const struct call *call)
{
    static const char *const shapes[] = {"objectid",          "hex",    "uuid", "uuid-zeros-after",
                                         "uuid-zeros-before", "base64", NULL};
    if (!call->options[TO])
        die("say what the ids should become, as in --to hex");
    rewriter->to = (enum id_shape)choice_option(call, TO, shapes);
    rewriter->from = call->options[FROM]
                         ? (enum id_shape)(1 + choice_option(call, FROM, shapes + 1))
                         : SHAPE_ANY;

    if (!call->options[FIELD] && (rewriter->to == SHAPE_OBJECTID || call->options[FROM]))
        die("%s needs --field, since other text can look like an id; 'oid audit' lists the fields",
            call->options[FROM] ? "--from" : "--to objectid");

    rewriter->fields = calloc(call->given_count, sizeof *rewriter->fields);
    if (!rewriter->fields)
        die("out of memory");
    for (size_t i = 0; i < call->given_count; i++) {
        if (call->given[i].option == FIELD)
            rewriter->fields[rewriter->field_count++].path = span_of(call->given[i].value);
    }
}

static void warn_of_no_effect(const struct rewrite *rewrite)
{
    const struct rewriter *rewriter = &rewrite->rewriter;
    for (size_t i = 0; i < rewriter->field_count; i++) {
        if (!rewriter->fields[i].seen)
            complain("no document has the field '%s'", utf8_excerpt(rewriter->fields[i].path).text);
    }
    /* --to hex is also the way to turn any source into plain JSON, with or without ids. */
    if (rewriter->converted > 0 || rewriter->to == SHAPE_HEX)
        return;
    complain("nothing was converted%s", rewriter->field_count > 0
                                            ? ""
                                            : ", since there is no ObjectId; for ids that are "
                                              "stored as strings, name each --field");
}

static bool rewrite_all(struct rewrite *rewrite, struct source *source, struct failure *failure)
{
    struct progress progress = progress_start(true);
    enum step step;
    while ((step = source_next(source, &rewrite->document, failure)) == STEP_OK) {
        struct span result;
        if (!rewrite_document(&rewrite->rewriter, &result, rewrite->document.bson, failure) ||
            !output_document(result, rewrite->style, failure)) {
            failure_at(failure, rewrite->document.place);
            return false;
        }
        if (progress_is_due(&progress))
            progress_draw(&progress, source_progress(source));
    }
    progress_end();
    if (step == STEP_END && progress.documents > 0)
        warn_of_no_effect(rewrite);
    return step == STEP_END;
}

static enum exit_status run(const struct call *call)
{
    struct rewrite rewrite = {.rewriter = {.on_left = report_left, .context = &rewrite},
                              .style = output_option(call, OUTPUT)};
    configure(&rewrite.rewriter, call);

    struct failure failure;
    const char *path = call->argument_count ? call->arguments[0] : "-";
    struct source *source = open_source(path, flush_on_pause, &failure);
    bool ok = source && select_one_collection(source, path, call->options[COLLECTION], &failure) &&
              rewrite_all(&rewrite, source, &failure);
    source_close(source);
    rewriter_free(&rewrite.rewriter);

    if (!ok)
        return report_failure(&failure);
    if (rewrite.left > 0)
        complain("%llu value%s could not be converted%s", (unsigned long long)rewrite.left,
                 plural(rewrite.left),
                 rewrite.left > MAX_COMPLAINTS ? "; the first are shown" : "");
    return rewrite.left > 0 ? EXIT_NO : EXIT_DONE;
}

const struct command command_rewrite = {
    .name = "rewrite",
    .usage = "[SOURCE]",
    .most_arguments = 1,
    .description =
        "Print the documents with their ids converted, and all else as it is. Without\n"
        "--field, every ObjectId is converted. In a named field, a value that cannot be\n"
        "converted stays, is reported, and makes the exit status 1. A null just stays.\n\n"
        "KIND is objectid, hex, uuid, uuid-zeros-after, uuid-zeros-before or "
        "base64.\n\n" SOURCE_HELP,
    .options =
        {
            [TO] = {"to", 0, "KIND", "what the ids become; objectid needs --field"},
            [FIELD] = {"field", 0, "PATH", "a dotted path, through arrays; may be repeated"},
            [FROM] = {"from", 0, "KIND", "read only this kind; needed for base64"},
            [COLLECTION] = {"collection", 'c', "NAME", "the one to take from a dump"},
            [OUTPUT] = OUTPUT_OPTION,
        },
    .examples = "  oid rewrite users.bson --to hex\n"
                "  oid rewrite users.csv --to objectid --field legacy_ref\n"
                "  oid rewrite dump --collection users --to uuid --output bson > uuid.bson\n",
    .run = run,
};
