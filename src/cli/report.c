/* The audit's report for people: a verdict, then each finding with its meaning and its cure. */
#include "cli/report.h"

#include "cli/chart.h"
#include "cli/document_io.h"
#include "cli/survey.h"
#include "support/calendar.h"

#define MAX_FIELDS_SHOWN 20

static const struct wording {
    const char *one;
    const char *many;
    const char *meaning;
} wordings[FINDING_KINDS] = {
    [DUPLICATES] =
        {"_id is held by more than one document", "_ids are held by more than one document",
         "A restore or a chunk migration takes one copy and fails on the next, with E11000."},
    [CONFLICTING_DUPLICATES] = {"of these has copies that differ",
                                "of these have copies that differ",
                                "Dropping a copy would lose data."},
    [HEX_STRINGS] =
        {"_id is a string of 24 hex digits", "_ids are strings of 24 hex digits",
         "Such a string looks like an ObjectId, but no query or join for one finds it."},
    [STRING_TWINS] = {"of these strings is the twin of an ObjectId _id",
                      "of these strings are twins of an ObjectId _id",
                      "Once converted, each would be a duplicate."},
    [IMPLAUSIBLE_TIMES] =
        {"ObjectId _id has an implausible time", "ObjectId _ids have implausible times",
         "A time before 2009, or over a day ahead, comes from a wrong clock or made-up bytes."},
};

static bool is_safe_in_shell(char c)
{
    return ascii_is_alnum(c) || (c && strchr("_-./", c));
}

/* As one word that a shell takes literally. */
static void output_word(struct span word)
{
    if (word.length > 0 && span_run(word, is_safe_in_shell) == word.length) {
        output_span(word);
        return;
    }
    output_string("'");
    for (const char *quote; (quote = memchr(word.data, '\'', word.length));) {
        output_printable(span_between(word.data, quote));
        output_string("'\\''");
        word = span_between(quote + 1, span_end(word));
    }
    output_printable(word);
    output_string("'");
}

static void output_name(const struct report *report, void (*output_part)(struct span))
{
    if (*report->database) {
        output_part(span_of(report->database));
        output_string(".");
    }
    output_part(span_of(report->name));
}

/* Starts a command that reads the collection. Its source is the last word so far. */
static void output_command(const struct report *report, const char *command)
{
    output_format("%s:\n      ", report->has_more_sources ? ". For each source in turn" : "");
    if (!report->source) {
        output_string("oid find --db DB ");
        output_word(span_of(report->name));
        output_format(" | oid %s -", command);
        return;
    }
    output_format("oid %s %s", command, *report->source == '-' && report->source[1] ? "./" : "");
    output_word(span_of(report->source));
    if (report->shares_source) {
        output_string(" --collection ");
        output_name(report, output_word);
    }
}

static void output_excerpt(const char *lead, struct value value)
{
    struct value_excerpt shown = value_excerpt(value);
    if (shown.failed)
        die("out of memory");
    output_format("%s%s", lead, shown.text);
}

static void output_place(struct span place)
{
    struct value file = document_get(place, SPAN("file"));
    struct value line = document_get(place, SPAN("line"));
    struct value key = document_get(place, SPAN("shard_key"));
    if (file.type) {
        output_printable(value_text(file));
        output_format(
            " %s %lld", line.type ? "line" : "byte",
            (long long)value_integer(line.type ? line : document_get(place, SPAN("byte"))));
    } else if (key.type) {
        output_excerpt("shard key ", key);
    }
}

static void output_examples(const struct finding *finding)
{
    for (struct span examples = buffer_span(&finding->examples); examples.length > 0;) {
        struct span example = take_document(&examples);
        struct value id = document_get(example, SPAN("_id"));
        output_excerpt("      ", id);
        if (id.type == BSON_TYPE_OID) {
            objectid_t bytes = value_id(id);
            output_format("  %s", utc_text(objectid_timestamp(&bytes)).text);
        }

        const char *separator = "  ";
        struct cursor place;
        output_string(colour(DIM));
        for (cursor_start(&place, document_get(example, SPAN("places")).bytes);
             cursor_next(&place);) {
            if (place.value.bytes.length > EMPTY_DOCUMENT.length) {
                output_string(separator);
                output_place(place.value.bytes);
                separator = " and ";
            }
        }
        output_format("%s\n", colour(PLAIN));
    }
}

static void output_cure(const struct report *report, enum finding_kind kind)
{
    output_string("    To mend: ");
    if (kind == DUPLICATES && !report->source && !report->has_more_sources) {
        output_string("delete one copy of each, by its shard key:\n      oid delete --db DB ");
        output_word(span_of(report->name));
        output_string(" '{_id: ID, SHARD_KEY: VALUE}'");
    } else if (kind == DUPLICATES) {
        output_string("keep the first copy of each, and list the others");
        output_command(report, "insert kept --db kept.db --unordered --quiet --file");
    } else if (kind == CONFLICTING_DUPLICATES) {
        output_string("merge the copies by hand, or insert one under a new id from 'oid new'.");
    } else if (kind == HEX_STRINGS) {
        output_string("convert them, and import the result in place of the collection");
        output_command(report, "rewrite");
        output_string(" --to objectid --field _id > mended.jsonl");
    } else if (kind == STRING_TWINS) {
        output_string("merge each pair, or delete one of the two, before you convert.");
    } else {
        output_string(
            "they work as keys, but rely on neither their time nor their order. For an id\n"
            "    with the right time: oid new --at TIME");
    }
    output_string("\n");
}

static void output_heading(uint64_t count, const char *one, const char *many, const char *meaning)
{
    output_format("\n  %s%llu %s%s\n    %s\n", colour(YELLOW), (unsigned long long)count,
                  count == 1 ? one : many, colour(PLAIN), meaning);
}

static void output_finding(const struct report *report, enum finding_kind kind)
{
    const struct finding *finding = &report->findings.found[kind];
    if (finding->count == 0)
        return;
    output_heading(finding->count, wordings[kind].one, wordings[kind].many, wordings[kind].meaning);
    output_examples(finding);
    if (finding->count > finding->example_count)
        output_format("      and %llu more\n",
                      (unsigned long long)(finding->count - finding->example_count));
    output_cure(report, kind);
}

static void output_mixed_fields(const struct report *report)
{
    const struct mixed_field *fields =
        BUFFER_ITEMS(report->findings.mixed_fields, struct mixed_field);
    size_t count = BUFFER_COUNT(report->findings.mixed_fields, struct mixed_field);
    size_t shown = count < MAX_FIELDS_SHOWN ? count : MAX_FIELDS_SHOWN;
    if (count == 0)
        return;

    output_heading(count, "field mixes ObjectIds and hex strings",
                   "fields mix ObjectIds and hex strings",
                   "A query or join on such a field finds only one of the two kinds.");
    for (size_t i = 0; i < shown; i++) {
        output_string("    ");
        output_printable(span_of(fields[i].path));
        output_format(": %llu ObjectId%s, and %llu string%s such as\n",
                      (unsigned long long)fields[i].objectids, plural(fields[i].objectids),
                      (unsigned long long)fields[i].strings.count, plural(fields[i].strings.count));
        output_examples(&fields[i].strings);
    }
    if (count > shown)
        output_format("    and %zu more, which --json lists\n", count - shown);

    output_string("    To mend: convert the strings");
    output_command(report, "rewrite");
    output_string(" --to objectid");
    for (size_t i = 0; i < shown; i++) {
        output_string(" --field ");
        output_word(span_of(fields[i].path));
    }
    output_string(" > mended.jsonl\n");
}

static void output_summary(const struct report *report)
{
    const struct findings *findings = &report->findings;
    output_string(colour(BOLD));
    output_name(report, output_printable);
    output_format("%s: %llu document%s%s\n", colour(PLAIN), (unsigned long long)findings->documents,
                  plural(findings->documents), findings_are_clean(findings) ? ", clean" : "");

    const char *lead = "  _id types: ";
    for (unsigned type = 0; type < COUNT_OF(findings->id_types); type++) {
        if (findings->id_types[type] > 0) {
            output_format("%s%llu %s", lead, (unsigned long long)findings->id_types[type],
                          type_alias(type));
            lead = ", ";
        }
    }
    output_string(findings->documents > 0 ? "\n" : "");
    if (findings->id_types[BSON_TYPE_OID] > 0)
        output_format("  ObjectIds from %s to %s\n", utc_text(findings->oldest).text,
                      utc_text(findings->newest).text);
    if (findings->documents > 0 && findings->id_types[TYPE_MISSING] == findings->documents)
        output_string(
            "  No document has a field named _id, so only the other fields were checked.\n");
    if (findings->fields_unchecked)
        output_string("  There are too many distinct paths to check them all for mixed ids.\n");
    if (report->caveat)
        output_format("  %s\n", report->caveat);
}

static void output_report(const struct report *report)
{
    const struct findings *findings = &report->findings;
    output_summary(report);
    if (findings_are_clean(findings))
        return;

    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        output_finding(report, kind);
    output_mixed_fields(report);
    if (findings->chart.count > 0) {
        output_format("\n  ObjectId _ids by %s, in UTC\n", findings->chart.period);
        output_chart(&findings->chart, "    ");
    }
}

static bool is_fully_checked(const struct report *report)
{
    const struct findings *findings = &report->findings;
    return !report->caveat && !findings->fields_unchecked &&
           (findings->documents == 0 || findings->id_types[TYPE_MISSING] < findings->documents);
}

static void output_verdict(const struct survey *survey)
{
    size_t count = survey_count(survey);
    size_t troubled = 0;
    bool complete = survey->skips.length == 0;
    for (size_t i = 0; i < count; i++) {
        troubled += !findings_are_clean(&survey_report(survey, i)->findings);
        complete &= is_fully_checked(survey_report(survey, i));
    }
    if (troubled > 0)
        output_format("%sProblems found in %zu of %zu collection%s.", colour(RED), troubled, count,
                      plural(count));
    else if (complete)
        output_format("%sAll clear: nothing to mend in %zu collection%s.", colour(GREEN), count,
                      plural(count));
    else
        output_format("%sNot everything was checked. Nothing to mend was seen in %zu collection%s.",
                      colour(YELLOW), count, plural(count));
    output_format("%s\n", colour(PLAIN));
}

static void output_skips(const struct skip *skips, size_t count)
{
    if (count > 0)
        output_format("\n%sSkipped%s\n", colour(BOLD), colour(PLAIN));
    for (const struct skip *skip = skips; skip < skips + count; skip++) {
        output_string("  ");
        if (*skip->name && *skip->database) {
            output_printable(span_of(skip->database));
            output_string(".");
        }
        output_printable(span_of(*skip->name ? skip->name : skip->file));
        output_string(": ");
        output_printable(span_of(skip->reason));
        output_string("\n");
    }
}

void output_survey(const struct survey *survey)
{
    output_verdict(survey);
    if (survey->skips.length > 0)
        output_skips(BUFFER_ITEMS(survey->skips, struct skip),
                     BUFFER_COUNT(survey->skips, struct skip));

    /* What needs attention comes first. */
    for (int clean = 0; clean <= 1; clean++) {
        for (size_t i = 0; i < survey_count(survey); i++) {
            if (findings_are_clean(&survey_report(survey, i)->findings) == clean) {
                output_string("\n");
                output_report(survey_report(survey, i));
            }
        }
    }
}
