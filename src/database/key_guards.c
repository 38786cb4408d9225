#include "database/key_guards.h"

#include "document/builder.h"
#include "document/filter.h"

/* A guard, and the one field of its document. */
struct sought_key {
    struct atomic_guard *guard;
    struct span path;
    struct value value;
};

static int compare_places(const void *left, const void *right)
{
    const struct sought_key *a = left;
    const struct sought_key *b = right;
    int order = strcmp(a->guard->name.database, b->guard->name.database);
    order = order ? order : strcmp(a->guard->name.name, b->guard->name.name);
    return order ? order : span_compare(a->path, b->path);
}

static void build_filter(struct buffer *out, const struct sought_key *keys, size_t count)
{
    out->length = 0;
    struct in_filter filter = build_begin_in_filter(out, keys->path);
    for (size_t i = 0; i < count; i++)
        build_element(out, i, keys[i].value);
    build_end_in_filter(out, filter);
}

static bool judge(const struct sought_key *key, struct span documents, struct buffer *scratch,
                  struct failure *failure)
{
    key->guard->is_found = false;
    if (documents.length == 0)
        return true;
    struct filter filter = {0};
    build_filter(scratch, key, 1);
    bool is_added = filter_add(&filter, buffer_span(scratch), failure);
    while (is_added && documents.length > 0 && !key->guard->is_found)
        key->guard->is_found = filter_matches(&filter, document_take(&documents));
    filter_free(&filter);
    return is_added;
}

bool key_guards_seek(const struct atomic_group *groups, size_t count, document_finder *find,
                     void *context, struct failure *failure)
{
    ARRAY(struct sought_key) keys = {0};
    for (const struct atomic_group *group = groups; group < groups + count; group++) {
        for (size_t i = 0; i < group->guard_count; i++) {
            struct cursor field;
            cursor_start(&field, group->guards[i].document);
            if (group->guards[i].kind == GUARD_KEY_IS_ABSENT && cursor_next(&field))
                array_push(&keys, (struct sought_key){&group->guards[i], field.name, field.value});
        }
    }
    array_sort(&keys, compare_places);
    struct buffer filter = {0};
    struct buffer found = {0};
    bool is_fine = true;
    for (size_t start = 0, end = 0; is_fine && start < keys.count; start = end) {
        while (end < keys.count && compare_places(&keys.items[start], &keys.items[end]) == 0)
            end++;
        build_filter(&filter, &keys.items[start], end - start);
        found.length = 0;
        is_fine =
            find(context, keys.items[start].guard->name, buffer_span(&filter), &found, failure);
        for (size_t i = start; is_fine && i < end; i++)
            is_fine = judge(&keys.items[i], buffer_span(&found), &filter, failure);
    }
    buffer_free(&filter);
    buffer_free(&found);
    array_free(&keys);
    return is_fine;
}
