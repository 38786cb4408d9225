#include "audit/paths.h"

struct tally {
    uint64_t objectids;
    struct finding strings;
    size_t length; /* of the dotted path, plus one */
};

/* A field on the way down. It is looked up only when an id turns up below it, and then once. */
struct step_down {
    struct step_down *above;
    struct span name;
    size_t path;
    bool resolved;
};

static struct tally *tally_at(const struct path_census *census, size_t path)
{
    return &BUFFER_ITEMS(census->tallies, struct tally)[path];
}

static size_t add_path(struct path_census *census, size_t parent, struct span name)
{
    struct tally tally = {.length = (parent == NO_NAME ? 0 : tally_at(census, parent)->length) +
                                    name.length + 1};
    if (names_count(&census->paths) == MAX_PATHS ||
        census->path_bytes + tally.length > MAX_PATH_BYTES) {
        census->overflowed = true;
        return NO_NAME;
    }
    census->path_bytes += tally.length;
    buffer_add(&census->tallies, &tally, sizeof tally);
    census->failed |= census->tallies.failed;
    size_t path = census->failed ? NO_NAME : names_add(&census->paths, parent, name);
    census->failed |= path == NO_NAME;
    return path;
}

/* The path's number, or NO_NAME if it cannot be followed. */
static size_t resolve(struct path_census *census, struct step_down *step)
{
    if (step->resolved)
        return step->path;
    step->resolved = true;
    size_t parent = step->above ? resolve(census, step->above) : NO_NAME;
    if (step->above && parent == NO_NAME)
        return step->path = NO_NAME;
    step->path = names_find(&census->paths, parent, step->name);
    if (step->path == NO_NAME)
        step->path = add_path(census, parent, step->name);
    return step->path;
}

static void count_id(struct path_census *census, struct step_down *step, struct value value)
{
    size_t path = resolve(census, step);
    if (path == NO_NAME)
        return;
    struct tally *tally = tally_at(census, path);
    if (value.type == BSON_TYPE_OID) {
        tally->objectids++;
    } else if (tally->strings.count++ == 0) {
        struct buffer place = {0};
        census->put_place(&place, census->context);
        if (!place.failed)
            add_example(&tally->strings, value, buffer_span(&place));
        census->failed |= place.failed || tally->strings.examples.failed;
        buffer_free(&place);
    }
}

/* An array's elements are at the array's own path. Returns the field _id. */
static struct value walk(struct path_census *census, struct value container,
                         struct step_down *above)
{
    struct value id = MISSING_VALUE;
    struct cursor field;
    for (cursor_start(&field, container.bytes); cursor_next(&field);) {
        struct step_down own = {.above = above, .name = field.name};
        struct step_down *step = container.type == BSON_TYPE_ARRAY ? above : &own;
        objectid_t spelt;
        if (field.value.type == BSON_TYPE_OID || is_hex_string(&spelt, field.value))
            count_id(census, step, field.value);
        else if (is_container(field.value))
            walk(census, field.value, step);
        if (!id.type && span_is(field.name, "_id"))
            id = field.value;
    }
    return id;
}

struct value census_add(struct path_census *census, struct span document)
{
    return walk(census, document_value(document), NULL);
}

/* Written from its end, since a path is linked to its parent. */
static char *dotted_path(const struct path_census *census, size_t path)
{
    size_t end = tally_at(census, path)->length;
    char *text = malloc(end);
    for (char mark = '\0'; text && path != NO_NAME; mark = '.') {
        const struct name *name = names_at(&census->paths, path);
        text[--end] = mark;
        end -= name->text.length;
        memcpy(text + end, name->text.data, name->text.length);
        path = name->scope;
    }
    return text;
}

static int compare_fields(const void *a, const void *b)
{
    return strcmp(((const struct mixed_field *)a)->path, ((const struct mixed_field *)b)->path);
}

bool census_report(struct path_census *census, struct findings *findings)
{
    findings->fields_unchecked = census->overflowed;
    for (size_t path = 0; path < names_count(&census->paths); path++) {
        struct tally *tally = tally_at(census, path);
        if (tally->objectids == 0 || tally->strings.count == 0)
            continue;
        struct mixed_field *field = buffer_extend(&findings->mixed_fields, sizeof *field);
        if (!field)
            return false;
        *field = (struct mixed_field){dotted_path(census, path), tally->objectids, tally->strings};
        tally->strings = (struct finding){0};
        if (!field->path)
            return false;
    }
    if (findings->mixed_fields.length > 0)
        qsort(findings->mixed_fields.data, BUFFER_COUNT(findings->mixed_fields, struct mixed_field),
              sizeof(struct mixed_field), compare_fields);
    return !census->failed;
}

void census_free(struct path_census *census)
{
    for (size_t path = 0; path < names_count(&census->paths); path++)
        buffer_free(&tally_at(census, path)->strings.examples);
    names_free(&census->paths);
    buffer_free(&census->tallies);
}
