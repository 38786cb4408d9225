/* The file that `--format refs` writes and --refs reads. */
#include "cli/documents/refs/report.h"

/* A rule checks every value against all of its targets, whereas each DBRef names its own. This
 * tells whether that could change the counts. */
static bool needs_its_dbrefs(const struct graph *refs, const struct ref_row *row)
{
    if (row->basis != BASIS_CONVENTION || !span_ends_with(span_of(row->path), ".$id"))
        return false;
    return refs->unchecked > 0 || (refs_faults_of(row) > 0 && refs_target_count(row) > 1);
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
    for (size_t i = 0; i < refs_count(refs); i++) {
        const char *reason = reason_to_leave(refs, refs_at(refs, i));
        line.length = 0;
        buffer_add_string(&line, reason ? "# " : "");
        refs_append_declaration(&line, catalog, refs_at(refs, i));
        if (reason)
            buffer_format(&line, "  # %s", reason);
        buffer_add_byte(&line, '\n');
        if (line.failed)
            die("out of memory");
        output_span(buffer_span(&line));
    }
    buffer_free(&line);
}
