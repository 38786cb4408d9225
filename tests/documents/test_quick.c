/* The parser's quick ways, against the slow ones that define what they must do. */
#include "testing.h"

#include "document/text/number.h"
#include "document/text/parser.h"
#include "document/text/printer.h"

#include <math.h>

#define PICK(seed, choices) (choices)[random_below((seed), COUNT_OF(choices))]

/* clang-format off */
static const char *const scalars[] = {
    "0", "-0", "-0.0", "7", "-12", "2147483647", "2147483648", "-2147483648", "-2147483649",
    "9223372036854775807", "9223372036854775808", "-9223372036854775808", "100000000000000000000",
    "77.37", "0.1234567890123456789", "123456.78901234567", "1e5", "1.5E-3", "5n", "true", "false",
    "null", "NaN", "-Infinity", "\"\"", "\"short\"", "\"fifteen letters\"", "\"just sixteen now\"",
    "\"a text that is longer than two blocks of bytes\"", "\"caf\xc3\xa9 \xf0\x9f\x98\x80\"",
    "\"a\\n\\\"\\u00e9\"", "\"a\" + \"b\"", "\"a\"\n\"b\"", "'single'", "{'python': 5L}",
    "{\"$oid\":\"507f1f77bcf86cd799439011\"}", "{ \"$oid\": \"507F1F77BCF86CD799439011\" }",
    "{\"$date\":\"2024-02-29T23:59:59Z\"}", "{\"$date\":\"1969-12-31T00:00:00.5Z\"}",
    "{\"$date\":\"0000-01-01T10:20:30.123Z\"}", "{\"$date\":\"2020-09-13T12:26:40.12+01:00\"}",
    "{\"$date\":{\"$numberLong\":\"-1600000000000\"}}", "{\"$date\":5}",
    "{\"$numberInt\":\"2147483647\"}", "{\"$numberInt\":\"-0\"}", "{\"$numberLong\":\"5\"}",
    "{\"$numberDouble\":\"-0\"}", "{\"$numberDouble\":\"12.5\"}", "{\"$numberDouble\":\"NaN\"}",
    "{\"$numberDecimal\":\"1.10\"}", "{\"$binary\":{\"base64\":\"AQI=\",\"subType\":\"00\"}}",
    "{\"$type\":\"00\",\"$binary\":\"AQI=\"}", "{\"$ref\":\"users\",\"$id\":1}",
    "ObjectId(\"507f1f77bcf86cd799439011\")", "[0,1,2,3,4,5,6,7,8,9,10,11]",
    "[[[[[[[[[[[[[[{\"a\":[]}]]]]]]]]]]]]]]",
};
static const char *const odd_names[] = {
    "", "a", "\\u0061", "_id", "$oid", "$ref", "\xc3\xa9", "a name that is longer than a block",
};
/* clang-format on */

static void add_blanks(struct buffer *text, uint64_t *seed)
{
    static const char *const blanks[] = {" ", " ", "\n  ", "\t", "\r\n"};
    if (random_below(seed, 8) == 0)
        buffer_add_string(text, PICK(seed, blanks));
}

static void add_members(struct buffer *text, uint64_t *seed, char closing, int depth)
{
    size_t count = random_below(seed, random_below(seed, 200) ? 6 : 300);
    for (size_t i = 0; i < count; i++) {
        buffer_add_string(text, i > 0 ? "," : "");
        add_blanks(text, seed);
        if (closing == '}' && random_below(seed, count + 3) == 0)
            buffer_format(text, "\"%s\":", PICK(seed, odd_names));
        else if (closing == '}')
            buffer_format(text, "\"k%zu\":", random_below(seed, 100) ? i : i / 2);
        add_blanks(text, seed);
        size_t choice = random_below(seed, 8);
        if (depth < 3 && count < 6 && choice < 2) {
            buffer_add_byte(text, "{["[choice]);
            add_members(text, seed, "}]"[choice], depth + 1);
        } else {
            buffer_add_string(text, PICK(seed, scalars));
        }
        add_blanks(text, seed);
    }
    buffer_add_byte(text, closing);
}

static void damage(struct buffer *text, uint64_t *seed, size_t start)
{
    static const char bytes[] = "0123456789\"\\{}[],:.-+eELnTZ$/ \n\x01\x7f\x80\xff";
    size_t at = start + random_below(seed, text->length - start);
    size_t how = random_below(seed, 8);
    if (how == 0)
        text->length = at;
    else if (how == 1)
        memmove(text->data + at, text->data + at + 1, --text->length - at);
    else
        text->data[at] = PICK(seed, bytes);
}

/* Only the general parser reads a document that opens with a comment. */
#define GENERAL_OPENING "{/**/"
#define QUICK_OPENING "{    "

/* It is kept from one text to the next, and so expects the names of earlier objects. */
static struct parser quick;

/* Returns whether the text, which starts with GENERAL_OPENING, is a document. */
static bool compare_parsers(struct span source, size_t earlier)
{
    char *copy = calloc(source.length + PARSER_LOOKAHEAD, 1);
    assert_non_null(copy);
    struct span text = {memcpy(copy, source.data, source.length), source.length};
    struct parser general = {0};
    struct failure expected, failure;
    struct span document;
    bool parsed = parser_read_document(&general, &document, text, &expected);

    memcpy(copy, QUICK_OPENING, sizeof QUICK_OPENING - 1);
    struct buffer out = {0};
    assert_non_null(buffer_extend(&out, earlier));
    require(parser_append_document(&quick, &out, text, &failure) == parsed, "%.2000s", copy);
    require(quick.at == general.at, "the end of %.2000s", copy);
    require(span_equal(buffer_since(&out, earlier), parsed ? document : SPAN("")), "%.2000s", copy);
    if (!parsed) {
        assert_string_equal(failure.message, expected.message);
        assert_int_equal(failure.kind, expected.kind);
        require(quick.fault_at == general.fault_at, "the fault's place in %.2000s", copy);
    }
    buffer_free(&out);
    parser_free(&general);
    free(copy);
    return parsed;
}

TEST(both_parsers_give_the_same_bytes_and_errors)
{
    const size_t rounds = 60000;
    uint64_t seed = 1;
    size_t good = 0;
    struct buffer text = {0};
    for (size_t round = 0; round < rounds; round++) {
        text.length = 0;
        buffer_add_string(&text, GENERAL_OPENING);
        add_members(&text, &seed, '}', 0);
        if (round % 2)
            damage(&text, &seed, strlen(GENERAL_OPENING));
        good += compare_parsers(buffer_span(&text), random_below(&seed, 500));
    }
    assert_in_range(good, rounds / 4, rounds * 3 / 4);
    buffer_free(&text);
}

TEST(a_repeated_name_is_found_among_any_number_of_others)
{
    struct buffer text = {0};
    for (int count = 1; count < 300; count++) {
        for (int last = count - 1; last <= count; last++) {
            text.length = 0;
            buffer_add_string(&text, GENERAL_OPENING);
            for (int i = 0; i < count; i++)
                buffer_format(&text, "\"%0*d\":1,", i % 40, i);
            buffer_format(&text, "\"%0*d\":2}", last % 40, last);
            assert_int_equal(compare_parsers(buffer_span(&text), 0), last == count);
        }
    }
    buffer_free(&text);
}

TEST(a_name_that_was_expected_may_not_come_again)
{
    static const char *const names[] = {"a", "i", "ab", "fifteen letters", "just sixteen now"};
    const size_t kinds = COUNT_OF(names);
    uint64_t seed = 4;
    struct buffer text = {0};
    for (int round = 0; round < 20000; round++) {
        text.length = 0;
        buffer_add_string(&text, GENERAL_OPENING "\"_id\":1");
        unsigned seen = 0;
        bool repeats = false;
        for (size_t left = random_below(&seed, kinds); left > 0; left--) {
            size_t choice = random_below(&seed, kinds);
            repeats |= seen >> choice & 1;
            seen |= 1U << choice;
            buffer_format(&text, ",\"%s\":{\"_id\":1,\"%s\":2}", names[choice], PICK(&seed, names));
        }
        buffer_add_byte(&text, '}');
        assert_int_equal(compare_parsers(buffer_span(&text), 0), !repeats);
    }
    buffer_free(&text);
}

TEST(limits_count_from_the_start_of_the_appended_document)
{
    const size_t overhead = 13; /* of a document that has one string, named a */
    struct buffer text = {0};
    for (size_t excess = 0; excess <= 1; excess++) {
        size_t length = MAX_DOCUMENT_SIZE - overhead + excess;
        text.length = 0;
        buffer_add_string(&text, GENERAL_OPENING "\"a\":\"");
        char *letters = buffer_extend(&text, length);
        assert_non_null(letters);
        memset(letters, 'x', length);
        buffer_add_string(&text, "\"}");
        assert_int_equal(compare_parsers(buffer_span(&text), 3 * MAX_DOCUMENT_SIZE), !excess);

        text.length = 0;
        buffer_add_string(&text, GENERAL_OPENING "\"a\":");
        size_t arrays = MAX_DEPTH - 1 + excess;
        for (size_t i = 0; i < 2 * arrays; i++)
            buffer_add_byte(&text, i < arrays ? '[' : ']');
        buffer_add_byte(&text, '}');
        assert_int_equal(compare_parsers(buffer_span(&text), 0), !excess);
    }
    buffer_free(&text);
}

TEST(decimals_are_rounded_as_strtod_rounds_them)
{
    uint64_t seed = 2;
    for (int round = 0; round < 200000; round++) {
        uint64_t digits = next_random(&seed) >> random_below(&seed, 16);
        size_t decimals = random_below(&seed, NUMBER_MAX_DIGITS + 1);
        char text[40];
        snprintf(text, sizeof text, "%llue-%zu", (unsigned long long)digits, decimals);
        double number;
        if (!number_from_decimal(&number, digits, decimals))
            skip_because("this machine leaves long decimals to strtod");
        require(number == strtod(text, NULL), "%s", text);
    }
}

TEST(doubles_are_printed_as_printf_prints_them)
{
    uint64_t seed = 3;
    for (int round = 0; round < 100000; round++) {
        uint64_t mantissa = next_random(&seed) >> 11 | UINT64_C(1) << 52;
        mantissa &= UINT64_MAX << (round % 2 ? random_below(&seed, 50) : 0); /* to meet ties */
        double number = ldexp((double)mantissa, -(int)random_below(&seed, 65));
        char expected[400], text[DOUBLE_TEXT_SIZE];
        int precision = 15;
        do
            snprintf(expected, sizeof expected, "%.*G", precision++, number);
        while (strtod(expected, NULL) != number);
        struct span printed = {text, number_format_double(text, number)};
        span_drop_suffix(&printed, ".0");
        require(span_is(printed, expected), "%s", expected);
    }
}

TEST(a_byte_is_escaped_alike_at_every_place_in_a_string)
{
    struct buffer alone = {0}, within = {0};
    for (int byte = 0; byte <= UINT8_MAX; byte++) {
        alone.length = 0;
        printer_add_json_string(&alone, (struct span){&(char){(char)byte}, 1});
        struct span spelling = {alone.data + 1, alone.length - 2};
        assert_int_equal(spelling.length == 1, byte >= ' ' && byte <= '~' && !strchr("\"\\", byte));
        char text[26];
        for (size_t length = 1; length <= sizeof text; length++) {
            for (size_t at = 0; at < length; at++) {
                memset(text, 'x', sizeof text);
                text[at] = (char)byte;
                within.length = 0;
                printer_add_json_string(&within, (struct span){text, length});
                assert_int_equal(within.length, length + 1 + spelling.length);
                assert_memory_equal(within.data + 1 + at, spelling.data, spelling.length);
            }
        }
    }
    buffer_free(&alone);
    buffer_free(&within);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_parsers_give_the_same_bytes_and_errors),
        cmocka_unit_test(a_repeated_name_is_found_among_any_number_of_others),
        cmocka_unit_test(a_name_that_was_expected_may_not_come_again),
        cmocka_unit_test(limits_count_from_the_start_of_the_appended_document),
        cmocka_unit_test(decimals_are_rounded_as_strtod_rounds_them),
        cmocka_unit_test(doubles_are_printed_as_printf_prints_them),
        cmocka_unit_test(a_byte_is_escaped_alike_at_every_place_in_a_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
