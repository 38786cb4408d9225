#include "graph/judge.h"

void judge_free(struct judge *judge)
{
    FOR_EACH (binding, &judge->bindings)
        array_free(&binding->keys);
    array_free(&judge->bindings);
    array_free(&judge->paths);
}

void judge_add_row(struct judge *judge, uint32_t path, size_t row)
{
    array_pad(&judge->paths, (size_t)path + 1);
    judge->paths.items[path] =
        (struct judged_path){(uint32_t)row + 1, (uint32_t)judge->bindings.count};
}

void judge_add_rules(struct judge *judge, uint32_t path, const struct columns *columns)
{
    const struct schema *schema = judge->collector->schema;
    struct rule_run run = schema_find_rules(&schema->by_path, path);
    for (size_t i = 0; i < run.count; i++) {
        const struct rule *rule = schema_rule(schema, run, i);
        struct binding binding = {rule, .follows_dbrefs = rule->follows_dbrefs};
        for (size_t k = 0; k < rule->keys.count; k++) {
            uint32_t key = schema->rule_keys.items[schema->first_keys.items[run.items[i].rule] + k];
            array_push(&binding.keys, key);
            if (columns && columns_at(columns, key))
                key_look_add(&binding.look, columns_at(columns, key), true);
        }
        /* Where there is no key at all, none shows what keys look like. */
        if (binding.look.kinds == 0 && binding.look.token_lengths == 0)
            binding.look = EVERY_KEY_LOOK;
        array_push(&judge->bindings, binding);
    }
}

static bool is_target(const struct binding *binding, const struct tag *value,
                      const struct key_cursor *key)
{
    if (key->tag->role == TAG_ADMITTED_KEY ||
        (binding->follows_dbrefs && value->dbref != DBREF_NONE && key->collection != value->dbref))
        return false;
    FOR_EACH (path, &binding->keys) {
        if (*path == key->tag->path)
            return true;
    }
    return false;
}

bool judge_is_text_on_purpose(const struct binding *binding, const struct tag *value)
{
    const struct rule *rule = binding->rule;
    return value->flags & (TAG_IS_NAME | TAG_IS_IN_TEXT) ||
           (rule && rule->is_as_text && value->spelling == SPELLED_AS_TEXT);
}

static enum ref_verdict judge_unmatched(const struct binding *binding, const struct tag *value)
{
    if (value->flags & TAG_IS_ZERO)
        return binding->rule && binding->rule->is_required ? REF_MISSING : REF_NO_VALUE;
    if (value->flags & TAG_IS_SENTINEL && !binding->rule)
        return REF_OTHER;
    if (key_look_fits(binding->look, value))
        return REF_DANGLING;
    if (value->flags & TAG_IS_NAME)
        return REF_OTHER;
    return binding->rule || key_look_is_damaged(binding->look, value) ? REF_MALFORMED : REF_OTHER;
}

enum ref_verdict judge_value(const struct judge *judge, uint32_t tag, uint32_t set, uint8_t side)
{
    const struct tag *value = collector_tag(judge->collector, tag);
    const struct binding *binding = judge_binding_of(judge, tag);
    if (!binding)
        return REF_OTHER;
    if (value->kind == KIND_NONE)
        return REF_MISSING;
    bool is_found = false;
    for (struct key_cursor key = keys_of(judge->collector, set); key_cursor_next(&key);) {
        if (!(key.tag->flags & side) || !is_target(binding, value, &key))
            continue;
        if (key.tag->spelling == value->spelling || judge_is_text_on_purpose(binding, value))
            return REF_MATCHED;
        is_found = true;
    }
    return is_found ? REF_WRONG_TYPE : judge_unmatched(binding, value);
}

bool judge_needs_admission(const struct judge *judge, uint32_t tag)
{
    const struct binding *binding = judge_binding_of(judge, tag);
    return binding && binding->rule && rule_admits_some(binding->rule);
}

enum ref_verdict judge_admission(const struct judge *judge, enum ref_verdict verdict,
                                 uint32_t admission_set, uint8_t side)
{
    for (struct key_cursor key = keys_of(judge->collector, admission_set); key_cursor_next(&key);) {
        if (key.tag->flags & side)
            return verdict;
    }
    return verdict == REF_MATCHED ? REF_EXCLUDED : verdict;
}

bool judge_keeps(const struct judge *judge, uint32_t tag)
{
    const struct binding *binding = judge_binding_of(judge, tag);
    return binding && binding->rule && binding->rule->on_delete == ON_DELETE_KEEP;
}
