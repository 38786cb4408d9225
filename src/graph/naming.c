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

static struct span without_first_word(struct span text)
{
    return span_between(span_end(first_word(text)), span_end(text));
}

/* A text that fits two collections stands for neither. */
static void add_short_name(struct names *names, size_array *collections, size_t database,
                           struct span text, size_t collection)
{
    size_t number = names_add(names, database, text);
    if (number == collections->count)
        array_push(collections, collection);
    else
        collections->items[number] = NO_NAME;
}

void naming_add(struct naming *naming, const struct catalog *catalog, size_t collection)
{
    const struct catalog_entry *entry = catalog_at(catalog, collection);
    struct span name = span_of(entry->collection->name.name);
    struct stem stem;
    struct span word = stem_of(&stem, name);
    if (names_add(&naming->stems, entry->database, word) < naming->collections.count)
        return;
    array_push(&naming->collections, collection);

    /* A whole word is no abbreviation: userId does not mean user_settings. */
    word = stem_of(&stem, first_word(name));
    for (size_t length = SHORTEST_PREFIX;
         length <= LONGEST_PREFIX && length < word.length && !ascii_is_digit(word.data[length - 1]);
         length++)
        add_short_name(&naming->prefixes, &naming->prefixed, entry->database,
                       (struct span){word.data, length}, collection);
    word = stem_of(&stem, without_first_word(name));
    if (word.length > 0)
        add_short_name(&naming->endings, &naming->ended, entry->database, word, collection);
}

/* Applications put their own name first, as in auth_user. In project_users, the first word is
 * another collection's, and the documents are no users. */
static size_t find_ending(const struct naming *naming, const struct catalog *catalog,
                          size_t database, struct span word)
{
    struct stem stem;
    size_t number = names_find(&naming->endings, database, stem_of(&stem, word));
    size_t collection = number == NO_NAME ? NO_NAME : naming->ended.items[number];
    if (collection == NO_NAME)
        return NO_NAME;
    struct span first = first_word(span_of(catalog_at(catalog, collection)->collection->name.name));
    return naming_collection(naming, database, first) == NO_NAME ? collection : NO_NAME;
}

/* Whether the word is the other's first letter and some of the later ones, as dept is. */
static bool is_contraction(struct span word, struct span whole)
{
    size_t taken = 0;
    for (size_t i = 0; i < whole.length && taken < word.length && (taken > 0 || i == 0); i++)
        taken += (whole.data[i] | 0x20) == (word.data[taken] | 0x20);
    return taken == word.length && word.length >= SHORTEST_PREFIX && word.length < whole.length;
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
    return is_among(last_word(words), "supervisor manager boss ") ||
           naming_is_alike(words, SPAN("reportsTo"));
}

static size_t find_staff(const struct naming *naming, size_t database)
{
    static const char *const names[] = {"employees", "staff", "users"};
    size_t collection = NO_NAME;
    for (size_t i = 0; collection == NO_NAME && i < COUNT_OF(names); i++)
        collection = naming_collection(naming, database, span_of(names[i]));
    return collection;
}

/* A person's manager is in the same collection, and a shop's is not. */
static size_t find_by_role(const struct naming *naming, const struct catalog *catalog,
                           size_t collection, struct span words)
{
    const struct catalog_entry *own = catalog_at(catalog, collection);
    if (is_a_user(words))
        return naming_collection(naming, own->database, SPAN("users"));
    if (is_among(last_word(words), "parent "))
        return collection;
    if (is_among(last_word(words), "rep representative salesperson clerk "))
        return find_staff(naming, own->database);
    if (!is_a_superior(words))
        return NO_NAME;
    bool holds_people = is_among(last_word(span_of(own->collection->name.name)),
                                 "employee employees emp staff user users people person persons "
                                 "member members agents workers ");
    size_t staff = holds_people ? NO_NAME : find_staff(naming, own->database);
    return staff == NO_NAME ? collection : staff;
}

/* Ids that are given by another system, which may happen to be called as a collection is. */
static bool is_foreign(struct span words)
{
    return is_among(first_word(words),
                    "external ext remote legacy old foreign provider upstream "
                    "apple discord facebook fb firebase github gitlab google jira paypal "
                    "salesforce shopify slack stripe telegram trello twitter ");
}

static bool is_measure(struct span words)
{
    return is_among(last_word(words),
                    "rating score rank level order position index page step version year month "
                    "week day quantity amount price size count total age grade priority stock ") ||
           is_among(first_word(words), "num number n max min total avg count ");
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

    link_to(&hints, find_by_role(naming, catalog, collection, words), LINK_BY_ROLE);
    size_t by_ending = find_ending(naming, catalog, database, last_word(words));
    if (hints.has_id_mark || hints.has_code_mark)
        link_to(&hints, find_prefix(naming, database, last_word(words)), LINK_BY_ABBREVIATION);
    link_to(&hints, by_ending == collection ? NO_NAME : by_ending, LINK_BY_ENDING);
    if (!hints.has_id_mark && !hints.has_code_mark && without_last_word(words).length > 0)
        link_to(&hints, find_prefix(naming, database, first_word(words)), LINK_BY_FIRST_WORD);

    struct span singular = last_word(words);
    drop_plural_s(&singular);
    hints.is_plural = singular.length < last_word(words).length && !span_ends_with(words, "us");
    hints.is_measure = is_measure(words);
    hints.is_foreign = is_foreign(words);
    struct span own_name = span_of(catalog_at(catalog, collection)->collection->name.name);
    bool is_relative = is_a_superior(first_word(words)) || is_among(first_word(words), "parent ");
    bool is_own =
        hints.collection == collection
            ? hints.link != LINK_BY_ROLE && words.length > 0 && !is_relative
            : hints.collection == NO_NAME && (is_contraction(words, first_word(own_name)) ||
                                              (by_ending == collection && !is_relative));
    hints.names_a_key =
        hints.name.length == path.length && (hints.has_id_mark || hints.has_code_mark) &&
        (is_own ||
         (hints.is_only_mark && !is_among(last_word(path), "ref refs fk number no nr num ")) ||
         span_is(path, "objectId"));
    return hints;
}

bool naming_ends_alike(struct span one, struct span other)
{
    return naming_is_alike(last_word(one), last_word(other));
}

bool naming_names_subdocuments(struct span path, struct span key)
{
    return naming_ends_alike(drop_id_marks(path), drop_id_marks(key));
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
    names_free(&naming->endings);
    array_free(&naming->ended);
    names_free(&naming->prefixes);
    array_free(&naming->prefixed);
    names_free(&naming->stems);
    array_free(&naming->collections);
}
