#pragma once

#include <fmt/core.h>

#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleanstep::sys {

std::string format_erased(fmt::string_view pattern, fmt::format_args args);

// fmt::format, with the formatting engine compiled once instead of in every file.
template <typename... Args>
std::string format(fmt::format_string<Args...> pattern, Args&&... args) {
    return format_erased(pattern, fmt::make_format_args(args...));
}

// Makes hostile text safe for one line of a log, a reason or a terminal: the result is printable
// ASCII, with every other byte written as \xNN and a backslash doubled.
std::string printable(std::string_view text);

// Undoes printable().
std::string from_printable(std::string_view text);

// "1 step", "2 steps", "2 processes".
std::string counted(size_t count, std::string_view noun);

// "512 KiB", "1.5 GiB".
std::string size_in_words(uint64_t kib);

std::string lower_case(std::string text);

std::string_view trim(std::string_view text);

// The non-empty pieces between separators.
std::vector<std::string_view> split(std::string_view text, char separator);

// The end of the last line that is not blank, to quote what a program said.
std::string_view last_line(std::string_view text);

bool equal_ignoring_case(std::string_view left, std::string_view right);

// The trimmed rest of the first line that starts with `key`, as in /proc/PID/status.
std::optional<std::string_view> find_field(std::string_view lines, std::string_view key);

// Accepts only text that is wholly a number of this type.
template <std::integral Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
    Number number{};
    const char* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, number, base);
    if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
    return number;
}

// Letters added, dropped or changed, ignoring case.
size_t count_edits(std::string_view word, std::string_view other);

// The candidate that is the fewest edits away from a mistyped word, ignoring case.
std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace cleanstep::sys
