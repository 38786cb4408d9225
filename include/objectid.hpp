/* objectid for C++17 and later: objectid_t as a value that containers and streams take.
 *
 * SPDX-License-Identifier: MIT
 *
 * The rest of the library is called as in C; see objectid.h. Nothing here throws, except for what
 * a string or a stream throws.
 */
#ifndef OBJECTID_HPP
#define OBJECTID_HPP

#include "objectid.h"

#include <cctype>
#include <cstddef>
#include <functional>
#include <istream>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

#if __has_include(<version>)
#include <version>
#endif
#ifdef __cpp_lib_three_way_comparison
#include <compare>
#endif
/* libc++ had std::format for two versions before it defined the feature's macro. */
#if defined(__cpp_lib_format) ||                                                                   \
    (__cplusplus >= 202002L && defined(_LIBCPP_VERSION) && _LIBCPP_VERSION >= 170000)
#define OBJECTID_HAS_STD_FORMAT 1
#include <format>
#endif

namespace objectid {

/* Reads exactly 24 hex digits, in either case. objectid_parse says why a text is refused. */
[[nodiscard]] inline std::optional<objectid_t> parse(std::string_view text) noexcept
{
    objectid_t id;
    if (objectid_parse(&id, text.data(), text.size(), nullptr) != OBJECTID_OK)
        return std::nullopt;
    return id;
}

[[nodiscard]] inline std::string to_string(const objectid_t &id)
{
    std::string text(OBJECTID_HEX_LENGTH, '\0');
    objectid_format_many(&id, 1, text.data(), text.size());
    return text;
}

/* A generator whose every id is greater than its last, for one thread at a time. It cannot be
 * copied, since both copies would give the same ids. One that was moved from starts afresh. */
class sequence {
public:
    sequence() = default;
    sequence(const sequence &) = delete;
    sequence &operator=(const sequence &) = delete;

    sequence(sequence &&other) noexcept : state(std::exchange(other.state, {}))
    {
    }

    sequence &operator=(sequence &&other) noexcept
    {
        state = std::exchange(other.state, {});
        return *this;
    }

    /* Fails as objectid_sequence_next does. */
    [[nodiscard]] objectid_status_t next(objectid_t &id) noexcept
    {
        return objectid_sequence_next(&state, &id);
    }

private:
    objectid_sequence_t state = OBJECTID_SEQUENCE_INIT;
};

namespace detail {

/* It is not constexpr, so a bad literal stops the compiler here, with this name in the message. */
void an_id_needs_24_hex_digits();

constexpr int digit_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    if (digit >= 'a' && digit <= 'f')
        return digit - 'a' + 10;
    if (digit < 'A' || digit > 'F')
        an_id_needs_24_hex_digits();
    return digit - 'A' + 10;
}

/* The compiler cannot call objectid_parse. */
constexpr objectid_t parse_literal(const char *text, std::size_t length)
{
    if (length != OBJECTID_HEX_LENGTH)
        an_id_needs_24_hex_digits();
    objectid_t id{};
    for (std::size_t i = 0; i < OBJECTID_SIZE; i++)
        id.bytes[i] =
            static_cast<uint8_t>(16 * digit_value(text[2 * i]) + digit_value(text[2 * i + 1]));
    return id;
}

} // namespace detail

/* "507f1f77bcf86cd799439011"_oid is a constant. A bad one fails to compile, wherever it stands. */
inline namespace literals {

#if defined(__cpp_consteval)
consteval objectid_t operator""_oid(const char *text, std::size_t length)
{
    return detail::parse_literal(text, length);
}
#elif defined(__GNUC__)
/* Before C++20, only this extension of GCC and Clang forces the check on every use. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wgnu-string-literal-operator-template"
#endif
template <typename Char, Char... Digits> constexpr objectid_t operator""_oid()
{
    constexpr Char text[] = {Digits..., '\0'};
    constexpr objectid_t id = detail::parse_literal(text, sizeof...(Digits));
    return id;
}
#pragma GCC diagnostic pop
#endif

} // namespace literals
} // namespace objectid

/* The operators are global, as objectid_t is, so that templates in any namespace find them. The
 * order is that of objectid_compare. */

inline bool operator==(const objectid_t &a, const objectid_t &b) noexcept
{
    return objectid_equal(&a, &b);
}

inline bool operator!=(const objectid_t &a, const objectid_t &b) noexcept
{
    return !objectid_equal(&a, &b);
}

inline bool operator<(const objectid_t &a, const objectid_t &b) noexcept
{
    return objectid_compare(&a, &b) < 0;
}

inline bool operator<=(const objectid_t &a, const objectid_t &b) noexcept
{
    return objectid_compare(&a, &b) <= 0;
}

inline bool operator>(const objectid_t &a, const objectid_t &b) noexcept
{
    return objectid_compare(&a, &b) > 0;
}

inline bool operator>=(const objectid_t &a, const objectid_t &b) noexcept
{
    return objectid_compare(&a, &b) >= 0;
}

#ifdef __cpp_lib_three_way_comparison
/* clang-format off */
inline std::strong_ordering operator<=>(const objectid_t &a, const objectid_t &b) noexcept
{
    return objectid_compare(&a, &b) <=> 0;
}
/* clang-format on */
#endif

/* Writes 24 lower-case hex digits, padded as a string would be. */
inline std::ostream &operator<<(std::ostream &out, const objectid_t &id)
{
    char text[OBJECTID_HEX_LENGTH + 1];
    objectid_format(&id, text);
    return out << text;
}

/* Skips white space, and reads a run of letters and digits, so a comma after it stays in the
 * stream. Unless the run is exactly 24 hex digits, it sets failbit and leaves `id` as it was. */
inline std::istream &operator>>(std::istream &in, objectid_t &id)
{
    const std::istream::sentry is_ready(in);
    if (!is_ready)
        return in;
    char text[OBJECTID_HEX_LENGTH];
    std::size_t length = 0;
    for (; std::isalnum(in.peek()); length++)
        text[length % sizeof text] = static_cast<char>(in.get());
    in.width(0);
    if (length != sizeof text || in.bad() ||
        objectid_parse(&id, text, length, nullptr) != OBJECTID_OK)
        in.setstate(std::ios_base::failbit);
    return in;
}

template <> struct std::hash<objectid_t> {
    std::size_t operator()(const objectid_t &id) const noexcept
    {
        return static_cast<std::size_t>(objectid_hash(&id, 0));
    }
};

#ifdef OBJECTID_HAS_STD_FORMAT
/* Takes a string's options, as in {:>30}. */
template <> struct std::formatter<objectid_t> : std::formatter<std::string_view> {
    template <typename Context> auto format(const objectid_t &id, Context &context) const
    {
        char text[OBJECTID_HEX_LENGTH + 1];
        objectid_format(&id, text);
        return std::formatter<std::string_view>::format({text, OBJECTID_HEX_LENGTH}, context);
    }
};
#endif
#undef OBJECTID_HAS_STD_FORMAT

#endif
