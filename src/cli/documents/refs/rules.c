/* The file that `--format refs` writes and --refs reads. */
#include "cli/documents/refs/report.h"
#include "document/builder.h"
#include "exec/record_codec.h"

/* A rule checks every value against all of its targets, whereas each DBRef, pointer or sibling
 * field names its own. This tells whether that could change the counts. */
static bool needs_its_convention(const struct graph *refs, const struct ref_row *row)
{
    if (row->basis != BASIS_CONVENTION || strcmp(row->path, "files_id") == 0)
        return false;
    return !span_ends_with(span_of(row->path), ".$id") || refs->unchecked > 0 ||
           (refs_faults_of(row) > 0 && row->targets.count > 1);
}

static bool can_allow_others(const struct ref_row *row)
{
    return !row->has_unlisted_others &&
           (!row->details || row->details->distinct_others <= REFS_OTHERS);
}

/* Why the row's rule is only a comment, or NULL if it is to be in force. */
static const char *reason_to_leave(const struct graph *refs, const struct ref_row *row)
{
    if (needs_its_convention(refs, row))
        return "each document names its own target";
    if (row->is_unjudged)
        return "its target was not read";
    if (row->basis == BASIS_NONE && row->is_key)
        return "a key that others refer to";
    if (row->basis == BASIS_NONE)
        return row->kind == REF_EMBEDDED_ID ? "a subdocument's own id" : "no target is known";
    if (row->basis == BASIS_DECLARED)
        return NULL;
    if (row->has_named_keys)
        return "in a rule, * would also take the map's other keys";
    return can_allow_others(row) ? NULL : "a rule would call its other values malformed";
}

/* Under a rule, a word among keys is malformed unless it is allowed. */
static void allow_others(struct buffer *allowed, const struct ref_row *row)
{
    if (!row->details || examples_count(&row->details->others) == 0)
        return;
    size_t start = build_begin(allowed);
    for (size_t i = 0; i < examples_count(&row->details->others); i++) {
        struct span record = examples_at(&row->details->others, i);
        build_element(allowed, i, record_take_value(&record));
    }
    build_end_document(allowed, start);
}

static void append_with(struct buffer *out, const struct catalog *catalog, struct rule rule,
                        struct more_clauses more)
{
    rule.on_delete = more.on_delete != ON_DELETE_UNSET ? more.on_delete : rule.on_delete;
    rule.is_as_text |= more.is_as_text;
    rule_append(out, catalog, &rule);
}

static void append_inferred(struct buffer *out, const struct catalog *catalog,
                            const struct ref_row *row, struct more_clauses more)
{
    struct rule rule = ref_row_rule(row);
    struct buffer prefix = {0};
    if (row->targets.count == 1 && row->basis == BASIS_CONVENTION &&
        strncmp(row->path, "_p_", 3) == 0) {
        buffer_format(&prefix, "%s$",
                      catalog_at(catalog, *row->targets.items)->collection->name.name);
        buffer_add_byte(&prefix, '\0');
    }
    rule.prefix = prefix.data;
    allow_others(&rule.allowed, row);
    append_with(out, catalog, rule, more);
    buffer_free(&rule.allowed);
    buffer_free(&prefix);
}

void refs_append_rule(struct buffer *out, const struct catalog *catalog, const struct ref_row *row,
                      size_t number, struct more_clauses more)
{
    if (row->rules.count > 0)
        append_with(out, catalog, *row->rules.items[number], more);
    else
        append_inferred(out, catalog, row, more);
}

/* `rule` is NULL for a row that is inferred. A line with a reason is a comment. */
static void add_line(struct buffer *out, const struct catalog *catalog, const struct ref_row *row,
                     const struct rule *rule, const char *reason)
{
    buffer_add_string(out, reason ? "# " : "");
    if (rule)
        rule_append(out, catalog, rule);
    else
        append_inferred(out, catalog, row, (struct more_clauses){0});
    if (reason)
        buffer_format(out, "  # %s", reason);
    buffer_add_byte(out, '\n');
}

static void add_shared_ids(struct buffer *out, const struct graph *refs,
                           const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        size_t owner = refs->collections[i].owner;
        char path[] = "_id";
        if (owner != NO_NAME && catalog_at(catalog, i)->is_selected)
            add_line(out, catalog, NULL, &(struct rule){i, path, {.items = &owner, .count = 1}},
                     "perhaps, since they share _ids");
    }
}

void refs_append_rules(struct buffer *out, const struct graph *refs, const struct catalog *catalog)
{
    buffer_add_string(out, "# For 'oid refs --refs FILE'. A rule is "
                           "COLLECTION.PATH=TARGET[,TARGET][:KEY], or =none.\n");
    FOR_EACH (row, &refs->rows) {
        FOR_EACH (rule, &row->rules)
            add_line(out, catalog, row, *rule, reason_to_leave(refs, row));
        if (row->rules.count == 0)
            add_line(out, catalog, row, NULL, reason_to_leave(refs, row));
    }
    FOR_EACH (row, &refs->suggestions)
        add_line(out, catalog, row, NULL, "perhaps; the values fit, but that proves little");
    add_shared_ids(out, refs, catalog);
}
