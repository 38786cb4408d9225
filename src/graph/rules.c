/* COLLECTION.PATH=TARGET[,TARGET][:KEY] and then clauses. A KEY is that of each target before it
 * that has none yet. */
#include "graph/rules.h"

#include "base/utf8.h"
#include "document/codes.h"
#include "document/text/parser.h"
#include "graph/rule_clauses.h"
#include "graph/rule_names.h"

#define DEFAULT_KEY "_id"

struct rule_reader {
    const struct catalog *catalog;
    struct rule *rule;
    const char *line;
    struct span text;   /* what is left of the line; after a failure, it starts at the fault */
    size_array keyless; /* the latest targets, which wait for a key */
    bool says_none;
};

/* A server's own collections, and what a change has set aside, neither refer nor are
 * referred to. */
bool refs_takes_part(const struct collection *collection)
{
    struct span name = span_of(collection->name.name);
    return collection_has_documents(collection) && !span_starts_with(name, "system.") &&
           !span_ends_with(name, SET_ASIDE_SUFFIX);
}

/* ---- Reading */

static void skip_blanks(struct rule_reader *reader)
{
    reader->text = span_after(reader->text, span_run(reader->text, ascii_is_space));
}

static bool check_is_read(const struct catalog *catalog, size_t number, struct failure *failure)
{
    const struct collection *collection = catalog_at(catalog, number)->collection;
    if (refs_takes_part(collection) || catalog_at(catalog, number)->is_excluded)
        return true;
    return failure_request(
        failure, "'%s' is not read: %s", utf8_excerpt(span_of(collection->name.name)).text,
        collection_is_unread(collection) ? collection->reason
                                         : "references are not sought in such a collection");
}

static bool check_target(const struct catalog *catalog, size_t number, struct failure *failure)
{
    const struct catalog_entry *entry = catalog_at(catalog, number);
    if (!collection_is_read_by_meta(entry->collection) || entry->is_excluded)
        return check_is_read(catalog, number, failure);
    return failure_request(failure,
                           "the _ids of '%s' are not read: a time series is dumped as buckets",
                           utf8_excerpt(span_of(entry->collection->name.name)).text);
}

static void add_once(size_array *targets, size_t target)
{
    FOR_EACH (known, targets) {
        if (*known == target)
            return;
    }
    array_push(targets, target);
}

static bool take_owner(struct rule_reader *reader, struct failure *failure)
{
    struct span text = reader->text;
    const char *equals = memchr(text.data, '=', text.length);
    if (!equals)
        return failure_request(failure, RULE_SYNTAX);
    if (!rule_take_owner(reader->catalog, &text, &reader->rule->collection, failure)) {
        if (failure->code == CODE_NAMESPACE_NOT_FOUND && reader->rule->must_fit)
            rule_suggest_collection(reader->catalog, span_between(reader->text.data, equals),
                                    failure);
        return false;
    }
    reader->text = text;
    struct buffer path = {0};
    bool has_path = rule_take_path(&path, &reader->text, failure);
    reader->rule->path = path.data;
    return has_path;
}

static bool add_target(struct rule_reader *reader, size_t target, struct failure *failure)
{
    struct rule *rule = reader->rule;
    reader->says_none = target == NO_NAME;
    if (reader->says_none)
        return true;
    if (!check_target(reader->catalog, target, failure))
        return false;
    rule->is_unjudged |= catalog_at(reader->catalog, target)->is_excluded;
    add_once(&rule->targets, target);
    array_push(&reader->keyless, target);
    return true;
}

static bool take_target(struct rule_reader *reader, struct failure *failure)
{
    struct rule *rule = reader->rule;
    size_t home = catalog_at(reader->catalog, rule->collection)->database;
    struct span rest = reader->text;
    size_t target;
    bool is_found =
        rule_take_target(reader->catalog, home, &rest, rule_is_clause, &target, failure);
    struct span name = span_between(reader->text.data, rest.data);
    if (is_found ? !add_target(reader, target, failure) : failure->code != CODE_NAMESPACE_NOT_FOUND)
        return false;
    if (!is_found && rule->must_fit) {
        rule_suggest_collection(reader->catalog, name, failure);
        return false;
    }
    if (!is_found)
        array_push(&rule->absent, xmemdup(name.data, name.length));

    struct span next = span_trim(rest);
    if (reader->says_none &&
        (rule_has_target(rule) || span_starts_with(next, ",") || span_starts_with(next, ":")))
        return failure_request(failure, "none stands alone; a collection so called is \"none\"");
    reader->text = rest;
    return true;
}

static bool has_key(const struct rule *rule, size_t collection, const char *path)
{
    FOR_EACH (key, &rule->keys) {
        if (key->collection == collection && strcmp(key->path, path) == 0)
            return true;
    }
    return false;
}

static void give_key(struct rule_reader *reader, const char *path)
{
    FOR_EACH (target, &reader->keyless) {
        if (!has_key(reader->rule, *target, path))
            array_push(&reader->rule->keys, (struct target_key){*target, xstrdup(path)});
    }
    reader->keyless.count = 0;
}

static bool take_key(struct rule_reader *reader, struct failure *failure)
{
    reader->rule->key_column = rule_column(reader->line, reader->text);
    struct buffer path = {0};
    bool is_read = rule_take_key(&path, &reader->text, failure);
    if (is_read)
        give_key(reader, path.data);
    buffer_free(&path);
    return is_read;
}

static bool take_targets(struct rule_reader *reader, struct failure *failure)
{
    do {
        skip_blanks(reader);
        if (!take_target(reader, failure))
            return false;
        skip_blanks(reader);
        if (span_drop_prefix(&reader->text, ":") && !take_key(reader, failure))
            return false;
        skip_blanks(reader);
    } while (span_drop_prefix(&reader->text, ","));
    give_key(reader, DEFAULT_KEY);
    return true;
}

static bool take_rule(struct rule_reader *reader, struct failure *failure)
{
    struct rule *rule = reader->rule;
    struct span whole = reader->text;
    if (!take_owner(reader, failure) || !take_targets(reader, failure) ||
        !rule_take_clauses(rule, reader->says_none, reader->line, &reader->text, failure))
        return false;
    reader->text = whole;
    if (rule->is_unjudged) {
        rule->targets.count = 0;
        key_array_free(&rule->keys);
        string_array_free(&rule->absent);
    }
    return reader->says_none || check_is_read(reader->catalog, rule->collection, failure);
}

static bool read_rule(struct rule *rule, const struct catalog *catalog, struct span text,
                      struct failure *failure)
{
    struct buffer padded = {0};
    buffer_add_span(&padded, span_between(text.data, span_end(span_trim(text))));
    size_t length = padded.length;
    buffer_add_zeros(&padded, PARSER_LOOKAHEAD);
    struct rule_reader reader = {catalog, rule, padded.data, .text = {padded.data, length}};
    skip_blanks(&reader);
    bool is_read = take_rule(&reader, failure);
    if (!is_read)
        failure->column = rule_column(reader.line, reader.text);
    array_free(&reader.keyless);
    buffer_free(&padded);
    return is_read;
}

void key_array_free(key_array *keys)
{
    FOR_EACH (key, keys)
        free(key->path);
    array_free(keys);
}

static void free_rule(struct rule *rule)
{
    key_array_free(&rule->keys);
    free(rule->path);
    array_free(&rule->targets);
    string_array_free(&rule->absent);
    buffer_free(&rule->when);
    buffer_free(&rule->where);
    buffer_free(&rule->allowed);
    free(rule->same);
    free(rule->prefix);
}

/* Takes the rule over, unless it fails. */
static bool keep_rule(struct rules *rules, struct rule *rule, struct failure *failure)
{
    struct buffer identity = {0};
    buffer_format(&identity, "%s%c%s%c", rule->path, 0, rule->prefix ? rule->prefix : "", 0);
    buffer_add_span(&identity, buffer_span(&rule->when));
    size_t path = names_add(&rules->paths, rule->collection, span_of(rule->path));
    array_pad(&rules->counts, path + 1);
    size_t index = names_find(&rules->identities, rule->collection, buffer_span(&identity));
    if (index == NO_NAME && rules->counts.items[path] < MAX_RULES_OF_PATH) {
        rules->counts.items[path]++;
        index = names_add(&rules->identities, rule->collection, buffer_span(&identity));
    }
    buffer_free(&identity);
    if (index == NO_NAME)
        return failure_limit(failure, "the path has more rules than the limit of 1,023");
    array_pad(&rules->list, index + 1);
    free_rule(&rules->list.items[index]);
    rules->list.items[index] = *rule;
    return true;
}

static bool declare(struct rules *rules, const struct catalog *catalog, struct span text,
                    struct rule rule, struct failure *failure)
{
    if (read_rule(&rule, catalog, text, failure) && keep_rule(rules, &rule, failure))
        return true;
    free_rule(&rule);
    return false;
}

bool rules_require(struct rules *rules, const struct catalog *catalog, struct span text,
                   struct failure *failure)
{
    return declare(rules, catalog, text, (struct rule){.must_fit = true}, failure);
}

bool rules_add_line(struct rules *rules, const struct catalog *catalog, struct span text,
                    struct place place, struct failure *failure)
{
    if (declare(rules, catalog, text, (struct rule){.place = place}, failure))
        return true;
    if (failure->code != CODE_NAMESPACE_NOT_FOUND)
        return false;
    text = span_trim(text);
    array_push(&rules->idle, xmemdup(text.data, text.length));
    return true;
}

bool rules_add(struct rules *rules, const struct catalog *catalog, struct span text,
               struct failure *failure)
{
    return rules_add_line(rules, catalog, text, (struct place){0}, failure);
}

void rules_free(struct rules *rules)
{
    FOR_EACH (rule, &rules->list)
        free_rule(rule);
    array_free(&rules->list);
    names_free(&rules->identities);
    names_free(&rules->paths);
    array_free(&rules->counts);
    string_array_free(&rules->idle);
}

/* ---- Writing */

/* Whether the key must be written after this target, and not only after a later one. */
static bool needs_key(const struct rule *rule, size_t index)
{
    const char *path = rule->keys.items[index].path;
    if (index + 1 == rule->keys.count)
        return strcmp(path, DEFAULT_KEY) != 0;
    return strcmp(path, rule->keys.items[index + 1].path) != 0;
}

void rule_append(struct buffer *out, const struct catalog *catalog, const struct rule *rule)
{
    rule_append_owner(out, catalog, rule->collection, rule->path);
    buffer_add_string(out, rule_has_target(rule) ? "=" : "=" RULE_NO_TARGET);
    struct buffer suffix = {0};
    for (size_t i = 0; i < rule->keys.count; i++) {
        suffix.length = 0;
        if (needs_key(rule, i)) {
            buffer_add_byte(&suffix, ':');
            rule_append_key(&suffix, rule->keys.items[i].path);
        }
        if (i + 1 < rule->keys.count || rule->absent.count > 0)
            buffer_add_byte(&suffix, ',');
        else
            rule_append_clauses(&suffix, rule);
        rule_append_target(out, catalog, catalog_at(catalog, rule->collection)->database,
                           rule->keys.items[i].collection, buffer_span(&suffix));
    }
    buffer_free(&suffix);
    for (size_t i = 0; i < rule->absent.count; i++)
        buffer_format(out, "%s%s", i > 0 ? "," : "", rule->absent.items[i]);
    if (rule->keys.count == 0 || rule->absent.count > 0)
        rule_append_clauses(out, rule);
}
