/* The audit's report for people: a verdict, and then the details with the worst first. */
#include "cli/documents/audit/report.h"
#include "cli/documents/audit/rows.h"
#include "cli/documents/refs/report.h"
#include "cli/documents/skips.h"

enum audit_state { HAS_FINDINGS, HAS_BROKEN_REFERENCES, IS_CLEAN };

static enum audit_state state_of(const struct audit_row *row)
{
    if (!findings_are_clean(&row->findings))
        return HAS_FINDINGS;
    return row->broken_references > 0 ? HAS_BROKEN_REFERENCES : IS_CLEAN;
}

/* An export may have its _ids under another name. A server's own collections may have none. */
static bool lacks_ids(const struct audit_row *row)
{
    const struct findings *findings = &row->findings;
    return findings->documents > 0 && !span_starts_with(span_of(row->name.name), "system.") &&
           findings_count_type(findings, TYPE_MISSING) == findings->documents;
}

static void output_verdict(const struct audit_report *report)
{
    const struct audit *audit = report->audit;
    struct refs_totals totals = refs_totals_of(&audit->refs);
    bool has_bad_refs = refs_have_faults(totals, report->is_strict);
    size_t count = audit->rows.count;
    size_t troubled = 0;
    bool has_doubt = has_bad_refs;
    FOR_EACH (row, &audit->rows) {
        troubled += state_of(row) == HAS_FINDINGS;
        has_doubt |= lacks_ids(row);
    }
    if (troubled > 0)
        output_format("%sProblems found in %zu of %zu collection%s.%s%s\n", colour(RED), troubled,
                      count, plural(count),
                      audit->is_complete ? "" : " Not everything was checked.", colour(PLAIN));
    if (totals.broken > 0) {
        output_string(colour(RED));
        refs_output_verdict(totals);
        output_format("%s\n", colour(PLAIN));
    }
    if (troubled == 0) {
        if (!audit->is_complete)
            output_format("%sNot everything was checked. Nothing%s to mend was seen",
                          colour(YELLOW), has_bad_refs ? " else" : "");
        else if (has_doubt)
            output_string(totals.broken > 0 ? "No other problem was found"
                                            : "Nothing to mend was seen");
        else
            output_format("%sAll clear: nothing to mend", colour(GREEN));
        output_format(" in %zu collection%s", count, plural(count));
        if (totals.references > 0 && totals.broken == 0)
            output_format(", with %llu reference%s", (unsigned long long)totals.values,
                          plural(totals.values));
        output_format(".%s\n", colour(PLAIN));
    }
    refs_output_unknown_count(totals, report->is_strict);
}

static void output_rows(const struct audit *audit, struct audit_cures *cures,
                        enum audit_state state)
{
    FOR_EACH (row, &audit->rows) {
        if (state_of(row) == state) {
            output_string("\n");
            audit_output_row(cures, row);
        }
    }
}

void audit_output_text(const struct audit_report *report)
{
    const struct audit *audit = report->audit;
    output_verdict(report);
    if (report->why_no_refs) {
        output_string("References were not checked: ");
        output_printable(span_of(report->why_no_refs));
        output_string("\n");
    }
    skips_output(&audit->skips);

    struct audit_cures cures = {.catalog = report->catalog, .call = report->call};
    output_rows(audit, &cures, HAS_FINDINGS);
    refs_output_problems(&audit->refs, report->catalog, report->call);
    if (report->is_strict)
        refs_output_unknown_paths(&audit->refs, report->catalog);
    cures_output_mend(&cures, &audit->refs, audit);
    output_rows(audit, &cures, HAS_BROKEN_REFERENCES);
    output_rows(audit, &cures, IS_CLEAN);
}
