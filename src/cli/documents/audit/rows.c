/* Each finding with its meaning and its cure. */
#include "cli/documents/audit/rows.h"

#include "base/calendar.h"
#include "cli/chart.h"
#include "cli/documents/document_io.h"

#define MAX_FIELDS_SHOWN 20

static const struct {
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
    [STRING_TWINS] =
        {"_id is the twin of another", "_ids are twins of others",
         "They differ only in how an id is stored, so once converted they would be duplicates."},
    [IMPLAUSIBLE_TIMES] =
        {"ObjectId _id has an implausible time", "ObjectId _ids have implausible times",
         "A time before 2009, or over a day ahead, comes from a wrong clock or made-up bytes."},
    [IDS_AS_OBJECTS] = {"id is stored as an object", "ids are stored as objects",
                        "No query or join for the ObjectId finds a subdocument that spells it."},
    [BAD_TEXT] = {"document has text that is not UTF-8", "documents have text that is not UTF-8",
                  "Most drivers fail on reading it, and no JSON can hold it."},
    [MISSING_CHUNKS] = {"GridFS file lacks chunks", "GridFS files lack chunks",
                        "A download of such a file fails, or ends early."},
    [UNIQUE_VIOLATIONS] = {"document breaks a unique index", "documents break a unique index",
                           "A restore fails when it builds the index, with E11000."},
};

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
        output_string("shard key ");
        output_value_excerpt(key);
    }
}

static void output_example(const char *indent, const char *field_word, struct span example)
{
    struct value id = document_get(example, SPAN("_id"));
    struct value field = document_get(example, SPAN("field"));
    output_string(indent);
    if (id.type)
        output_value_excerpt(id);
    else
        output_string("no _id");
    if (field.type) {
        output_format("  %s ", field_word);
        output_printable(value_text(field));
    } else if (id.type == BSON_TYPE_OID) {
        objectid_t bytes = value_id(id);
        output_format("  %s", calendar_utc_text(objectid_timestamp(&bytes)).text);
    }

    const char *separator = "  ";
    struct cursor place;
    output_string(colour(DIM));
    for (cursor_start(&place, document_get(example, SPAN("places")).bytes); cursor_next(&place);) {
        if (place.value.bytes.length > EMPTY_DOCUMENT.length) {
            output_string(separator);
            output_place(place.value.bytes);
            separator = " and ";
        }
    }
    output_format("%s\n", colour(PLAIN));
}

static void output_examples(const struct finding *finding, const char *field_word)
{
    for (size_t i = 0; i < examples_count(&finding->examples); i++)
        output_example("      ", field_word, examples_at(&finding->examples, i));
}

static void output_cure(struct audit_cures *cures, const struct audit_row *row,
                        enum finding_kind kind)
{
    static const char *const by_hand[FINDING_KINDS] = {
        [CONFLICTING_DUPLICATES] =
            "merge the copies by hand, or insert one under a new id from 'oid new'.",
        [STRING_TWINS] = "merge each pair, or keep one of the two.",
        [IMPLAUSIBLE_TIMES] = ("they work as keys, but rely on neither their time nor their order. "
                               "For an id\n    with the right time: oid new --at TIME"),
        [BAD_TEXT] = "set the field anew with 'oid update'.",
        [MISSING_CHUNKS] = "restore the chunks from a backup, or upload the file again.",
        [UNIQUE_VIOLATIONS] = "change or remove one of each pair, or dump again with --oplog.",
    };
    if (kind == HEX_STRINGS && cures_is_from_csv(cures, row)) {
        output_string(
            "    CSV has no types, and Compass writes ObjectIds bare, so the database may "
            "be right.\n    To know, audit a JSON export or a dump.\n");
    } else if (kind == DUPLICATES) {
        output_string("    To mend: ");
        cures_output_for_duplicates(cures, row);
    } else if (by_hand[kind]) {
        output_format("    To mend: %s\n", by_hand[kind]);
    }
}

static void output_heading(uint64_t count, const char *one, const char *many, const char *meaning)
{
    output_format("\n  %s%llu %s%s\n    %s\n", colour(YELLOW), (unsigned long long)count,
                  count == 1 ? one : many, colour(PLAIN), meaning);
}

static void output_finding(struct audit_cures *cures, const struct audit_row *row,
                           enum finding_kind kind)
{
    const struct finding *finding = &row->findings.found[kind];
    if (finding->count == 0)
        return;
    output_heading(finding->count, wordings[kind].one, wordings[kind].many, wordings[kind].meaning);
    output_examples(finding, kind == UNIQUE_VIOLATIONS ? "index" : "field");
    if (finding->count > examples_count(&finding->examples))
        output_format("      and %llu more\n",
                      (unsigned long long)(finding->count - examples_count(&finding->examples)));
    output_cure(cures, row, kind);
}

static void output_mixed_fields(const struct findings *findings)
{
    size_t count = 0;
    FOR_EACH (field, &findings->odd_fields)
        count += odd_field_is_mixed(field);
    if (count == 0)
        return;

    output_heading(count, "field mixes ObjectIds and hex strings",
                   "fields mix ObjectIds and hex strings",
                   "A query or join on such a field finds only one of the two kinds.");
    size_t shown = 0;
    FOR_EACH (field, &findings->odd_fields) {
        if (!odd_field_is_mixed(field) || shown == MAX_FIELDS_SHOWN)
            continue;
        shown++;
        output_string("    ");
        output_printable(span_of(field->path));
        output_format(": %llu ObjectId%s, and %llu string%s such as\n",
                      (unsigned long long)field->objectids, plural(field->objectids),
                      (unsigned long long)field->strings.count, plural(field->strings.count));
        output_examples(&field->strings, "field");
    }
    if (count > shown)
        output_format("    and %zu more, which --json lists\n", count - shown);
}

/* Where to find the first _id of each type but the commonest. */
static void output_odd_types(const struct findings *findings)
{
    const struct id_type *commonest = findings->id_types.items;
    FOR_EACH (type, &findings->id_types)
        commonest = type->ids.count > commonest->ids.count ? type : commonest;
    for (size_t i = 0; i < examples_count(&findings->first_of_types); i++) {
        struct span example = examples_at(&findings->first_of_types, i);
        bson_type_t type = document_get(example, SPAN("_id")).type;
        if (type != commonest->type) {
            output_format("    first %s: ", value_type_alias(type));
            output_example("", "field", example);
        }
    }
}

static void output_summary(const struct audit_row *row)
{
    const struct findings *findings = &row->findings;
    output_string(colour(BOLD));
    output_collection_name(row->name);
    output_format("%s: %llu document%s", colour(PLAIN), (unsigned long long)findings->documents,
                  plural(findings->documents));
    if (row->broken_references > 0)
        output_format(", broken references in %zu path%s", row->broken_references,
                      plural(row->broken_references));
    else if (findings_are_clean(findings))
        output_string(", clean");
    output_string("\n");

    FOR_EACH (type, &findings->id_types) {
        output_format("%s%llu %s", type > findings->id_types.items ? ", " : "  _id types: ",
                      (unsigned long long)type->ids.count, value_type_alias(type->type));
    }
    output_string(findings->documents > 0 ? "\n" : "");
    output_odd_types(findings);
    if (findings->timeline.total > 0)
        output_format("  ObjectIds from %s to %s\n",
                      calendar_utc_text(findings->timeline.oldest).text,
                      calendar_utc_text(findings->timeline.newest).text);
    if (findings->documents > 0 &&
        findings_count_type(findings, TYPE_MISSING) == findings->documents)
        output_string(
            "  No document has a field named _id, so only the other fields were checked.\n");
    if (findings->fields_unchecked)
        output_string("  There are too many distinct paths to check them all for mixed ids.\n");
    if (row->caveat)
        output_format("  %s\n", row->caveat);
}

void audit_output_row(struct audit_cures *cures, const struct audit_row *row)
{
    const struct findings *findings = &row->findings;
    output_summary(row);
    if (findings_are_clean(findings))
        return;

    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        output_finding(cures, row, kind);
    output_mixed_fields(findings);
    cures_output_conversion(cures, row);
    if (findings->timeline.total > 0) {
        struct chart chart;
        timeline_chart(&findings->timeline, &chart);
        output_format("\n  ObjectId _ids by %s, in UTC\n", chart.period);
        output_chart(&chart, "    ");
    }
}
