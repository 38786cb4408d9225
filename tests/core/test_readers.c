/* The scanner and objectid_extract, on the kernel that OBJECTID_KERNEL names. */
#include "guarded.h"

#include <ctype.h>

#define MAX_TEXT 12000
#define MAX_FOUND (MAX_TEXT / 24)

static struct guarded page;

struct found {
    objectid_t ids[MAX_FOUND];
    uint64_t offsets[MAX_FOUND];
    size_t count;
};

static void drain(struct found *found, objectid_scanner_t *scanner, size_t capacity)
{
    size_t count;
    while ((count = objectid_scanner_next(scanner, found->ids + found->count,
                                          found->offsets + found->count, capacity)) > 0) {
        assert_true(count <= capacity);
        found->count += count;
    }
}

/* Each piece lies against a guard page, and overwrites the one before. */
static void scan(struct found *found, const char *text, size_t length, size_t piece,
                 size_t capacity)
{
    objectid_scanner_t scanner = OBJECTID_SCANNER_INIT;
    found->count = 0;
    for (size_t at = 0; at < length; at += piece) {
        size_t size = length - at < piece ? length - at : piece;
        char *place = (at / piece + length) % 2 ? page.start : page.end - size;
        objectid_scanner_feed(&scanner, memcpy(place, text + at, size), size);
        drain(found, &scanner, capacity);
        memset(place, 'a', size);
    }
    objectid_scanner_finish(&scanner);
    drain(found, &scanner, capacity);
}

static void expect_found(const char *before, const char *after, size_t count)
{
    static struct found found;
    char text[100];
    size_t length = (size_t)snprintf(text, sizeof text, "%s" KNOWN_HEX "%s", before, after);
    for (size_t piece = 1; piece <= length; piece++) {
        scan(&found, text, length, piece, 4);
        require(found.count == count, "%s in pieces of %zu", text, piece);
        if (count > 0) {
            assert_true(objectid_equal(&found.ids[0], &KNOWN_ID));
            assert_int_equal(found.offsets[0], strlen(before));
        }
    }
}

TEST(escapes_and_prefixes_are_boundaries)
{
    static const char *const boundaries[] = {
        "",      "_",       "-",        "%",   "\\",    "\xc3\xa9", "0x",
        "0X",    "(0x",     "\\x",      "\\n", "\\t",   "\\b",      "a\\f",
        "\\x22", "\\u0022", "x\\u00A0", "%22", "id%3D", "%220x",    "\\n0x",
    };
    for (size_t i = 0; i < sizeof boundaries / sizeof *boundaries; i++) {
        expect_found(boundaries[i], "", 1);
        expect_found(boundaries[i], "%22", 1);
        expect_found(boundaries[i], "g", 0);
        expect_found(boundaries[i], "0", 0);
    }
}

TEST(letters_and_digits_are_no_boundaries)
{
    static const char *const others[] = {"a",  "0",    "x",     "g",     "10x",    "a0x",
                                         "%2", "%2g",  "%222",  "\\u",   "\\u022", "\\u00222",
                                         "22", "\\x2", "\\x50", "u0022", "\\q",    "0x00"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        expect_found(others[i], " ", 0);
}

static size_t random_text(char *text, uint64_t *seed)
{
    static const char separators[] = " \n\"gZ_-\0\x80\xff/:@G`\x10";
    size_t limit = random_below(seed, 4) ? 300 : MAX_TEXT - 100;
    size_t length = 0;
    while (length < limit) {
        size_t run = random_below(seed, 2) ? 24 : random_below(seed, 70);
        for (size_t i = 0; i < run; i++)
            text[length++] = "0123456789abcdefABCDEF"[random_below(seed, 22)];
        text[length++] = separators[random_below(seed, sizeof separators - 1)];
    }
    return length - random_below(seed, 2);
}

TEST(any_pieces_give_what_a_plain_search_gives)
{
    static char text[MAX_TEXT];
    static struct found found;
    uint64_t seed = 5;
    for (int round = 0; round < 2000; round++) {
        size_t length = random_text(text, &seed);
        scan(&found, text, length, 1 + random_below(&seed, round % 2 ? 200 : length + 100),
             1 + random_below(&seed, 5));

        size_t matched = 0;
        for (size_t start = 0, end = 0; start < length; start = ++end) {
            while (end < length && isalnum((unsigned char)text[end]))
                end++;
            objectid_t id;
            if (objectid_parse(&id, text + start, end - start, NULL) != OBJECTID_OK)
                continue;
            require(matched < found.count && found.offsets[matched] == start, "round %d", round);
            assert_true(objectid_equal(&found.ids[matched++], &id));
        }
        assert_int_equal(found.count, matched);
    }
}

static void expect_extract(const char *text, const char *expected)
{
    size_t length = strlen(text);
    objectid_t id;
    char hex[25] = "refuse";
    if (objectid_extract(&id, memcpy(page.end - length, text, length), length) == OBJECTID_OK)
        objectid_format(&id, hex);
    require(strcmp(hex, expected) == 0, "'%s' gave %s, not %s", text, hex, expected);
}

TEST(every_spelling_gives_its_result)
{
    FILE *file = fopen(TEST_DATA "/spellings.tsv", "r");
    require(file, "cannot open spellings.tsv");
    char line[500];
    int rows = 0;
    for (; fgets(line, sizeof line, file); rows++) {
        char *expected = line + strcspn(line, "\t");
        *expected++ = '\0';
        expected[strcspn(expected, "\t")] = '\0';
        expect_extract(line, expected);
    }
    fclose(file);
    assert_int_equal(rows, 61);
}

TEST(byte_lists_are_read_in_their_own_base)
{
    static const char *const cases[][2] = {
        {"[80 127 31 119 188 248 108 215 153 67 144 17]", KNOWN_HEX},
        {"[80, 127, 31, 119, -68, -8, 108, -41, -103, 67, -112, 17]", KNOWN_HEX},
        {"[\n  80, 127,  31, 119,\n 188, 248, 108, 215,\n 153,  67, 144,  17,\n]", KNOWN_HEX},
        {"[50, 7F, 1F, 77, BC, F8, 6C, D7, 99, 43, 90, 11]", KNOWN_HEX},
        {"<Buffer 50 71 11 77 12 18 61 17 99 43 90 11>", "507111771218611799439011"},
        {"[50, 71, 11, 77, 12, 18, 61, 17, 99, 43, 90, 11]", "32470b4d0c123d11632b5a0b"},
        {"[50, 71, 11, 77, 12, 18, 61, 17, 99, 43, 90, 01]", "507111771218611799439001"},
        {"{0x0, 0x1, 0x2, 0x3, 0x4, 0x5, 0x6, 0x7, 0x8, 0x9, 0xa, 0xb}",
         "000102030405060708090a0b"},
        {KNOWN_HEX " <50 7f 1f 77 bc f8 6c d7 99 43 90 11>", KNOWN_HEX},
        {KNOWN_HEX " <50 7f 1f 77 bc f8 6c d7 99 43 90 12>", "refuse"},
        {"50 7f 1f 77 bc f8 6c d7 99 43 90 11 00", "refuse"},
        {"[80,127,31,119,188,248,108,215,153,67,144,256]", "refuse"},
        {"[999,80,127,31,119,188,248,108,215,153,67,144,17]", "refuse"},
        {"[80,127,31,119,188,248,108,215,153,67,144,4294967313]", "refuse"},
        {"[80,127,31,119,188,248,108,215,153,67,144,-129]", "refuse"},
        {"[80,127,31,119,188,248,108,215,153,67,144,1f]", "refuse"},
        {"[0.80,127,31,119,188,248,108,215,153,67,144,17]", "refuse"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_extract(cases[i][0], cases[i][1]);
}

TEST(extract_counts_distinct_ids)
{
    objectid_t id = {{0}};
    const char two[] = KNOWN_HEX " 507f191e810c19729de860ea " KNOWN_HEX;
    assert_int_equal(objectid_extract(&id, two, strlen(two)), OBJECTID_ERROR_AMBIGUOUS);
    assert_int_equal(objectid_extract(&id, NULL, 0), OBJECTID_ERROR_NOT_FOUND);
    assert_int_equal(id.bytes[0], 0);
    expect_extract(KNOWN_HEX ",507F1F77BCF86CD799439011", KNOWN_HEX);
}

int main(void)
{
    page = guarded_new();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_and_prefixes_are_boundaries),
        cmocka_unit_test(letters_and_digits_are_no_boundaries),
        cmocka_unit_test(any_pieces_give_what_a_plain_search_gives),
        cmocka_unit_test(every_spelling_gives_its_result),
        cmocka_unit_test(byte_lists_are_read_in_their_own_base),
        cmocka_unit_test(extract_counts_distinct_ids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
