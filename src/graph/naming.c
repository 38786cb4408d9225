#include "graph/naming.h"

#include "document/path.h"

#define LONGEST_STEM 255 /* as a collection's name */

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
    size_t number = names_add(&naming->stems, entry->database,
                              stem_of(&stem, span_of(entry->collection->name.name)));
    if (number == naming->collections.count)
        array_push(&naming->collections, collection);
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

static bool only_marks_an_id(struct span word)
{
    static const char *const marks[] = {"id", "ids", "oid", "oids", "ref", "refs", "key", "fk"};
    while (word.length > 0 && !is_in_word(span_end(word)[-1]))
        word.length--;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (span_is_any_case(word, marks[i]))
            return true;
    }
    return false;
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
    while (path.length > 0 && !is_in_word(span_end(path)[-1]))
        path.length--;
    return path;
}

static size_t find_stem(const struct naming *naming, size_t database, struct span words)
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
        size_t collection = find_stem(naming, database, last);
        if (collection == NO_NAME &&
            (span_drop_suffix(&last, "id") || span_drop_suffix(&last, "ids")))
            collection = find_stem(naming, database, last); /* as in userid */
        if (collection != NO_NAME)
            return (struct named){collection, at == 0};
    }
    return (struct named){NO_NAME, false};
}

void naming_free(struct naming *naming)
{
    names_free(&naming->stems);
    array_free(&naming->collections);
}
