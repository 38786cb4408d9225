#include "database/time_series.h"

#include "document/builder.h"
#include "document/path.h"

void time_series_read_by_meta(struct source *source)
{
    FOR_EACH (collection, &source->listing.collections) {
        /* Only the metadata has the name of the metaField. */
        if (!collection->is_buckets || collection->metadata.length == 0 ||
            !path_get(collection->metadata, SPAN("options.timeseries")).type)
            continue;
        collection->kind = COLLECTION_TIME_SERIES;
        collection->reason = "only the metaField of its buckets is read, and it has ids elsewhere";
        collection->has_unread_ids = xcalloc(1, sizeof *collection->has_unread_ids);
    }
}

static bool is_within(const char *at, struct value value)
{
    return value.type && at >= value.bytes.data && at < span_end(value.bytes);
}

/* `bound` holds the least or the greatest value of each field of the measurements. */
static bool shows_ids(const struct outline *bucket, struct value bound)
{
    struct value id = document_get(bound.bytes, SPAN("_id"));
    FOR_EACH (node, &bucket->nodes) {
        const char *at = bucket->document.data + node->value;
        if ((node->form || node->has_id_key) && is_within(at, bound) && !is_within(at, id))
            return true;
    }
    return false;
}

static bool add_meta(struct buffer *out, const struct collection *series, struct value meta_field,
                     const struct outline *bucket, struct failure *failure)
{
    struct value least = path_get(bucket->document, SPAN("control.min"));
    struct value greatest = path_get(bucket->document, SPAN("control.max"));
    if (least.type != BSON_TYPE_DOCUMENT || greatest.type != BSON_TYPE_DOCUMENT)
        return failure_input(failure, "a time series is dumped as buckets, and this is none");
    if (shows_ids(bucket, least) || shows_ids(bucket, greatest))
        *series->has_unread_ids = true;

    struct value meta = document_get(bucket->document, SPAN("meta"));
    size_t start = build_begin(out);
    if (meta.type && meta_field.type == BSON_TYPE_UTF8)
        build_field(out, span_of(value_text(meta_field).data), meta);
    build_end_document(out, start);
    return true;
}

bool time_series_take_meta(const struct collection *series, struct batch *batch,
                           struct failure *failure)
{
    struct value meta_field = path_get(series->metadata, SPAN("options.timeseries.metaField"));
    struct buffer documents = {0};
    struct outline outline = {0};
    struct document bucket;
    enum step step;
    while ((step = batch_next(batch, &bucket, &outline, failure)) == STEP_OK) {
        batch->entries.items[batch->taken - 1].offset = documents.length;
        if (!add_meta(&documents, series, meta_field, &outline, failure)) {
            failure_at(failure, bucket.place);
            break;
        }
    }
    batch->taken = batch->bytes.length = 0;
    buffer_add_span(&batch->bytes, buffer_span(&documents));
    buffer_free(&documents);
    outline_free(&outline);
    return step == STEP_END;
}
