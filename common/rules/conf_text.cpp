#include "common/rules/conf_text.h"

#include <algorithm>
#include <cctype>

#include "common/sys/text.h"

namespace cleanstep::rules {
namespace {

constexpr std::string_view spaces = " \t\n\v\f\r";
constexpr size_t npos = std::string_view::npos;

std::string_view skip_spaces(std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(spaces), text.size()));
}

bool ends_word(std::string_view rest) {
    return rest.empty() || spaces.find(rest.front()) != npos;
}

// Slurm reads lines as C strings, so a zero byte ends one as a comment does.
std::string_view without_comment(std::string_view line) {
    line = line.substr(0, line.find('\0'));
    for (size_t at = 0; at < line.size(); ++at) {
        if (line[at] == '#') return line.substr(0, at);
        if (line[at] == '\\') ++at;
    }
    return line;
}

// Where the backslash stands that continues this line, or npos.
size_t find_continuation(std::string_view line) {
    const std::string_view trimmed = line.substr(0, line.find_last_not_of(spaces) + 1);
    const size_t backslashes = trimmed.size() - (trimmed.find_last_not_of('\\') + 1);
    return backslashes % 2 == 1 ? trimmed.size() - 1 : npos;
}

void append_unescaped(std::string& text, std::string_view piece) {
    for (size_t at = 0; at < piece.size(); ++at) {
        if (piece[at] == '\\') ++at;
        text += piece.substr(at, 1);
    }
}

bool is_key_character(unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.';
}

}  // namespace

std::vector<Line> logical_lines(std::string_view text) {
    std::vector<Line> lines;
    for (unsigned number = 1; !text.empty();) {
        Line line{number, {}};
        for (size_t continuation = 0; continuation != npos && !text.empty(); ++number) {
            const size_t end = std::min(text.find('\n'), text.size());
            const std::string_view piece = without_comment(text.substr(0, end));
            text.remove_prefix(std::min(end + 1, text.size()));
            continuation = find_continuation(piece);
            append_unescaped(line.text, piece.substr(0, continuation));
        }
        line.text.erase(line.text.find_last_not_of(spaces) + 1);
        if (!line.text.empty()) lines.push_back(std::move(line));
    }
    return lines;
}

std::string escape_line(std::string_view text) {
    std::string line;
    for (const char c : text) {
        if (c == '\\' || c == '#') line += '\\';
        line += c;
    }
    return line + '\n';
}

std::optional<Assignment> parse_assignment(std::string_view line) {
    line = skip_spaces(line);
    const std::string_view key(line.begin(), std::ranges::find_if_not(line, is_key_character));
    line = skip_spaces(line.substr(key.size()));
    if (line.find_first_of("-*+/") == 0) line.remove_prefix(1);  // slurm.conf takes += and its like for =
    if (key.empty() || !line.starts_with('=')) return std::nullopt;
    line = skip_spaces(line.substr(1));
    if (line.empty()) return std::nullopt;

    const size_t quote = line.starts_with('"') ? line.find('"', 1) : npos;
    if (quote != npos && ends_word(line.substr(quote + 1))) {
        return Assignment{key, line.substr(1, quote - 1), line.substr(quote + 1)};
    }
    const std::string_view value = line.substr(0, line.find_first_of(spaces));
    return Assignment{key, value, line.substr(value.size())};
}

std::optional<std::string_view> parse_include(std::string_view line) {
    constexpr std::string_view word = "include";
    if (!sys::equal_ignoring_case(line.substr(0, word.size()), word)) return std::nullopt;
    line.remove_prefix(word.size());
    return ends_word(line) ? std::optional(skip_spaces(line)) : std::nullopt;
}

}  // namespace cleanstep::rules
