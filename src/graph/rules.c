/* COLLECTION.PATH=TARGET[,TARGET], read and written.
 *
 * A collection is mostly written bare, as NAME or DATABASE.NAME. In quotes, as "NAME" or
 * "DATABASE"."NAME", it may hold anything, and ends at its quote. Within quotes and in a path,
 * \xNN is a byte, and a backslash makes any other character ordinary. */
#include "graph/rules.h"

#include "base/utf8.h"
#include "document/codes.h"
#include "document/path.h"

#define NO_TARGET "none"
#define SYNTAX "COLLECTION.PATH=TARGET[,TARGET] or COLLECTION.PATH=none"

/* A server's own collections, and what a change has set aside, neither refer nor are referred to.
 */
bool refs_takes_part(const struct collection *collection)
{
    struct span name = span_of(collection->name.name);
    return collection_has_documents(collection) && !span_starts_with(name, "system.") &&
           !span_ends_with(name, ".set_aside");
}

/* ---- Reading */

/* How many bytes come before the first `stop` that has no backslash. */
static size_t length_before(struct span text, char stop)
{
    size_t at = 0;
    while (at < text.length && text.data[at] != stop)
        at += text.data[at] == '\\' ? 2 : 1;
    return at < text.length ? at : text.length;
}

/* Like span_trim, but it keeps a last blank that has a backslash. */
static struct span trim(struct span text)
{
    struct span trimmed = span_trim(text);
    size_t at = 0;
    while (at < trimmed.length)
        at += trimmed.data[at] == '\\' ? 2 : 1;
    if (span_end(trimmed) < span_end(text))
        trimmed.length = at;
    return trimmed;
}

static bool unescape(struct buffer *out, struct span text, struct failure *failure)
{
    while (text.length > 0) {
        bool is_escaped = span_drop_prefix(&text, "\\");
        if (text.length == 0)
            return failure_request(failure, "a backslash has nothing after it");
        bool is_byte = is_escaped && *text.data == 'x' && text.length >= 3 &&
                       ascii_is_hex(text.data[1]) && ascii_is_hex(text.data[2]);
        unsigned byte = is_byte ? ascii_hex_value(text.data[1]) << 4 | ascii_hex_value(text.data[2])
                                : (uint8_t)*text.data;
        if (byte == 0)
            return failure_request(failure, "a name cannot hold a NUL byte");
        buffer_add_byte(out, (int)byte);
        text = span_after(text, is_byte ? 3 : 1);
    }
    return true;
}

/* The text starts with the opening quote. */
static bool take_quoted(struct buffer *out, struct span *text, struct failure *failure)
{
    struct span inside = span_after(*text, 1);
    size_t length = length_before(inside, '"');
    if (length == inside.length)
        return failure_request(failure, "a quote is not closed");
    *text = span_after(inside, length + 1);
    return unescape(out, (struct span){inside.data, length}, failure);
}

static bool fail_to_find(struct span name, const struct catalog *catalog, struct failure *failure)
{
    struct buffer list = {0};
    catalog_append_names(catalog, &list);
    failure_set(failure, FAILURE_REQUEST, "there is no collection '%s' among: %.*s",
                utf8_excerpt(name).text, (int)list.length, buffer_span(&list).data);
    failure->code = CODE_NAMESPACE_NOT_FOUND;
    buffer_free(&list);
    return false;
}

/* Finds a whole name, in the database `home` if that has it. `home` may be NO_NAME. */
static bool find_whole(const struct catalog *catalog, size_t home, struct span name,
                       size_t *collection, struct failure *failure)
{
    *collection = home == NO_NAME ? NO_NAME : catalog_find(catalog, home, name);
    if (*collection != NO_NAME)
        return true;
    struct span rest = name;
    if (!catalog_take_name(catalog, &rest, collection, failure))
        return false;
    return collection_is_called(catalog_at(catalog, *collection)->collection->name, name) ||
           fail_to_find(name, catalog, failure);
}

static bool take_quoted_name(const struct catalog *catalog, size_t home, struct span *text,
                             size_t *collection, struct failure *failure)
{
    const char *start = text->data;
    struct buffer first = {0};
    struct buffer second = {0};
    bool is_fine = take_quoted(&first, text, failure);
    if (is_fine && span_starts_with(*text, ".\"")) {
        *text = span_after(*text, 1);
        is_fine = take_quoted(&second, text, failure);
        size_t database = names_find(&catalog->databases, 0, buffer_span(&first));
        *collection = catalog_find(catalog, database, buffer_span(&second));
        if (is_fine && *collection == NO_NAME)
            is_fine = fail_to_find(span_between(start, text->data), catalog, failure);
    } else if (is_fine) {
        is_fine = find_whole(catalog, home, buffer_span(&first), collection, failure);
    }
    buffer_free(&first);
    buffer_free(&second);
    return is_fine;
}

static bool fail_to_read(struct failure *failure)
{
    return failure_request(failure, "expected " SYNTAX);
}

/* Takes COLLECTION and its dot. */
static bool take_owner(const struct catalog *catalog, struct span *text, size_t *collection,
                       struct failure *failure)
{
    if (span_starts_with(*text, "\"")) {
        if (!take_quoted_name(catalog, NO_NAME, text, collection, failure))
            return false;
        return span_drop_prefix(text, ".") || fail_to_read(failure);
    }
    /* The last part belongs to the path, even if a collection's name would go on with it. */
    struct span names = {text->data, length_before(*text, '=')};
    while (names.length > 0 && names.data[names.length - 1] != '.')
        names.length--;
    if (!span_drop_suffix(&names, "."))
        return fail_to_read(failure);
    struct span rest = names;
    if (!catalog_take_name(catalog, &rest, collection, failure))
        return false;
    bool is_whole = collection_is_called(catalog_at(catalog, *collection)->collection->name, names);
    *text = span_between(rest.data + is_whole, span_end(*text));
    return true;
}

/* Appends the path as a row would have it, so that two spellings of one path become equal. */
static bool read_path(struct buffer *out, struct span text, struct failure *failure)
{
    struct buffer name = {0};
    bool is_fine;
    do {
        struct span part = {text.data, length_before(text, '.')};
        name.length = 0;
        is_fine = unescape(&name, part, failure);
        if (span_is(part, PATH_ANY_ID) || span_is(part, PATH_KEY))
            buffer_add_span(out, part);
        else
            path_append_name(out, buffer_span(&name));
        text = span_after(text, part.length);
        buffer_add_byte(out, text.length > 0 ? '.' : '\0');
    } while (is_fine && span_drop_prefix(&text, "."));
    buffer_free(&name);
    return is_fine;
}

/* A bare target goes up to a comma, or to a comment. */
static struct span take_bare_target(struct span *text)
{
    size_t length = 0;
    for (; length < text->length && text->data[length] != ','; length++) {
        if (text->data[length] == '#' && (length == 0 || ascii_is_space(text->data[length - 1])))
            break;
    }
    struct span name = span_trim((struct span){text->data, length});
    *text = span_after(*text, length);
    return name;
}

static bool take_target(const struct catalog *catalog, size_t home, struct span *text,
                        size_t *collection, struct failure *failure)
{
    if (span_starts_with(*text, "\""))
        return take_quoted_name(catalog, home, text, collection, failure);
    struct span name = take_bare_target(text);
    if (name.length == 0)
        return fail_to_read(failure);
    if (span_is(name, NO_TARGET))
        return failure_request(failure, "none stands alone; a collection so called is \"none\"");
    return find_whole(catalog, home, name, collection, failure);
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

static bool read_targets(struct rule *rule, const struct catalog *catalog, struct span text,
                         struct failure *failure)
{
    struct span rest = text;
    if (span_is(take_bare_target(&rest), NO_TARGET) && !span_starts_with(rest, ","))
        return true;
    if (!check_is_read(catalog, rule->collection, failure))
        return false;
    size_t home = catalog_at(catalog, rule->collection)->database;
    do {
        size_t target;
        text = span_trim(text);
        const char *start = text.data;
        if (take_target(catalog, home, &text, &target, failure)) {
            if (!check_target(catalog, target, failure))
                return false;
            rule->is_unjudged |= catalog_at(catalog, target)->is_excluded;
            add_once(&rule->targets, target);
        } else if (failure->code == CODE_NAMESPACE_NOT_FOUND && !rule->must_fit) {
            struct span name = span_trim(span_between(start, text.data));
            array_push(&rule->absent, xmemdup(name.data, name.length));
        } else {
            return false;
        }
        text = span_trim(text);
    } while (span_drop_prefix(&text, ","));
    if (text.length > 0 && *text.data != '#')
        return fail_to_read(failure);
    if (rule->is_unjudged) {
        rule->targets.count = 0;
        string_array_free(&rule->absent);
    }
    FOR_EACH (target, &rule->targets)
        array_push(&rule->keys, (struct target_key){*target, xstrdup("_id")});
    return true;
}

static bool read_rule(struct rule *rule, const struct catalog *catalog, struct span text,
                      struct failure *failure)
{
    if (!span_has(text, '='))
        return fail_to_read(failure);
    if (!take_owner(catalog, &text, &rule->collection, failure))
        return false;
    size_t length = length_before(text, '=');
    if (length == text.length)
        return fail_to_read(failure);
    struct buffer path = {0};
    bool has_path = read_path(&path, trim((struct span){text.data, length}), failure);
    rule->path = path.data;
    return has_path && read_targets(rule, catalog, span_after(text, length + 1), failure);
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
}

static bool declare(struct rules *rules, const struct catalog *catalog, struct span text,
                    bool must_fit, struct failure *failure)
{
    struct rule rule = {.must_fit = must_fit};
    if (!read_rule(&rule, catalog, span_trim(text), failure)) {
        free_rule(&rule);
        return false;
    }
    size_t index = names_add(&rules->paths, rule.collection, span_of(rule.path));
    array_pad(&rules->list, index + 1);
    free_rule(&rules->list.items[index]);
    rules->list.items[index] = rule;
    return true;
}

bool rules_require(struct rules *rules, const struct catalog *catalog, struct span text,
                   struct failure *failure)
{
    return declare(rules, catalog, text, true, failure);
}

bool rules_add(struct rules *rules, const struct catalog *catalog, struct span text,
               struct failure *failure)
{
    if (declare(rules, catalog, text, false, failure))
        return true;
    if (failure->code != CODE_NAMESPACE_NOT_FOUND)
        return false;
    text = span_trim(text);
    array_push(&rules->idle, xmemdup(text.data, text.length));
    return true;
}

void rules_free(struct rules *rules)
{
    FOR_EACH (rule, &rules->list)
        free_rule(rule);
    array_free(&rules->list);
    names_free(&rules->paths);
    string_array_free(&rules->idle);
}

/* ---- Writing */

/* Each of `marks` gets a backslash. What cannot be seen, or would be trimmed, becomes \xNN. */
static void append_escaped(struct buffer *out, struct span text, const char *marks)
{
    for (size_t at = 0; at < text.length;) {
        uint32_t code_point;
        size_t length = utf8_decode(&code_point, span_after(text, at));
        bool is_at_end = at == 0 || at == text.length - 1;
        if (length == 0 || utf8_is_control(code_point) || (code_point == ' ' && is_at_end)) {
            buffer_format(out, "\\x%02x", (uint8_t)text.data[at++]);
            continue;
        }
        if (strchr(marks, text.data[at]))
            buffer_add_byte(out, '\\');
        buffer_add(out, text.data + at, length);
        at += length;
    }
}

static void append_part(struct buffer *out, const char *name, bool is_quoted)
{
    buffer_add_string(out, is_quoted ? "\"" : "");
    append_escaped(out, span_of(name), "\"\\");
    buffer_add_string(out, is_quoted ? "\"" : "");
}

/* The ways to write a collection, the plainest first. The last is never misread. */
enum name_form { BARE_NAME, QUOTED_NAME, BARE_FULL_NAME, QUOTED_FULL_NAME };

static void append_name(struct buffer *out, const struct catalog *catalog, size_t collection,
                        enum name_form form)
{
    const struct catalog_entry *entry = catalog_at(catalog, collection);
    bool is_quoted = form == QUOTED_NAME || form == QUOTED_FULL_NAME;
    if (form >= BARE_FULL_NAME) {
        append_part(out, names_at(&catalog->databases, entry->database)->text.data, is_quoted);
        buffer_add_byte(out, '.');
    }
    append_part(out, entry->collection->name.name, is_quoted);
}

/* Whether the line that starts at `start` would be read as the rule's, with its path at `path`. A
 * bare name must not pass for a comment or a byte order mark. */
static bool is_read_as_owner(struct buffer *out, size_t start, size_t path,
                             const struct catalog *catalog, size_t collection)
{
    struct span text = buffer_since(out, start);
    if (span_starts_with(text, "#") || span_starts_with(text, UTF8_BOM))
        return false;
    struct failure failure;
    size_t found;
    return take_owner(catalog, &text, &found, &failure) && found == collection &&
           text.length == out->length - path;
}

static void append_owner_and_path(struct buffer *out, const struct catalog *catalog,
                                  const struct rule *rule)
{
    size_t start = out->length;
    for (enum name_form form = BARE_NAME; form <= QUOTED_FULL_NAME; form++) {
        out->length = start;
        append_name(out, catalog, rule->collection, form);
        buffer_add_byte(out, '.');
        size_t path = out->length;
        append_escaped(out, span_of(rule->path), "=\"");
        if (is_read_as_owner(out, start, path, catalog, rule->collection))
            return;
    }
}

static bool is_read_as_target(struct buffer *out, size_t start, const struct catalog *catalog,
                              size_t home, size_t target)
{
    struct span text = buffer_since(out, start);
    struct failure failure;
    size_t found;
    return take_target(catalog, home, &text, &found, &failure) && found == target &&
           text.length == 0;
}

static void append_target(struct buffer *out, const struct catalog *catalog, size_t home,
                          size_t target)
{
    size_t start = out->length;
    bool is_at_home = catalog_at(catalog, target)->database == home;
    for (enum name_form form = is_at_home ? BARE_NAME : BARE_FULL_NAME; form <= QUOTED_FULL_NAME;
         form++) {
        out->length = start;
        append_name(out, catalog, target, form);
        if (is_read_as_target(out, start, catalog, home, target))
            return;
    }
}

void rule_append(struct buffer *out, const struct catalog *catalog, const struct rule *rule)
{
    append_owner_and_path(out, catalog, rule);
    const char *separator = "=";
    FOR_EACH (target, &rule->targets) {
        buffer_add_string(out, separator);
        append_target(out, catalog, catalog_at(catalog, rule->collection)->database, *target);
        separator = ",";
    }
    FOR_EACH (name, &rule->absent) {
        buffer_format(out, "%s%s", separator, *name);
        separator = ",";
    }
    buffer_add_string(out, rule_has_target(rule) ? "" : "=" NO_TARGET);
    if (rule->keys.count > 0 && strcmp(rule->keys.items[0].path, "_id") != 0)
        buffer_format(out, ":%s", rule->keys.items[0].path);
}
