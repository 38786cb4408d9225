/* A mend's plan, for programs. */
#include "cli/documents/document_io.h"
#include "cli/documents/mend.h"

void mend_output_plan_json(const struct mend_plan *plan)
{
    output_string("{\"paths\":[");
    for (size_t i = 0; i < mend_place_count(plan); i++) {
        const struct mend_place *place = mend_place_at(plan, i);
        struct collection_name name =
            catalog_at(plan->catalog, place->collection)->collection->name;
        output_json_text(i ? ",{\"collection\":" : "{\"collection\":", name.name);
        output_json_text(",\"database\":", name.database);
        output_json_text(",\"path\":", place->path);
        output_format(",\"changes\":%llu,\"stays\":%llu", (unsigned long long)place->counts.changes,
                      (unsigned long long)place->counts.stays);
        if (place->row && place->row->kind == REF_REFERENCE)
            output_format(",\"matched_before\":%llu,\"matched_after\":%llu",
                          (unsigned long long)place->row->counts[REF_MATCHED],
                          (unsigned long long)place->counts.matched_after);
        output_string("}");
    }
    output_string("],\"refusals\":[");
    for (size_t i = 0; i < BUFFER_COUNT(plan->refusals, struct mend_refusal); i++)
        output_format("%s%d", i ? "," : "",
                      BUFFER_ITEMS(plan->refusals, struct mend_refusal)[i].kind);
    output_string("]");
}
