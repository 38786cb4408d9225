#include "graph/rule_names.h"

#include "base/nearest.h"
#include "base/utf8.h"
#include "document/codes.h"
#include "document/path.h"

/* A longer target is only tried whole. A file's name has at most 255 bytes, and so has a server's
 * DATABASE.NAME. */
#define MAX_NAME_LENGTH 512

/* ---- Reading */

/* How many bytes come before the first of `stops` that has no backslash. */
static size_t length_before(struct span text, const char *stops)
{
    size_t at = 0;
    while (at < text.length && !span_has(span_of(stops), text.data[at]))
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
    size_t length = length_before(inside, "\"");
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

bool rule_take_owner(const struct catalog *catalog, struct span *text, size_t *collection,
                     struct failure *failure)
{
    if (span_starts_with(*text, "\"")) {
        if (!take_quoted_name(catalog, NO_NAME, text, collection, failure))
            return false;
        return span_drop_prefix(text, ".") || failure_request(failure, RULE_SYNTAX);
    }
    /* The last part belongs to the path, even if a collection's name would go on with it. */
    struct span names = {text->data, length_before(*text, "=")};
    while (names.length > 0 && names.data[names.length - 1] != '.')
        names.length--;
    if (!span_drop_suffix(&names, "."))
        return failure_request(failure, RULE_SYNTAX);
    struct span rest = names;
    if (!catalog_take_name(catalog, &rest, collection, failure))
        return false;
    bool is_whole = collection_is_called(catalog_at(catalog, *collection)->collection->name, names);
    *text = span_between(rest.data + is_whole, span_end(*text));
    return true;
}

static bool read_path(struct buffer *out, struct span text, struct failure *failure)
{
    struct buffer name = {0};
    bool is_fine;
    do {
        struct span part = {text.data, length_before(text, ".")};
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

bool rule_take_path(struct buffer *out, struct span *text, struct failure *failure)
{
    size_t length = length_before(*text, "=");
    if (length == text->length)
        return failure_request(failure, RULE_SYNTAX);
    struct span path = trim((struct span){text->data, length});
    if (!read_path(out, path, failure))
        return false;
    *text = span_after(*text, length + 1);
    return true;
}

bool rule_take_key(struct buffer *out, struct span *text, struct failure *failure)
{
    struct span key = {text->data, length_before(*text, " \t,")};
    if (key.length == 0)
        return failure_request(failure, "a key follows the colon, as in products:sku");
    if (!read_path(out, key, failure))
        return false;
    *text = span_after(*text, key.length);
    return true;
}

bool rule_take_field(struct buffer *out, struct span *text, struct failure *failure)
{
    struct span rest = *text;
    struct span word = {text->data, length_before(*text, " \t")};
    bool is_quoted = span_starts_with(*text, "\"");
    if (is_quoted ? !take_quoted(out, &rest, failure) : !unescape(out, word, failure))
        return false;
    if (out->length == 0)
        return failure_request(failure, "the field has no name");
    buffer_add_byte(out, '\0');
    *text = is_quoted ? rest : span_after(rest, word.length);
    return true;
}

/* A bare target goes at most to a comma, or to a comment. */
static struct span widest_target(struct span text)
{
    size_t length = 0;
    for (; length < text.length && text.data[length] != ','; length++) {
        if (text.data[length] == '#' && (length == 0 || ascii_is_space(text.data[length - 1])))
            break;
    }
    return span_trim((struct span){text.data, length});
}

static bool may_end_name(struct span text, size_t length)
{
    return length == text.length ||
           (length <= MAX_NAME_LENGTH &&
            (text.data[length] == ':' || ascii_is_space(text.data[length])));
}

static struct span absent_name(struct span widest, bool (*starts_clause)(struct span word))
{
    for (size_t length = 1; length < widest.length; length++) {
        struct span rest = span_after(widest, length);
        if (may_end_name(widest, length) &&
            (*rest.data == ':' || starts_clause(span_after(rest, 1))))
            return span_trim((struct span){widest.data, length});
    }
    return widest;
}

/* Text that was copied from a page may have these in place of spaces. */
static bool has_odd_space(struct span text)
{
    while (text.length > 0) {
        uint32_t code = 0;
        size_t length = utf8_decode(&code, text);
        if (code == 0xa0 || (code >= 0x2000 && code <= 0x200b) || code == 0x202f || code == 0x3000)
            return true;
        text = span_after(text, length > 0 ? length : 1);
    }
    return false;
}

/* Gives STEP_END if no start of the text is a collection. */
static enum step take_known_target(const struct catalog *catalog, size_t home, struct span *text,
                                   size_t *collection, struct failure *failure)
{
    if (span_starts_with(*text, "\""))
        return take_quoted_name(catalog, home, text, collection, failure) ? STEP_OK : STEP_FAILED;
    struct span widest = widest_target(*text);
    for (struct span name = widest; name.length > 0; name.length--) {
        if (!may_end_name(widest, name.length))
            continue;
        *collection = NO_NAME;
        if (span_is(name, RULE_NO_TARGET) || find_whole(catalog, home, name, collection, failure)) {
            *text = span_between(span_end(name), span_end(*text));
            return STEP_OK;
        }
        if (failure->code != CODE_NAMESPACE_NOT_FOUND)
            return STEP_FAILED;
    }
    return STEP_END;
}

bool rule_take_target(const struct catalog *catalog, size_t home, struct span *text,
                      bool (*starts_clause)(struct span word), size_t *collection,
                      struct failure *failure)
{
    enum step step = take_known_target(catalog, home, text, collection, failure);
    if (step != STEP_END)
        return step == STEP_OK;
    struct span name = absent_name(widest_target(*text), starts_clause);
    if (name.length == 0 || *name.data == ':')
        return failure_request(failure, RULE_SYNTAX);
    if (has_odd_space(name))
        return failure_request(failure,
                               "this holds a no-break or other odd space; use a plain one");
    *text = span_between(span_end(name), span_end(*text));
    return fail_to_find(name, catalog, failure);
}

void rule_suggest_collection(const struct catalog *catalog, struct span text,
                             struct failure *failure)
{
    struct nearest nearest = {0};
    struct buffer full = {0};
    span_drop_prefix(&text, "\"");
    for (size_t length = 1; length <= text.length && length <= NEAREST_MAX_LENGTH; length++) {
        if (length < text.length && !span_has(SPAN(".\""), text.data[length]))
            continue;
        for (size_t i = 0; i < catalog_count(catalog); i++) {
            struct collection_name name = catalog_at(catalog, i)->collection->name;
            full.length = 0;
            buffer_format(&full, "%s.%s", name.database, name.name);
            nearest_consider(&nearest, (struct span){text.data, length}, span_of(name.name));
            if (*name.database)
                nearest_consider(&nearest, (struct span){text.data, length}, buffer_span(&full));
        }
    }
    buffer_free(&full);
    nearest_suggest(&nearest, failure);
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
    if (form == BARE_FULL_NAME || form == QUOTED_FULL_NAME) {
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
    return rule_take_owner(catalog, &text, &found, &failure) && found == collection &&
           text.length == out->length - path;
}

void rule_append_owner(struct buffer *out, const struct catalog *catalog, size_t collection,
                       const char *path)
{
    size_t start = out->length;
    for (enum name_form form = BARE_NAME; form <= QUOTED_FULL_NAME; form++) {
        out->length = start;
        append_name(out, catalog, collection, form);
        buffer_add_byte(out, '.');
        size_t path_start = out->length;
        append_escaped(out, span_of(path), "=\"");
        if (is_read_as_owner(out, start, path_start, catalog, collection))
            return;
    }
}

void rule_append_target(struct buffer *out, const struct catalog *catalog, size_t home,
                        size_t target, struct span suffix)
{
    size_t start = out->length;
    bool is_at_home = catalog_at(catalog, target)->database == home;
    for (enum name_form form = is_at_home ? BARE_NAME : BARE_FULL_NAME; form <= QUOTED_FULL_NAME;
         form++) {
        out->length = start;
        append_name(out, catalog, target, form);
        buffer_add_span(out, suffix);
        struct span text = buffer_since(out, start);
        struct failure ignored;
        size_t found;
        if (take_known_target(catalog, home, &text, &found, &ignored) == STEP_OK &&
            found == target && text.length == suffix.length)
            return;
    }
}

void rule_append_key(struct buffer *out, const char *path)
{
    append_escaped(out, span_of(path), ", ");
}

void rule_append_field(struct buffer *out, const char *field)
{
    append_escaped(out, span_of(field), "\"\\# ");
}
