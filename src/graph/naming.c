#include "graph/naming.h"

#include "base/hash.h"
#include "document/path.h"

#include <strings.h>

#define LONGEST_STEM 255 /* as a collection's name */

#define SHORTEST_PREFIX 3
#define LONGEST_PREFIX 6

struct stem {
    char text[LONGEST_STEM];
    size_t length;
};

/* Bytes of other scripts count as letters. */
static bool is_in_word(char byte)
{
    return ascii_is_letter(byte) || ascii_is_digit(byte) || (byte & 0x80);
}

static bool is_capital(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static void drop_plural_s(struct span *word)
{
    if (word->length > 1 && !span_ends_with(*word, "ss"))
        span_drop_suffix(word, "s");
}

/* The words in lower case with nothing between them, and cut so that singular and plural agree:
 * "categories" and "Category" both give "categori". */
static struct span stem_of(struct stem *stem, struct span words)
{
    static const char *const irregular[][2] = {
        {"people", "person"}, {"children", "child"}, {"men", "man"}};
    stem->length = 0;
    for (size_t i = 0; i < words.length && stem->length < LONGEST_STEM; i++) {
        if (is_in_word(words.data[i]))
            stem->text[stem->length++] =
                (char)(words.data[i] | (is_capital(words.data[i]) ? 0x20 : 0));
    }
    struct span word = {stem->text, stem->length};
    for (size_t i = 0; i < COUNT_OF(irregular); i++) {
        if (span_drop_suffix(&word, irregular[i][0])) {
            memcpy(stem->text + word.length, irregular[i][1], strlen(irregular[i][1]));
            word.length += strlen(irregular[i][1]);
        }
    }
    drop_plural_s(&word);
    if (word.length > 2 && span_drop_suffix(&word, "e"))
        drop_plural_s(&word);
    if (span_ends_with(word, "y"))
        stem->text[word.length - 1] = 'i';
    return word;
}

void naming_add(struct naming *naming, const struct catalog *catalog, size_t collection)
{
    const struct catalog_entry *entry = catalog_at(catalog, collection);
    struct stem stem;
    struct span word = stem_of(&stem, span_of(entry->collection->name.name));
    if (names_add(&naming->stems, entry->database, word) < naming->collections.count)
        return;
    array_push(&naming->collections, collection);
    for (size_t length = SHORTEST_PREFIX;
         length <= LONGEST_PREFIX && length < word.length && !ascii_is_digit(word.data[length - 1]);
         length++) {
        size_t number =
            names_add(&naming->prefixes, entry->database, (struct span){word.data, length});
        if (number == naming->prefixed.count)
            array_push(&naming->prefixed, collection);
        else
            naming->prefixed.items[number] = NO_NAME;
    }
}

bool naming_is_alike(struct span one, struct span other)
{
    struct stem stems[2];
    return span_equal(stem_of(&stems[0], one), stem_of(&stems[1], other));
}

/* Words part at marks and before capitals: to_user_id, ToUserID, HTMLPage. "IDs" is one word. */
static bool starts_word(struct span text, size_t at)
{
    if (!is_in_word(text.data[at]) || at == 0 || !is_in_word(text.data[at - 1]))
        return is_in_word(text.data[at]);
    if (!is_capital(text.data[at]) || !is_capital(text.data[at - 1]))
        return is_capital(text.data[at]);
    return at + 2 < text.length && !is_capital(text.data[at + 1]) &&
           ascii_is_letter(text.data[at + 2]);
}

static struct span without_end_marks(struct span text)
{
    while (text.length > 0 && !is_in_word(span_end(text)[-1]))
        text.length--;
    return text;
}

/* The list has a blank after each word. */
static bool is_among(struct span word, const char *list)
{
    word = without_end_marks(word);
    for (const char *end; word.length > 0 && (end = strchr(list, ' ')); list = end + 1) {
        if (word.length == (size_t)(end - list) && strncasecmp(word.data, list, word.length) == 0)
            return true;
    }
    return false;
}

static bool only_marks_an_id(struct span word)
{
    return is_among(word, "id ids oid oids uid uids uuid uuids guid ref refs key fk ");
}

/* What is left of author._id, author.$id or AuthorIds is the author. */
static struct span drop_id_marks(struct span path)
{
    for (size_t at = path.length; at-- > 0;) {
        if (!starts_word(path, at))
            continue;
        if (!only_marks_an_id(span_after(path, at)))
            break;
        path.length = at;
    }
    return without_end_marks(path);
}

size_t naming_collection(const struct naming *naming, size_t database, struct span words)
{
    struct stem stem;
    size_t number = names_find(&naming->stems, database, stem_of(&stem, words));
    return number == NO_NAME ? NO_NAME : naming->collections.items[number];
}

struct named naming_find(const struct naming *naming, size_t database, struct span path)
{
    /* The values of a map are not what the map is called after. */
    if (span_ends_with(path, PATH_ANY_ID))
        return (struct named){NO_NAME, false};
    struct span words = drop_id_marks(path);
    size_t start = words.length;
    while (start > 0 && words.data[start - 1] != '.' && words.length - start < LONGEST_STEM)
        start--;

    for (size_t at = start; at < words.length; at++) {
        if (!starts_word(words, at))
            continue;
        struct span last = span_after(words, at);
        size_t collection = naming_collection(naming, database, last);
        if (collection == NO_NAME &&
            (span_drop_suffix(&last, "id") || span_drop_suffix(&last, "ids")))
            collection = naming_collection(naming, database, last); /* as in userid */
        if (collection != NO_NAME)
            return (struct named){collection, at == 0};
    }
    return (struct named){NO_NAME, false};
}

/* ---- Weaker hints */

static struct span last_part(struct span path)
{
    size_t start = path.length;
    while (start > 0 && path.data[start - 1] != '.')
        start--;
    return span_after(path, start);
}

static struct span last_word(struct span text)
{
    size_t at = text.length;
    while (at > 0 && !starts_word(text, --at)) {
    }
    return span_after(text, at);
}

static struct span without_last_word(struct span text)
{
    return without_end_marks((struct span){text.data, text.length - last_word(text).length});
}

static struct span first_word(struct span text)
{
    while (without_last_word(text).length > 0)
        text = without_last_word(text);
    return last_word(text);
}

static size_t find_prefix(const struct naming *naming, size_t database, struct span word)
{
    char lower[LONGEST_PREFIX];
    if (word.length > sizeof lower)
        return NO_NAME;
    for (size_t i = 0; i < word.length; i++)
        lower[i] = (char)(word.data[i] | 0x20);
    size_t number = names_find(&naming->prefixes, database, (struct span){lower, word.length});
    return number == NO_NAME ? NO_NAME : naming->prefixed.items[number];
}

/* In createdBy and sent_by a person acts, but not in sortBy. */
static bool is_a_user(struct span words)
{
    struct span verb = last_word(without_last_word(words));
    if (is_among(last_word(words), "by "))
        return span_ends_with(verb, "ed") ||
               is_among(verb, "sent written made sold paid taken seen read held done won ");
    return is_among(last_word(words), "owner owners author authors creator actor sender recipient "
                                      "recipients receiver assignee assignees "
                                      "reporter reviewer reviewers approver editor uploader member "
                                      "members participant participants "
                                      "follower followers watcher watchers ");
}

static bool is_a_superior(struct span words)
{
    return is_among(last_word(words), "parent supervisor manager boss ") ||
           naming_is_alike(words, SPAN("reportsTo"));
}

static void link_to(struct name_hints *hints, size_t collection, enum name_link link)
{
    if (hints->collection == NO_NAME && collection != NO_NAME) {
        hints->collection = collection;
        hints->link = link;
    }
}

struct name_hints naming_hints(const struct naming *naming, const struct catalog *catalog,
                               size_t collection, struct span path)
{
    struct name_hints hints = {NO_NAME, LINK_NONE, .name = last_part(path)};
    if (span_ends_with(path, PATH_ANY_ID))
        return hints;
    size_t database = catalog_at(catalog, collection)->database;
    struct span words = last_part(drop_id_marks(path));
    hints.has_id_mark = only_marks_an_id(last_word(hints.name));
    hints.has_code_mark =
        is_among(last_word(hints.name), "code codes number no nr num slug sku skus isbn ");
    hints.is_only_mark =
        (hints.has_id_mark || hints.has_code_mark) && without_last_word(hints.name).length == 0;
    link_to(&hints, naming_find(naming, database, path).collection, LINK_BY_NAME);
    if (hints.has_code_mark) {
        words = last_part(without_last_word(path));
        link_to(&hints, naming_find(naming, database, words).collection, LINK_BY_CODE_NAME);
    }
    /* As in userid. */
    hints.has_id_mark |=
        hints.link == LINK_BY_NAME && (span_ends_with(words, "id") || span_ends_with(words, "ids"));

    if (is_a_user(words))
        link_to(&hints, naming_collection(naming, database, SPAN("users")), LINK_BY_ROLE);
    if (is_a_superior(words))
        link_to(&hints, collection, LINK_BY_ROLE);
    if (hints.has_id_mark || hints.has_code_mark)
        link_to(&hints, find_prefix(naming, database, last_word(words)), LINK_BY_ABBREVIATION);
    else if (without_last_word(words).length > 0)
        link_to(&hints, find_prefix(naming, database, first_word(words)), LINK_BY_FIRST_WORD);

    struct span singular = last_word(words);
    drop_plural_s(&singular);
    hints.is_plural = singular.length < last_word(words).length && !span_ends_with(words, "us");
    hints.is_measure = is_among(
        last_word(words),
        "rating score rank level order position index page step version year month week day "
        "quantity amount price size count total age grade priority stock ");
    hints.is_foreign =
        is_among(first_word(words), "external ext remote legacy old foreign provider ");
    bool is_own = hints.collection == collection && hints.link != LINK_BY_ROLE &&
                  without_last_word(words).length < words.length &&
                  !is_a_superior(first_word(words));
    hints.names_a_key =
        hints.name.length == path.length && (hints.has_id_mark || hints.has_code_mark) &&
        (is_own ||
         (hints.is_only_mark && !is_among(last_word(path), "ref refs fk number no nr num ")) ||
         span_is(path, "objectId"));
    return hints;
}

bool naming_names_subdocuments(struct span path, struct span key)
{
    return naming_is_alike(last_word(drop_id_marks(path)), last_word(drop_id_marks(key)));
}

struct name_subject naming_subject(struct span name)
{
    struct name_subject subject = {0};
    if (is_among(name, "relationTo className refModel type kind model collection ")) {
        subject.is_general = subject.names_collection = true;
    } else if (is_among(last_word(name), "type model kind collection class ")) {
        subject.names_collection = true;
        name = without_last_word(name);
    } else {
        name = drop_id_marks(name);
        subject.is_general = name.length == 0 || is_among(name, "value item object ");
    }
    struct stem stem;
    subject.hash = (uint32_t)hash_bytes(stem_of(&stem, name), 0);
    return subject;
}

void naming_free(struct naming *naming)
{
    names_free(&naming->prefixes);
    array_free(&naming->prefixed);
    names_free(&naming->stems);
    array_free(&naming->collections);
}
