// Keeps libstdc++'s locales, half of a plugin's size, out of every slurmstepd.
// Releases of fmt differ in the name of the switch.
#define FMT_STATIC_THOUSANDS_SEPARATOR ','
#define FMT_USE_LOCALE 0

#include "common/sys/text.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace cleanstep::sys {
namespace {

size_t edit_distance(const std::string& from, const std::string& to) {
    std::vector<size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), size_t{0});
    for (const char letter : from) {
        size_t diagonal = row[0]++;
        for (size_t at = 1; at < row.size(); ++at) {
            const bool differs = letter != to[at - 1];
            const size_t best = std::min({row[at] + 1, row[at - 1] + 1, diagonal + (differs ? 1 : 0)});
            diagonal = std::exchange(row[at], best);
        }
    }
    return row.back();
}

}  // namespace

std::string format_erased(fmt::string_view pattern, fmt::format_args args) {
    return fmt::vformat(pattern, args);
}

std::string printable(std::string_view text) {
    std::string safe;
    for (const char c : text) {
        if (c == '\\') {
            safe += "\\\\";
        } else if (c >= ' ' && c <= '~') {
            safe += c;
        } else {
            safe += sys::format("\\x{:02x}", static_cast<unsigned char>(c));
        }
    }
    return safe;
}

std::string from_printable(std::string_view text) {
    std::string raw;
    while (!text.empty()) {
        const bool is_hex = text.starts_with("\\x") && text.size() >= 4;
        const auto byte = is_hex ? parse_number<uint8_t>(text.substr(2, 2), 16) : std::nullopt;
        raw += byte ? static_cast<char>(*byte) : text.front();
        text.remove_prefix(byte ? 4 : text.starts_with("\\\\") ? 2 : 1);
    }
    return raw;
}

std::string counted(size_t count, std::string_view noun) {
    const std::string_view plural = noun.ends_with('s') ? "es" : "s";
    return sys::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::string size_in_words(uint64_t kib) {
    if (kib < 1024) return sys::format("{} KiB", kib);
    const bool is_gib = kib >= 1 << 20;
    const uint64_t unit = is_gib ? 1 << 20 : 1 << 10;
    const uint64_t tenths = (kib * 10 + unit / 2) / unit;
    return sys::format("{}.{} {}", tenths / 10, tenths % 10, is_gib ? "GiB" : "MiB");
}

std::string lower_case(std::string text) {
    for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return text;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find(separator, start), text.size());
        if (end > start) pieces.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return pieces;
}

std::string_view last_line(std::string_view text) {
    constexpr size_t longest = 200;
    text = trim(text);
    text.remove_prefix(text.size() - std::min(text.size(), longest));
    return trim(text.substr(text.rfind('\n') + 1));
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
    return left.size() == right.size() &&
           (left.empty() || strncasecmp(left.data(), right.data(), left.size()) == 0);
}

std::optional<std::string_view> find_field(std::string_view lines, std::string_view key) {
    for (size_t at = lines.find(key); at != std::string_view::npos; at = lines.find(key, at + 1)) {
        if (at > 0 && lines[at - 1] != '\n') continue;
        const std::string_view rest = lines.substr(at + key.size());
        return trim(rest.substr(0, rest.find('\n')));
    }
    return std::nullopt;
}

size_t count_edits(std::string_view word, std::string_view other) {
    constexpr size_t longest_word = 64;
    return edit_distance(lower_case(std::string(word.substr(0, longest_word))),
                         lower_case(std::string(other)));
}

std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates) {
    const auto nearest = std::ranges::min_element(
        candidates, {}, [&](std::string_view candidate) { return count_edits(word, candidate); });
    return nearest == candidates.end() ? std::string_view{} : *nearest;
}

}  // namespace cleanstep::sys
