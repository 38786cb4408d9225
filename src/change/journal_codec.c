#include "change/journal_codec.h"

#include "exec/record_codec.h"

/* In place of a group's count of changes: two longer counts follow, of changes and of guards. */
#define LONG_GROUP 0

/* The numbers of the forms in a journal, which must not follow changes to the enum. */
static const enum id_shape shapes[] = {
    SHAPE_OBJECTID,          SHAPE_HEX,    SHAPE_UUID, SHAPE_UUID_ZEROS_AFTER,
    SHAPE_UUID_ZEROS_BEFORE, SHAPE_BASE64,
};

static bool take_number(struct span *rest, size_t size, uint64_t *number)
{
    if (rest->length < size)
        return false;
    *number = record_take_number(rest, size);
    return true;
}

void journal_append_bytes(struct buffer *out, struct span bytes)
{
    record_add_number(out, bytes.length, sizeof(uint32_t));
    buffer_add_span(out, bytes);
}

bool journal_take_bytes(struct span *rest, struct span *bytes)
{
    uint64_t length;
    if (!take_number(rest, sizeof(uint32_t), &length) || length > rest->length)
        return false;
    *bytes = record_take_bytes(rest, (size_t)length);
    return true;
}

void journal_append_name(struct buffer *out, struct collection_name name)
{
    buffer_add(out, name.database, strlen(name.database) + 1);
    buffer_add(out, name.name, strlen(name.name) + 1);
}

static bool take_text(struct span *rest, const char **text)
{
    if (!span_has(*rest, '\0'))
        return false;
    *text = record_take_bytes(rest, strlen(rest->data) + 1).data;
    return true;
}

bool journal_take_name(struct span *rest, struct collection_name *name)
{
    return take_text(rest, &name->database) && take_text(rest, &name->name);
}

/* ---- Atomic groups */

void journal_append_group(struct buffer *out, const struct atomic_group *group)
{
    if (group->change_count <= UINT8_MAX && group->guard_count == 0) {
        record_add_number(out, group->change_count, 1);
    } else {
        buffer_add_byte(out, LONG_GROUP);
        record_add_number(out, group->change_count, sizeof(uint32_t));
        record_add_number(out, group->guard_count, sizeof(uint32_t));
    }
    for (size_t i = 0; i < group->change_count; i++) {
        journal_append_name(out, group->changes[i].name);
        journal_append_bytes(out, group->changes[i].before);
        journal_append_bytes(out, group->changes[i].after);
    }
    for (size_t i = 0; i < group->guard_count; i++) {
        journal_append_name(out, group->guards[i].name);
        journal_append_bytes(out, group->guards[i].document);
        buffer_add_byte(out, (int)group->guards[i].kind);
        if (group->guards[i].kind == GUARD_IS_UNCHANGED)
            record_add_number(out, group->guards[i].hash, sizeof(uint64_t));
    }
}

static bool take_change(struct span *rest, struct journal_groups *groups)
{
    struct document_change change;
    if (!journal_take_name(rest, &change.name) || !journal_take_bytes(rest, &change.before) ||
        !journal_take_bytes(rest, &change.after))
        return false;
    array_push(&groups->changes, change);
    return change.before.length + change.after.length > 0;
}

static bool take_guard(struct span *rest, struct journal_groups *groups)
{
    struct atomic_guard guard = {0};
    uint64_t kind;
    if (!journal_take_name(rest, &guard.name) || !journal_take_bytes(rest, &guard.document) ||
        !take_number(rest, 1, &kind) || kind > GUARD_KEY_IS_ABSENT ||
        (kind == GUARD_IS_UNCHANGED && !take_number(rest, sizeof guard.hash, &guard.hash)))
        return false;
    guard.kind = (enum guard_kind)kind;
    array_push(&groups->guards, guard);
    return guard.document.length > 0;
}

static bool take_group(struct span *rest, struct journal_groups *groups)
{
    uint64_t changes;
    uint64_t guards = 0;
    bool is_sound = take_number(rest, 1, &changes);
    if (is_sound && changes == LONG_GROUP)
        is_sound = take_number(rest, sizeof(uint32_t), &changes) && changes > 0 &&
                   take_number(rest, sizeof(uint32_t), &guards);
    for (uint64_t i = 0; is_sound && i < changes + guards; i++)
        is_sound = i < changes ? take_change(rest, groups) : take_guard(rest, groups);
    if (is_sound)
        array_push(&groups->groups, (struct atomic_group){.change_count = (size_t)changes,
                                                          .guard_count = (size_t)guards});
    return is_sound;
}

bool journal_read_groups(struct journal_groups *groups, struct span bytes)
{
    groups->groups.count = groups->changes.count = groups->guards.count = 0;
    while (bytes.length > 0) {
        if (!take_group(&bytes, groups))
            return false;
    }
    size_t change = 0;
    size_t guard = 0;
    FOR_EACH (group, &groups->groups) {
        group->changes = &groups->changes.items[change];
        group->guards = group->guard_count > 0 ? &groups->guards.items[guard] : NULL;
        change += group->change_count;
        guard += group->guard_count;
    }
    return true;
}

void journal_groups_free(struct journal_groups *groups)
{
    array_free(&groups->groups);
    array_free(&groups->changes);
    array_free(&groups->guards);
}

uint64_t journal_count_documents(const struct atomic_group *group)
{
    uint64_t count = 0;
    for (size_t i = 0; i < group->change_count; i++)
        count += journal_counts_change(&group->changes[i]);
    return count;
}

/* ---- The plan */

void journal_append_option(struct buffer *out, const struct catalog *catalog, const char *lead,
                           size_t collection, struct span path)
{
    struct collection_name name = journal_name_of(catalog, collection);
    buffer_format(out, "%s%s%s%s%s", lead, name.database, *name.database ? "." : "", name.name,
                  path.length > 0 ? "." : "");
    buffer_add_span(out, path);
}

void journal_append_plan(struct buffer *out, const struct journal_plan *plan)
{
    size_t shape = 0;
    while (shape + 1 < COUNT_OF(shapes) && shapes[shape] != plan->shape)
        shape++;
    journal_append_bytes(out, plan->source);
    journal_append_bytes(out, plan->options);
    record_add_number(out, shape, 1);
    record_add_number(out, plan->matched_before, sizeof(uint64_t));
    record_add_number(out, plan->matched_after, sizeof(uint64_t));
    journal_append_bytes(out, plan->rules);
    journal_append_bytes(out, plan->new_collections);
    record_add_number(out, plan->unfixable, sizeof(uint64_t));
    journal_append_bytes(out, plan->command);
    journal_append_bytes(out, plan->memo);
}

bool journal_read_plan(struct journal_plan *plan, struct span bytes)
{
    /* Version 1 ends before these members, and only one command wrote it. */
    *plan = (struct journal_plan){.command = SPAN("mend"), .unfixable = UINT64_MAX};
    uint64_t shape;
    if (!journal_take_bytes(&bytes, &plan->source) || !journal_take_bytes(&bytes, &plan->options) ||
        !take_number(&bytes, 1, &shape) || shape >= COUNT_OF(shapes) ||
        !take_number(&bytes, sizeof(uint64_t), &plan->matched_before) ||
        !take_number(&bytes, sizeof(uint64_t), &plan->matched_after) ||
        !journal_take_bytes(&bytes, &plan->rules) ||
        !journal_take_bytes(&bytes, &plan->new_collections))
        return false;
    plan->shape = shapes[shape];
    if (bytes.length > 0 &&
        (!take_number(&bytes, sizeof(uint64_t), &plan->unfixable) ||
         !journal_take_bytes(&bytes, &plan->command) || !journal_take_bytes(&bytes, &plan->memo)))
        return false;
    return bytes.length == 0 && (plan->rules.length == 0 || span_end(plan->rules)[-1] == '\0');
}
