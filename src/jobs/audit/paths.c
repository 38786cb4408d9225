#include "jobs/audit/paths.h"

#include "base/utf8.h"
#include "document/id_form.h"

struct tally {
    uint64_t objectids;
    uint64_t objects;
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

static void add_example_here(struct path_census *census, struct finding *finding, struct value id,
                             const char *field)
{
    struct buffer place = {0};
    census->put_place(&place, census->context);
    if (field && !place.failed)
        add_example(finding, id, span_of(field), buffer_span(&place));
    census->failed |= !field || place.failed || finding->examples.failed;
    buffer_free(&place);
}

static void count_id(struct path_census *census, struct step_down *step, struct value value,
                     enum id_form form)
{
    census->objects.count += form == ID_OBJECT;
    size_t path = resolve(census, step);
    if (path == NO_NAME)
        return;
    struct tally *tally = tally_at(census, path);
    if (form == ID_OBJECTID) {
        tally->objectids++;
    } else if (form == ID_STRING) {
        if (tally->strings.count++ == 0)
            add_example_here(census, &tally->strings, value, "");
    } else if (tally->objects++ == 0) {
        char *field = dotted_path(census, path);
        add_example_here(census, &census->objects, document_get(census->document, SPAN("_id")),
                         field);
        free(field);
    }
}

/* It may err towards yes. */
static bool may_be_bad_text(const struct cursor *field)
{
    struct value value = field->value;
    if (!utf8_is_ascii(field->name))
        return true;
    if (value.type == BSON_TYPE_UTF8)
        return !utf8_is_ascii(value_text(value)) && !utf8_is_valid(value_text(value));
    return value.type >= BSON_TYPE_REGEX && value.type <= BSON_TYPE_CODEWSCOPE;
}

/* An array's elements are at the array's own path. Returns the field _id. */
static struct value walk(struct path_census *census, struct value container,
                         struct step_down *above)
{
    struct value id = MISSING_VALUE;
    struct cursor field;
    for (cursor_start(&field, container.bytes); cursor_next(&field);) {
        objectid_t spelt;
        struct step_down own = {
            .above = above, .name = id_form_is_key(&spelt, field.name) ? SPAN("*") : field.name};
        struct step_down *step = container.type == BSON_TYPE_ARRAY ? above : &own;
        enum id_form form = id_form_of(&spelt, field.value);
        census->saw_bad_text |= may_be_bad_text(&field);
        if (form != ID_NONE)
            count_id(census, step, field.value, form);
        else if (value_is_container(field.value))
            walk(census, field.value, step);
        if (!id.type && span_is(field.name, "_id"))
            id = field.value;
    }
    return id;
}

struct value census_add(struct path_census *census, struct span document)
{
    census->document = document;
    census->saw_bad_text = false;
    return walk(census, document_value(document), NULL);
}

static int compare_fields(const void *a, const void *b)
{
    return strcmp(((const struct odd_field *)a)->path, ((const struct odd_field *)b)->path);
}

bool census_report(struct path_census *census, struct findings *findings)
{
    findings->fields_unchecked = census->overflowed;
    findings->found[IDS_AS_OBJECTS] = census->objects;
    census->objects = (struct finding){0};
    for (size_t path = 0; path < names_count(&census->paths); path++) {
        struct tally *tally = tally_at(census, path);
        if (tally->objects == 0 && (tally->objectids == 0 || tally->strings.count == 0))
            continue;
        struct odd_field *field = buffer_extend(&findings->odd_fields, sizeof *field);
        if (!field)
            return false;
        *field = (struct odd_field){dotted_path(census, path), tally->objectids, tally->objects,
                                    tally->strings};
        tally->strings = (struct finding){0};
        if (!field->path)
            return false;
    }
    if (findings->odd_fields.length > 0)
        qsort(findings->odd_fields.data, BUFFER_COUNT(findings->odd_fields, struct odd_field),
              sizeof(struct odd_field), compare_fields);
    return !census->failed;
}

void census_free(struct path_census *census)
{
    for (size_t path = 0; path < names_count(&census->paths); path++)
        buffer_free(&tally_at(census, path)->strings.examples);
    names_free(&census->paths);
    buffer_free(&census->tallies);
    buffer_free(&census->objects.examples);
}
