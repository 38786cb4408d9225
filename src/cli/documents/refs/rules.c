/* The file that `--format refs` writes and --refs reads. */
#include "cli/documents/refs/report.h"

/* A rule checks every value against all of its targets, whereas each DBRef names its own. This
 * tells whether that could change the counts. */
static bool needs_its_dbrefs(const struct graph *refs, const struct ref_row *row)
{
    if (row->basis != BASIS_CONVENTION || !span_ends_with(span_of(row->path), ".$id"))
        return false;
    return refs->unchecked > 0 || (refs_faults_of(row) > 0 && row->targets.count > 1);
}

/* Why the row's rule is only a comment, or NULL if it is to be in force. */
static const char *reason_to_leave(const struct graph *refs, const struct ref_row *row)
{
    if (needs_its_dbrefs(refs, row))
        return "each DBRef names its own target";
    if (row->is_unjudged)
        return "its target was not read";
    if (row->basis != BASIS_NONE)
        return NULL;
    return row->kind == REF_EMBEDDED_ID ? "a subdocument's own id" : "no target is known";
}

void refs_output_rules(const struct graph *refs, const struct catalog *catalog)
{
    output_string("# For 'oid refs --refs FILE'. A rule is COLLECTION.PATH=TARGET[,TARGET], or "
                  "=none.\n");
    struct buffer line = {0};
    for (size_t i = 0; i < refs->rows.count; i++) {
        const char *reason = reason_to_leave(refs, &refs->rows.items[i]);
        line.length = 0;
        buffer_add_string(&line, reason ? "# " : "");
        const struct ref_row *row = &refs->rows.items[i];
        struct rule rule = row->rules.count > 0 ? *row->rules.items[0] : ref_row_rule(row);
        rule_append(&line, catalog, &rule);
        if (reason)
            buffer_format(&line, "  # %s", reason);
        buffer_add_byte(&line, '\n');
        output_span(buffer_span(&line));
    }
    buffer_free(&line);
}
