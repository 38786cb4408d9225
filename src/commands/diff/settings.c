#include "commands/diff/settings.h"

struct settings_diff {
    struct diff *diff;
    struct collection_name collection;
    struct comparer comparer;
};

static struct span part_of(const struct collection *collection, const char *name)
{
    struct value part = document_get(collection->metadata, span_of(name));
    return value_is_container(part) ? part.bytes : EMPTY_DOCUMENT;
}

static void add(struct settings_diff *settings, enum diff_subject subject, struct span name,
                struct value a, struct value b)
{
    array_push(&settings->diff->settings,
               (struct diff_setting){settings->collection, subject, name, {a, b}});
}

static bool is_same_field(struct settings_diff *settings, struct span name, struct span a,
                          struct span b)
{
    bool has_order = span_is(name, "key") || span_is(name, "pipeline") ||
                     span_is(name, "validator") || span_is(name, "partialFilterExpression");
    return compare_is_same(&settings->comparer, document_get(a, name), document_get(b, name),
                           COMPARE_IGNORE_NUMBER_TYPE | (has_order ? 0 : COMPARE_IGNORE_ORDER));
}

/* Whether `b` has all that matters of the index or view `a`. */
static bool covers(struct settings_diff *settings, struct span a, struct span b)
{
    struct cursor field;
    for (cursor_start(&field, a); cursor_next(&field);) {
        if (span_is(field.name, "v") || span_is(field.name, "ns") ||
            span_is(field.name, "background"))
            continue;
        if (!is_same_field(settings, field.name, a, b))
            return false;
    }
    return true;
}

static bool is_same_definition(struct settings_diff *settings, struct value a, struct value b)
{
    if (a.type == TYPE_MISSING || b.type == TYPE_MISSING)
        return false;
    return covers(settings, a.bytes, b.bytes) && covers(settings, b.bytes, a.bytes);
}

static void compare_options(struct settings_diff *settings, struct span a, struct span b)
{
    struct cursor option;
    for (cursor_start(&option, a); cursor_next(&option);) {
        if (!is_same_field(settings, option.name, a, b))
            add(settings, DIFF_OPTION, option.name, option.value, document_get(b, option.name));
    }
    for (cursor_start(&option, b); cursor_next(&option);) {
        if (document_get(a, option.name).type == TYPE_MISSING)
            add(settings, DIFF_OPTION, option.name, MISSING_VALUE, option.value);
    }
}

static struct span name_of(struct value index)
{
    struct value name = document_get(index.bytes, SPAN("name"));
    return name.type == BSON_TYPE_UTF8 ? value_text(name) : SPAN("");
}

static struct value find_index(struct span indexes, struct span name)
{
    struct cursor index;
    for (cursor_start(&index, indexes); cursor_next(&index);) {
        if (index.value.type == BSON_TYPE_DOCUMENT && span_equal(name_of(index.value), name))
            return index.value;
    }
    return MISSING_VALUE;
}

static void compare_indexes(struct settings_diff *settings, const struct span lists[DIFF_SIDES],
                            size_t side)
{
    struct cursor index;
    for (cursor_start(&index, lists[side]); cursor_next(&index);) {
        if (index.value.type != BSON_TYPE_DOCUMENT)
            continue;
        struct span name = name_of(index.value);
        struct value other = find_index(lists[!side], name);
        /* A server makes the index of _id whether or not a dump lists it. */
        if (other.type == TYPE_MISSING && span_is(name, "_id_"))
            continue;
        if (side == DIFF_A && !is_same_definition(settings, index.value, other))
            add(settings, DIFF_INDEX, name, index.value, other);
        if (side == DIFF_B && other.type == TYPE_MISSING)
            add(settings, DIFF_INDEX, name, other, index.value);
    }
}

static struct value view_of(const struct collection *collection)
{
    if (!collection || collection->kind != COLLECTION_VIEW)
        return MISSING_VALUE;
    return document_value(part_of(collection, "options"));
}

static void compare_row(struct settings_diff *settings, const struct collection *a,
                        const struct collection *b)
{
    if ((a && a->metadata.length == 0) || (b && b->metadata.length == 0))
        return;
    if (view_of(a).type != TYPE_MISSING || view_of(b).type != TYPE_MISSING) {
        settings->diff->has_compared_metadata = true;
        if (!is_same_definition(settings, view_of(a), view_of(b)))
            add(settings, DIFF_VIEW, span_of(settings->collection.name), view_of(a), view_of(b));
    } else if (a && b) {
        settings->diff->has_compared_metadata = true;
        compare_options(settings, part_of(a, "options"), part_of(b, "options"));
        struct span lists[] = {part_of(a, "indexes"), part_of(b, "indexes")};
        compare_indexes(settings, lists, DIFF_A);
        compare_indexes(settings, lists, DIFF_B);
    }
}

void diff_compare_settings(struct diff *diff, const struct diff_row *row)
{
    struct settings_diff settings = {.diff = diff, .collection = row->name};
    compare_row(&settings, row->collections[DIFF_A], row->collections[DIFF_B]);
    compare_free(&settings.comparer);
}
