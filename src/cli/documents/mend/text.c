/* A mend's plan, for people: a verdict, what stands in the way, what changes, and what stays. */
#include "cli/documents/document_io.h"
#include "cli/documents/mend/command.h"
#include "cli/documents/mend/mend.h"
#include "cli/documents/mend/words.h"
#include "cli/documents/skips.h"
#include "database/live.h"

#define MAX_ROWS 60
#define MAX_REFUSALS 20
#define INDENT "    "

static size_t refusal_count(const struct mend_plan *plan)
{
    return BUFFER_COUNT(plan->refusals, struct mend_refusal);
}

static void output_heading(const char *heading)
{
    output_format("\n%s%s%s\n", colour(BOLD), heading, colour(PLAIN));
}

static void output_rest(size_t count, size_t limit)
{
    if (count > limit)
        output_format("  and %zu more, which --json lists\n", count - limit);
}

/* `path` may be NULL. */
static void output_place(const struct catalog *catalog, size_t number, const char *path)
{
    const struct collection *collection = catalog_at(catalog, number)->collection;
    struct collection_name name = collection->name;
    if (*name.name && names_count(&catalog->databases) == 1)
        name.database = "";
    if (*name.name || *name.database)
        output_collection_name(name);
    else
        output_printable(span_of(*collection->file ? collection->file : "the source"));
    if (path) {
        output_string(".");
        output_printable(span_of(path));
    }
}

/* ---- The verdict */

static void output_extent(const struct mend_plan *plan, struct mend_totals totals)
{
    const struct mend_collection *all = &totals.documents;
    output_format("%llu value%s in %llu of %llu document%s would change to %s.",
                  (unsigned long long)totals.changes, plural(totals.changes),
                  (unsigned long long)all->changed, (unsigned long long)all->documents,
                  plural(all->documents), id_shapes[plan->options->to]);
    uint64_t twins = all->merged + all->set_aside;
    if (twins > 0)
        output_format(" %llu twin%s would be settled.", (unsigned long long)twins, plural(twins));
}

static void output_verdict(const struct mend_plan *plan, struct mend_totals totals)
{
    size_t refusals = refusal_count(plan);
    if (refusals > 0) {
        output_format("%sRefused, for %zu reason%s. Nothing was written.%s\n", colour(RED),
                      refusals, plural(refusals), colour(PLAIN));
        return;
    }
    if (mend_plan_has_changes(plan)) {
        output_string(colour(BOLD));
        output_extent(plan, totals);
    } else if (totals.stays > 0) {
        output_format("%sNothing would change, but %llu value%s in another form.", colour(YELLOW),
                      (unsigned long long)totals.stays, totals.stays == 1 ? " stays" : "s stay");
    } else {
        output_format("%sNothing to mend in %llu document%s.", colour(GREEN),
                      (unsigned long long)totals.documents.documents,
                      plural(totals.documents.documents));
    }
    output_format("%s\n", colour(PLAIN));
    if (totals.references > 0)
        output_format("%sOf %llu reference%s, %llu matched before, and %llu after.%s\n",
                      colour(totals.matched_after < totals.matched_before ? RED : PLAIN),
                      (unsigned long long)totals.references, plural(totals.references),
                      (unsigned long long)totals.matched_before,
                      (unsigned long long)totals.matched_after, colour(PLAIN));
}

/* ---- Refusals */

static void output_lines(struct span text)
{
    while (text.length > 0) {
        const char *end = memchr(text.data, '\n', text.length);
        struct span line = span_between(text.data, end ? end : span_end(text));
        output_string("  ");
        output_printable(line);
        output_string("\n");
        text = span_after(text, line.length + (end != NULL));
    }
}

static void output_refusal(const struct mend_plan *plan, const struct mend_refusal *refusal)
{
    struct mend_refusal_words words = mend_refusal_words(plan, refusal);
    output_format("\n%s", colour(YELLOW));
    const struct collection *collection =
        catalog_at(plan->catalog, refusal->collection)->collection;
    if (!*collection->name.name && *collection->file)
        output_printable(span_of(collection->file));
    else
        output_place(plan->catalog, refusal->collection, mend_refusal_path(refusal));
    output_format("%s: ", colour(PLAIN));
    output_printable(buffer_span(&words.message));
    output_string("\n");
    for (size_t i = 0; i < examples_count(&refusal->examples); i++) {
        output_string(mend_refusal_path(refusal) || refusal->text_path ? INDENT : INDENT "_id ");
        output_value_excerpt(mend_example(refusal, i));
        output_string("\n");
    }
    output_lines(buffer_span(&words.cure));
    mend_refusal_words_free(&words);
}

/* ---- What changes */

static bool is_affected(const struct mend_place *place)
{
    return place->counts.changes > 0 ||
           (place->row && place->counts.matched_after != place->row->counts[REF_MATCHED]);
}

static int width_for(uint64_t number, const char *heading)
{
    int digits = snprintf(NULL, 0, "%llu", (unsigned long long)number);
    return digits > (int)strlen(heading) ? digits : (int)strlen(heading);
}

static void output_matches(const struct mend_place *place)
{
    if (!place->row || place->row->kind != REF_REFERENCE) {
        output_format("  %14s  %13s  ", "-", "-");
        return;
    }
    unsigned long long before = place->row->counts[REF_MATCHED];
    unsigned long long after = place->counts.matched_after;
    output_format("  %14llu  %s%13llu%s  ", before, colour(after < before ? RED : PLAIN), after,
                  colour(PLAIN));
}

static void output_changes(const struct mend_plan *plan, struct mend_totals totals)
{
    int width = width_for(totals.changes, "changes");
    size_t count = 0;
    for (size_t i = 0; i < mend_place_count(plan); i++) {
        const struct mend_place *place = mend_place_at(plan, i);
        if (!is_affected(place) || ++count > MAX_ROWS)
            continue;
        if (count == 1)
            output_format("\n%s  %*s  matched before  matched after  path%s\n", colour(BOLD), width,
                          "changes", colour(PLAIN));
        output_format("  %*llu", width, (unsigned long long)place->counts.changes);
        output_matches(place);
        output_place(plan->catalog, place->collection, place->path);
        output_string("\n");
    }
    output_rest(count, MAX_ROWS);
}

static void output_twins(const struct mend_plan *plan, struct mend_totals totals)
{
    if (totals.documents.merged + totals.documents.set_aside > 0)
        output_heading("Twins");
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct mend_collection *collection = &plan->collections[i];
        if (collection->merged > 0) {
            output_string("  ");
            output_place(plan->catalog, i, NULL);
            output_format(": %llu merged with a twin that differs only in the form of its ids\n",
                          (unsigned long long)collection->merged);
        }
        if (collection->set_aside > 0) {
            output_string("  ");
            output_place(plan->catalog, i, NULL);
            output_format(": %llu moved, unchanged, to ",
                          (unsigned long long)collection->set_aside);
            output_place(plan->catalog, i, NULL);
            output_string(MEND_SET_ASIDE "\n");
        }
    }
}

static void output_stays(const struct mend_plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < mend_place_count(plan); i++) {
        const struct mend_place *place = mend_place_at(plan, i);
        if (place->counts.stays == 0 || ++count > MAX_ROWS)
            continue;
        if (count == 1)
            output_heading("What stays as it is");
        output_string("  ");
        output_place(plan->catalog, place->collection, place->path);
        output_format(": %llu value%s, since %s\n", (unsigned long long)place->counts.stays,
                      plural(place->counts.stays), mend_stay_words(place->stay).why);
        if (place->stay != STAY_NO_REFERENCE && place->stay != STAY_UNJUDGED)
            continue;
        struct shell_command option = {0};
        buffer_add_string(&option.text, place->stay == STAY_UNJUDGED
                                            ? "To change them, add --field"
                                            : "If they are ids, add --field");
        mend_command_add_spot(&option, plan->catalog, place->collection, place->path);
        shell_output(&option, INDENT);
    }
    output_rest(count, MAX_ROWS);
    if (plan->refs.unchecked > 0)
        output_format("\n%llu DBRef%s into a database that was not read will not change.\n",
                      (unsigned long long)plan->refs.unchecked, plural(plan->refs.unchecked));
}

/* ---- The report */

void mend_output_plan_text(const struct mend_plan *plan)
{
    struct mend_totals totals = mend_totals_of(plan);
    output_verdict(plan, totals);
    for (size_t i = 0; i < refusal_count(plan) && i < MAX_REFUSALS; i++)
        output_refusal(plan, &BUFFER_ITEMS(plan->refusals, struct mend_refusal)[i]);
    output_rest(refusal_count(plan), MAX_REFUSALS);
    skips_output(&plan->refs.skips);
    output_changes(plan, totals);
    output_twins(plan, totals);
    output_stays(plan);
}

static struct shell_command same_plan(const struct mend_call *mend)
{
    static const char *const options[] = {"to",      "twins", "field", "keep", "collection",
                                          "exclude", "ref",   "refs",  NULL};
    struct shell_command command = {0};
    mend_command_start(&command, &mend->catalog, mend->call, options);
    if (mend->options.bypasses_validation)
        buffer_add_string(&command.text, " --bypass-validation");
    if (mend->options.bypasses_filters)
        buffer_add_string(&command.text, " --bypass-filters");
    return command;
}

void mend_output_next_steps(const struct mend_call *mend)
{
    output_heading("What to run next");
    output_string("  Nothing was written. To write the result as a new dump:\n");
    struct shell_command command = same_plan(mend);
    buffer_format(&command.text, " --out %s", shell_fresh_name(&(unsigned){0}, "mended", "").text);
    shell_output(&command, INDENT);
    if (catalog_source_count(&mend->catalog) > 1 ||
        !source_is_live(catalog_source(&mend->catalog, 0)))
        return;

    output_string("  To change it in place, stop the application's writes first, and then:\n");
    command = same_plan(mend);
    buffer_format(&command.text, " --apply --journal %s",
                  shell_fresh_name(&(unsigned){0}, "mend", ".journal").text);
    shell_output(&command, INDENT);
}
