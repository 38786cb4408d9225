/* objectid.hpp. Prints each check that fails. */
#include <objectid.hpp>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <set>
#include <sstream>
#include <type_traits>
#include <unordered_set>
#include <vector>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define HEX "507f1f77bcf86cd799439011"

using namespace objectid::literals;

static constexpr objectid_t known = "507f1f77bcf86cd799439011"_oid;
static constexpr objectid_t zero{};
static int failures;

static_assert(known.bytes[0] == 0x50 && known.bytes[11] == 0x11);
static_assert(!std::is_copy_constructible_v<objectid::sequence>);
static_assert(!std::is_copy_assignable_v<objectid::sequence>);
static_assert(std::is_nothrow_move_constructible_v<objectid::sequence>);

static void check(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    std::cout << "line " << line << ": " << condition << '\n';
    failures++;
}

static void test_text()
{
    CHECK(objectid::parse("0123456789abcdefABCDEF00") == "0123456789abcdefABCDEF00"_oid);
    CHECK(objectid::to_string(known) == HEX);
    CHECK(objectid::parse(std::string_view(HEX "ff", 24)) == known);
    CHECK(!objectid::parse(HEX "0") && !objectid::parse(" " HEX) && !objectid::parse({}));
}

static void test_order_and_hash()
{
    const std::vector<objectid_t> rising = {zero, "000000000000000000000001"_oid,
                                            "7fffffffffffffffffffffff"_oid,
                                            "800000000000000000000000"_oid};
    for (std::size_t i = 0; i < rising.size(); i++) {
        for (std::size_t j = 0; j < rising.size(); j++) {
            const objectid_t a = rising[i], b = rising[j];
            CHECK((a == b) == (i == j) && (a != b) == (i != j));
            CHECK((a < b) == (i < j) && (a <= b) == (i <= j));
            CHECK((a > b) == (i > j) && (a >= b) == (i >= j));
#if __cplusplus >= 202002L
            CHECK(std::compare_three_way()(a, b) == std::compare_three_way()(i, j));
#endif
        }
    }
    const std::set<objectid_t> sorted(rising.rbegin(), rising.rend());
    CHECK(std::equal(sorted.begin(), sorted.end(), rising.begin(), rising.end()));
    CHECK((std::unordered_set<objectid_t>{known, zero, known}.size() == 2));
    CHECK(std::hash<objectid_t>()(known) == static_cast<std::size_t>(objectid_hash(&known, 0)));
}

static void test_streams()
{
    std::ostringstream out;
    out << std::setfill('.') << std::setw(26) << known << ' ' << known;
    CHECK(out.str() == ".." HEX " " HEX);

    std::istringstream list(" " HEX "\r\n\t507F1F77BCF86CD799439011");
    const std::vector<objectid_t> ids(std::istream_iterator<objectid_t>(list), {});
    CHECK(ids == std::vector<objectid_t>(2, known) && list.eof());

    std::istringstream row(HEX ",7");
    objectid_t id = zero;
    CHECK(row >> id && id == known && row.get() == ',');

    for (const char *bad : {"", " ", "507f", HEX "0", HEX "g", HEX HEX, "0x" HEX, "\xff" HEX,
                            "507f1f77bcf86cd79943901g", "507f1f77bcf8 6cd799439011"}) {
        std::istringstream in(bad);
        id = zero;
        CHECK(!(in >> id) && id == zero);
    }
}

static void test_sequence()
{
    objectid::sequence first;
    objectid_t ids[4] = {};
    CHECK(first.next(ids[0]) == OBJECTID_OK);
    objectid::sequence second = std::move(first);
    CHECK(second.next(ids[1]) == OBJECTID_OK);
    objectid::sequence third;
    third = std::move(second);
    CHECK(third.next(ids[2]) == OBJECTID_OK);
    CHECK(ids[0] < ids[1] && ids[1] < ids[2]);
    for (objectid::sequence *moved_from : {&first, &second})
        CHECK(moved_from->next(ids[3]) == OBJECTID_OK && std::count(ids, ids + 3, ids[3]) == 0);
}

int main()
{
    test_text();
    test_order_and_hash();
    test_streams();
    test_sequence();
#ifdef TEST_FORMAT
    CHECK(std::format("{0} {0:*>26} {0:.8}", known) == HEX " **" HEX " 507f1f77");
#endif
    return failures > 0;
}
