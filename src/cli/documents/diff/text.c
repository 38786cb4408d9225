#include "cli/documents/diff/text.h"

#include "base/utf8.h"
#include "cli/documents/document_io.h"
#include "cli/documents/skips.h"

#define MOST_EXAMPLES 20
#define MOST_PLACES 5
#define WIDEST_NAME 40
#define EXCERPT_LEAD 20 /* how much of two long texts is shown before they part */

/* ---- Examples */

static void add_value(struct buffer *lines, struct value value)
{
    buffer_add_string(lines, value.type == TYPE_MISSING ? "nothing" : value_excerpt(value).text);
}

/* Two long strings would look alike if only their starts were shown. */
static size_t count_common_bytes(struct value a, struct value b)
{
    if (a.type != BSON_TYPE_UTF8 || b.type != BSON_TYPE_UTF8)
        return 0;
    struct span left = value_text(a);
    struct span right = value_text(b);
    size_t count = 0;
    while (count < left.length && count < right.length && left.data[count] == right.data[count])
        count++;
    count = count > (size_t)2 * EXCERPT_LEAD ? count - EXCERPT_LEAD : 0;
    while (count > 0 && (left.data[count] & 0xc0) == 0x80)
        count--;
    return count;
}

static void add_side(struct buffer *lines, struct value value, struct value other)
{
    size_t common = count_common_bytes(value, other);
    if (common > 0)
        buffer_format(lines, "...%s", utf8_excerpt(span_after(value_text(value), common)).text);
    else
        add_value(lines, value);
    if (value.type != other.type && value.type != TYPE_MISSING && other.type != TYPE_MISSING)
        buffer_format(lines, " (%s)", value_type_alias(value.type));
}

static void add_place(void *context, const struct compare_difference *difference)
{
    struct diff_report *report = context;
    struct buffer *lines = &report->lines;
    if (++report->places > MOST_PLACES)
        return;
    buffer_add_string(lines, "    ");
    buffer_add_span(lines, difference->exact_path);
    buffer_add_string(lines, difference->exact_path.length > 0 ? ": " : "");
    if (difference->is_of_order) {
        buffer_add_string(lines, "the fields are in another order");
    } else {
        add_side(lines, difference->a, difference->b);
        buffer_add_string(lines, " in A, ");
        add_side(lines, difference->b, difference->a);
        buffer_add_string(lines, " in B");
    }
    buffer_add_byte(lines, 0);
}

static void add_name(struct buffer *out, struct collection_name name)
{
    buffer_format(out, "%s%s%s", name.database, *name.database ? "." : "", name.name);
}

void diff_keep_example(void *context, const struct diff_row *row, enum diff_status status,
                       const struct span documents[DIFF_SIDES])
{
    static const char *const words[] = {"the same", "changed", "only in A", "only in B"};
    struct diff_report *report = context;
    if (report->row != row)
        memset(report->examples_in_row, 0, sizeof report->examples_in_row);
    report->row = row;
    if (report->examples == MOST_EXAMPLES ||
        report->examples_in_row[status] == DIFF_EXAMPLES_OF_A_KIND)
        return;
    report->examples++;
    report->examples_in_row[status]++;

    struct buffer *lines = &report->lines;
    struct value id = diff_id_of(documents);
    if (id.type == TYPE_MISSING)
        id = document_value(documents[status == DIFF_ONLY_IN_B ? DIFF_B : DIFF_A]);
    buffer_add_string(lines, "  ");
    add_name(lines, row->name);
    buffer_add_string(lines, " ");
    add_value(lines, id);
    buffer_format(lines, " is %s%c", words[status], 0);
    report->places = 0;
    if (status == DIFF_CHANGED)
        compare_documents(documents[DIFF_A], documents[DIFF_B], report->ignored, add_place, report);
    if (report->places > MOST_PLACES)
        buffer_format(lines, "    and %zu more%c", report->places - MOST_PLACES, 0);
}

/* ---- The report */

static void output_heading(const char *heading)
{
    output_format("\n%s%s%s\n", colour(BOLD), heading, colour(PLAIN));
}

static void output_differences(struct diff_totals totals)
{
    output_format("%sA and B differ%s in ", colour(RED), colour(PLAIN));
    const char *comma = "";
    if (totals.unequal > 0) {
        output_format("%llu of %llu document%s", (unsigned long long)totals.unequal,
                      (unsigned long long)totals.unequal + totals.counts[DIFF_SAME],
                      plural(totals.unequal + totals.counts[DIFF_SAME]));
        comma = ", and in ";
    }
    if (totals.lone_collections > 0) {
        output_format("%s%zu collection%s that one side lacks", comma, totals.lone_collections,
                      plural(totals.lone_collections));
        comma = ", and in ";
    }
    if (totals.settings > 0)
        output_format("%stheir metadata", comma);
    output_string(".\n");
}

static void output_verdict(const struct diff *diff, struct diff_totals totals)
{
    if (totals.has_differences) {
        output_differences(totals);
    } else if (!totals.is_same) {
        output_format("%sNot everything was compared.%s No difference was found in the rest.\n",
                      colour(YELLOW), colour(PLAIN));
    } else {
        output_format("%sA and B are the same:%s %llu document%s in %zu collection%s%s.\n",
                      colour(GREEN), colour(PLAIN), (unsigned long long)totals.counts[DIFF_SAME],
                      plural(totals.counts[DIFF_SAME]), diff->rows.count, plural(diff->rows.count),
                      diff->has_compared_metadata ? ", and their metadata" : "");
    }
}

/* In characters. */
static size_t width_of(struct collection_name name)
{
    size_t width = *name.database ? 1 : 0;
    const char *parts[] = {name.database, name.name};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        for (const char *byte = parts[i]; *byte; byte++)
            width += (*byte & 0xc0) != 0x80;
    }
    return width;
}

static void output_table(const struct diff *diff)
{
    size_t width = strlen("collection");
    FOR_EACH (row, &diff->rows) {
        size_t own = width_of(row->name);
        if (own > width && own <= WIDEST_NAME)
            width = own;
    }
    output_format("\n%s%-*s %10s %10s %10s %10s%s\n", colour(BOLD), (int)width, "collection",
                  "same", "changed", "only in A", "only in B", colour(PLAIN));
    FOR_EACH (row, &diff->rows) {
        size_t own = width_of(row->name);
        output_collection_name(row->name);
        output_format("%*s", own < width ? (int)(width - own) : 0, "");
        for (size_t status = 0; status < DIFF_STATUSES; status++)
            output_format(" %10llu", (unsigned long long)row->counts[status]);
        if (diff_row_is_one_sided(row))
            output_format("  %s lacks it", row->collections[DIFF_A] ? "B" : "A");
        output_string("\n");
    }
}

static void output_setting(const struct diff_setting *setting)
{
    output_string("  ");
    output_collection_name(setting->collection);
    if (setting->subject == DIFF_SHARD_KEY)
        output_string(": shard key");
    else
        output_format(": %s ", diff_subject_names[setting->subject]);
    output_printable(setting->name);
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        output_string(side == DIFF_A ? "\n    A: " : "\n    B: ");
        if (setting->values[side].type == TYPE_MISSING)
            output_string("nothing");
        else
            output_value(setting->values[side], SYNTAX_SHELL);
    }
    output_string("\n");
}

void diff_output_text(const struct diff *diff, const struct diff_report *report)
{
    struct diff_totals totals = diff_totals_of(diff);
    output_verdict(diff, totals);
    if (diff->rows.count > 0)
        output_table(diff);
    if (report->examples > 0)
        output_heading(report->examples < totals.unequal ? "Examples (--list gives all)"
                                                         : "Documents");
    for (struct span rest = buffer_span(&report->lines); rest.length > 0;) {
        struct span line = span_of(rest.data);
        output_printable(line);
        output_string("\n");
        rest = span_after(rest, line.length + 1);
    }
    if (totals.settings > 0)
        output_heading("Metadata");
    FOR_EACH (setting, &diff->settings)
        output_setting(setting);
    skips_output(&diff->skips);

    const char *cures[DIFF_MOST_CURES];
    size_t count = diff_find_cures(diff, cures);
    for (size_t i = 0; i < count; i++)
        output_format("%s %s", i == 0 ? "\nNo difference is left with" : "", cures[i]);
    output_string(count > 0 ? ".\n" : "");
}

void diff_complain_of_rest(const struct diff *diff)
{
    FOR_EACH (row, &diff->rows) {
        if (diff_row_is_one_sided(row))
            complain("%s lacks the collection %s", row->collections[DIFF_A] ? "B" : "A",
                     utf8_excerpt(span_of(row->name.name)).text);
    }
    FOR_EACH (setting, &diff->settings) {
        if (setting->subject == DIFF_SHARD_KEY)
            complain("%s: the shard key differs",
                     utf8_excerpt(span_of(setting->collection.name)).text);
        else
            complain("%s: the %s %s differs", utf8_excerpt(span_of(setting->collection.name)).text,
                     diff_subject_names[setting->subject], utf8_excerpt(setting->name).text);
    }
    skips_complain(&diff->skips);
}
