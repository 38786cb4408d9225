/* A mend's plan, for programs. */
#include "cli/documents/document_io.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/mend/mend.h"
#include "cli/documents/mend/words.h"
#include "cli/documents/refs/report.h"
#include "cli/documents/skips.h"

static void output_count(const char *name, uint64_t count)
{
    output_format(",\"%s\":%llu", name, (unsigned long long)count);
}

/* Opens an object, with its first two members. */
static void open_object(const struct mend_plan *plan, size_t collection, bool is_first)
{
    struct collection_name name = catalog_at(plan->catalog, collection)->collection->name;
    output_json_text(is_first ? "{\"collection\":" : ",{\"collection\":", name.name);
    output_json_text(",\"database\":", name.database);
}

static void output_paths(const struct mend_plan *plan)
{
    json_open_array("paths");
    for (size_t i = 0; i < mend_place_count(plan); i++) {
        const struct mend_place *place = mend_place_at(plan, i);
        json_open_object(NULL);
        json_collection(catalog_at(plan->catalog, place->collection)->collection->name);
        json_string("path", span_of(place->path));
        if (place->row)
            refs_json_kind(plan->catalog, place->row);
        else
            output_string(",\"kind\":\"id\",\"targets\":[],\"basis\":null");
        output_count("changes", place->counts.changes);
        output_count("stays", place->counts.stays);
        const char *why = place->stay ? mend_stay_words(place->stay).name : "target_stays";
        json_text("why", place->counts.stays > 0 ? why : NULL);
        if (place->row && place->row->kind == REF_REFERENCE) {
            output_count("matched_before", place->row->counts[REF_MATCHED]);
            output_count("matched_after", place->counts.matched_after);
        }
        json_close_object();
    }
    json_close_array();
}

static void output_collections(const struct mend_plan *plan)
{
    output_string(",\"collections\":[");
    for (size_t i = 0; i < mend_place_count(plan); i++) {
        const struct mend_place *place = mend_place_at(plan, i);
        if (place->row)
            continue;
        const struct mend_collection *collection = &plan->collections[place->collection];
        open_object(plan, place->collection, i == 0);
        output_count("documents", collection->documents);
        output_count("changed", collection->changed);
        output_count("new_ids", collection->new_ids);
        output_count("merged", collection->merged);
        output_count("set_aside", collection->set_aside);
        output_string("}");
    }
    output_string("]");
}

static void output_refusal(const struct mend_plan *plan, const struct mend_refusal *refusal,
                           bool is_first)
{
    struct mend_refusal_words words = mend_refusal_words(plan, refusal);
    open_object(plan, refusal->collection, is_first);
    output_json_text(",\"reason\":", words.reason);
    output_json_text(",\"path\":", mend_refusal_path(refusal));
    output_json_text(",\"index\":", refusal->index);
    output_count("count", refusal->count);
    output_string(",\"examples\":[");
    for (size_t i = 0; i < examples_count(&refusal->examples); i++) {
        output_string(i ? "," : "");
        output_value(mend_example(refusal, i), SYNTAX_RELAXED);
    }
    output_string("],\"message\":");
    output_json_string(buffer_span(&words.message));
    output_string(",\"cure\":");
    output_json_string(buffer_span(&words.cure));
    output_string("}");
    mend_refusal_words_free(&words);
}

void mend_output_plan_json(const struct mend_plan *plan)
{
    struct mend_totals totals = mend_totals_of(plan);
    json_open_object(NULL);
json_text("to", id_shapes[plan->options->to]);
    output_format(",\"complete\":%s", mend_plan_is_complete(plan) ? "true" : "false");
    output_count("changes", totals.changes);
    output_count("matched_before", totals.matched_before);
    output_count("matched_after", totals.matched_after);
    output_paths(plan);
    output_collections(plan);
    output_string(",\"refusals\":[");
    for (size_t i = 0; i < BUFFER_COUNT(plan->refusals, struct mend_refusal); i++)
        output_refusal(plan, &BUFFER_ITEMS(plan->refusals, struct mend_refusal)[i], i == 0);
    output_string("],");
    skips_output_json(&plan->refs.skips);
    refs_json_gaps(&plan->refs, plan->catalog);
}
