/* The audit's report for people: a verdict, and then the details with the worst first. */
#include "cli/documents/audit/report.h"
#include "cli/documents/audit/rows.h"
#include "cli/documents/refs/report.h"
#include "cli/documents/skips.h"

enum state { HAS_FINDINGS, HAS_BROKEN_REFERENCES, IS_CLEAN };

static enum state state_of(const struct audit_row *row)
{
    if (!findings_are_clean(&row->findings))
        return HAS_FINDINGS;
    return row->broken_references > 0 ? HAS_BROKEN_REFERENCES : IS_CLEAN;
}

static bool is_fully_checked(const struct audit_row *row)
{
    const struct findings *findings = &row->findings;
    return !row->caveat && !findings->fields_unchecked &&
           (findings->documents == 0 ||
            findings_count_type(findings, TYPE_MISSING) < findings->documents);
}

static void output_verdict(const struct audit *audit)
{
    struct refs_totals totals = refs_totals_of(&audit->refs);
    size_t count = audit_count(audit);
    size_t troubled = 0;
    bool is_complete = audit->skips.length == 0 && !audit->has_refs_failed && totals.is_complete;
    for (size_t i = 0; i < count; i++) {
        troubled += state_of(audit_at(audit, i)) == HAS_FINDINGS;
        is_complete &= is_fully_checked(audit_at(audit, i));
    }
    if (troubled > 0)
        output_format("%sProblems found in %zu of %zu collection%s.%s\n", colour(RED), troubled,
                      count, plural(count), colour(PLAIN));
    if (totals.broken > 0) {
        output_string(colour(RED));
        refs_output_verdict(totals);
        output_format("%s\n", colour(PLAIN));
    }
    if (troubled > 0)
        return;

    if (!is_complete)
        output_format("%sNot everything was checked. Nothing%s to mend was seen", colour(YELLOW),
                      totals.broken > 0 ? " else" : "");
    else if (totals.broken > 0)
        output_string("No other problem was found");
    else
        output_format("%sAll clear: nothing to mend", colour(GREEN));
    output_format(" in %zu collection%s.%s\n", count, plural(count), colour(PLAIN));
}

static void output_rows(const struct audit *audit, struct cures *cures, enum state state)
{
    for (size_t i = 0; i < audit_count(audit); i++) {
        if (state_of(audit_at(audit, i)) == state) {
            output_string("\n");
            audit_output_row(cures, audit_at(audit, i));
        }
    }
}

void audit_output_text(const struct audit_report *report)
{
    const struct audit *audit = report->audit;
    output_verdict(audit);
    if (report->why_no_refs) {
        output_string("References were not checked: ");
        output_printable(span_of(report->why_no_refs));
        output_string("\n");
    }
    skips_output(&audit->skips);

    struct cures cures = {.catalog = report->catalog, .call = report->call};
    output_rows(audit, &cures, HAS_FINDINGS);
    refs_output_problems(&audit->refs, report->catalog, report->call);
    cures_output_mend(&cures, &audit->refs, audit);
    output_rows(audit, &cures, HAS_BROKEN_REFERENCES);
    output_rows(audit, &cures, IS_CLEAN);
}
