#include "document/update.h"

#include "base/utf8.h"
#include "document/builder.h"
#include "document/codes.h"
#include "document/id_rules.h"
#include "document/key.h"
#include "document/path.h"
#include "document/validate.h"

#define MAX_PADDING 1500000 /* nulls before a new element, as in MongoDB */

struct update_edit {
    struct span path;
    struct value value; /* missing for $unset */
};

/* Edits, sorted by path, that agree on the first `matched` bytes of it. */
struct update_edits {
    const struct update_edit *first;
    size_t count;
    size_t matched;
};

/* Numbers go by value, and before names, so that the order is total. */
static int compare_parts(struct span a, struct span b)
{
    bool a_is_index = path_index(a) != NO_INDEX;
    bool b_is_index = path_index(b) != NO_INDEX;
    if (a_is_index != b_is_index)
        return a_is_index ? -1 : 1;
    if (a_is_index && a.length != b.length)
        return a.length < b.length ? -1 : 1;
    return span_compare(a, b);
}

static int compare_edits(const void *left, const void *right)
{
    struct path_step a = {.rest = ((const struct update_edit *)left)->path};
    struct path_step b = {.rest = ((const struct update_edit *)right)->path};
    int order = 0;
    while (order == 0 && a.rest.data && b.rest.data) {
        a = path_step(a.rest);
        b = path_step(b.rest);
        order = compare_parts(a.part, b.part);
    }
    return order ? order : (a.rest.data != NULL) - (b.rest.data != NULL);
}

static bool check_path(struct span path, struct failure *failure)
{
    int depth = 0;
    for (struct path_step step = {.rest = path}; step.rest.data;) {
        step = path_step(step.rest);
        if (step.part.length == 0)
            return failure_refusal(failure, CODE_EMPTY_FIELD_NAME,
                                   "the path '%s' has an empty part", utf8_excerpt(path).text);
        if (*step.part.data == '$')
            return failure_refusal(failure, CODE_DOLLAR_PREFIXED_FIELD_NAME,
                                   "the embedded store has no operator %s within a path",
                                   utf8_excerpt(step.part).text);
        if (++depth > MAX_DEPTH)
            return failure_refusal(failure, CODE_OVERFLOW, TOO_DEEP);
    }
    return true;
}

static bool add_edits(struct update *update, const struct cursor *modifier, struct failure *failure)
{
    bool sets = span_is(modifier->name, "$set");
    if (!sets && !span_is(modifier->name, "$unset"))
        return failure_refusal(
            failure, CODE_FAILED_TO_PARSE,
            "the embedded store has no operator %s; it has $set and $unset, and for more "
            "there is MongoDB",
            utf8_excerpt(modifier->name).text);
    if (modifier->value.type != BSON_TYPE_DOCUMENT)
        return failure_refusal(failure, CODE_FAILED_TO_PARSE, "%s needs an object of paths",
                               modifier->name.data);

    struct cursor field;
    for (cursor_start(&field, modifier->value.bytes); cursor_next(&field);) {
        if (!check_path(field.name, failure))
            return false;
        array_push(&update->edits,
                   (struct update_edit){field.name, sets ? field.value : MISSING_VALUE});
    }
    return true;
}

bool update_compile(struct update *update, struct span document, struct failure *failure)
{
    struct cursor modifier;
    for (cursor_start(&modifier, document); cursor_next(&modifier);) {
        if (!add_edits(update, &modifier, failure))
            return false;
    }

    array_sort(&update->edits, compare_edits);
    const struct update_edit *edits = update->edits.items;
    for (size_t i = 1; i < update->edits.count; i++) {
        struct span rest = edits[i].path;
        if (span_drop_prefix(&rest, edits[i - 1].path.data) &&
            (rest.length == 0 || *rest.data == '.'))
            return failure_refusal(failure, CODE_CONFLICTING_UPDATE_OPERATORS,
                                   "updating '%s' conflicts with updating '%s'",
                                   utf8_excerpt(edits[i].path).text,
                                   utf8_excerpt(edits[i - 1].path).text);
    }
    return true;
}

void update_free(struct update *update)
{
    array_free(&update->edits);
}

static struct span part_at(struct update_edits edits, size_t index)
{
    return path_step(span_after(edits.first[index].path, edits.matched)).part;
}

/* The edits that go through the part `name`. */
static struct update_edits edits_under(struct update_edits edits, struct span name)
{
    size_t start = 0;
    for (size_t end = edits.count; start < end;) {
        size_t middle = start + (end - start) / 2;
        if (compare_parts(part_at(edits, middle), name) < 0)
            start = middle + 1;
        else
            end = middle;
    }
    size_t count = 0;
    while (start + count < edits.count && span_equal(part_at(edits, start + count), name))
        count++;
    return (struct update_edits){edits.first + start, count, edits.matched + name.length + 1};
}

static const struct update_edit *first_set(struct update_edits edits)
{
    for (size_t i = 0; i < edits.count; i++) {
        if (edits.first[i].value.type)
            return &edits.first[i];
    }
    return NULL;
}

static bool not_viable(struct update_edits edits, bson_type_t type, struct failure *failure)
{
    return failure_refusal(failure, CODE_PATH_NOT_VIABLE,
                           "cannot set '%s', since its path leads through a value of type %s",
                           utf8_excerpt(first_set(edits)->path).text, value_type_alias(type));
}

static bool put_container(struct buffer *out, struct value container, struct update_edits edits,
                          struct failure *failure);

/* Writes the field as `edits`, which all go through it, leave it. */
static bool put_edited(struct buffer *out, struct span name, struct value value,
                       struct update_edits edits, bool in_array, struct failure *failure)
{
    if (edits.count > 0 && edits.first->path.length < edits.matched) {
        /* Removing an element would shift the rest, so it becomes null. */
        value = edits.first->value.type || !in_array ? edits.first->value : NULL_VALUE;
    } else if (edits.count > 0 && value_is_container(value)) {
        build_name(out, value.type, name);
        return put_container(out, value, edits, failure);
    } else if (first_set(edits)) {
        return not_viable(edits, value.type, failure);
    }
    if (value.type)
        build_field(out, name, value);
    return true;
}

/* Appends the fields that are set and not there yet. `length` is how many an array has. */
static bool put_new_fields(struct buffer *out, struct value container, size_t length,
                           struct update_edits edits, struct failure *failure)
{
    bool in_array = container.type == BSON_TYPE_ARRAY;
    struct update_edits group;
    for (size_t done = 0; done < edits.count; done += group.count) {
        struct span name = part_at(edits, done);
        size_t index = path_index(name);
        group = edits_under(edits, name);
        if (!first_set(group) ||
            (in_array ? index < length : document_get(container.bytes, name).type != TYPE_MISSING))
            continue;

        if (in_array && index == NO_INDEX)
            return not_viable(group, container.type, failure);
        if (in_array && index - length > MAX_PADDING)
            return failure_refusal(failure, CODE_CANNOT_BACKFILL_ARRAY,
                                   "cannot pad an array with over %d nulls", MAX_PADDING);
        if (out->length > MAX_DOCUMENT_SIZE)
            return failure_refusal(failure, CODE_OBJECT_TOO_LARGE, TOO_LARGE);
        for (; in_array && length <= index; length++) {
            if (length < index)
                build_element(out, length, NULL_VALUE);
        }
        if (!put_edited(out, name, document_value(EMPTY_DOCUMENT), group, in_array, failure))
            return false;
    }
    return true;
}

static bool put_container(struct buffer *out, struct value container, struct update_edits edits,
                          struct failure *failure)
{
    size_t start = build_begin(out);
    size_t length = 0;
    struct cursor field;
    for (cursor_start(&field, container.bytes); cursor_next(&field); length++) {
        if (!put_edited(out, field.name, field.value, edits_under(edits, field.name),
                        container.type == BSON_TYPE_ARRAY, failure))
            return false;
    }
    if (!put_new_fields(out, container, length, edits, failure))
        return false;
    build_end_document(out, start);
    return true;
}

static bool check_limits(const struct buffer *out, struct failure *failure)
{
    bool has_bad_text; /* a copy from a server may hold some */
    if (out->length > MAX_DOCUMENT_SIZE)
        return failure_refusal(failure, CODE_OBJECT_TOO_LARGE, TOO_LARGE);
    if (document_check(buffer_span(out), &has_bad_text, failure))
        return true;
    failure->kind = FAILURE_REFUSAL;
    failure->code = CODE_OVERFLOW;
    return false;
}

bool update_apply(struct buffer *out, const struct update *update, struct span stored,
                  struct failure *failure)
{
    static const struct update_edit none[1];
    size_t count = update->edits.count;
    struct update_edits edits = {count ? update->edits.items : none, count, 0};
    if (!put_container(out, document_value(stored), edits, failure) || !check_limits(out, failure))
        return false;
    /* Here even 1 and 1.0 differ. */
    if (!value_identical(document_get(buffer_span(out), SPAN("_id")),
                         document_get(stored, SPAN("_id"))))
        return failure_refusal(failure, CODE_IMMUTABLE_FIELD, ID_RULES_IMMUTABLE);
    return true;
}

bool update_replace(struct buffer *out, struct span replacement, struct span stored,
                    struct failure *failure)
{
    if (!id_rules_check(replacement, failure))
        return false;
    struct value old_id = document_get(stored, SPAN("_id"));
    struct value new_id = document_get(replacement, SPAN("_id"));
    if (!new_id.type)
        new_id = old_id;

    /* Here an equal value of another type is allowed, and is what gets stored. */
    key_append(out, old_id);
    size_t middle = out->length;
    key_append(out, new_id);
    if (!span_equal((struct span){out->data, middle}, buffer_since(out, middle)))
        return failure_refusal(failure, CODE_IMMUTABLE_FIELD, ID_RULES_IMMUTABLE);
    out->length = 0;
    id_rules_build_with_id(out, replacement, new_id);
    return check_limits(out, failure);
}
