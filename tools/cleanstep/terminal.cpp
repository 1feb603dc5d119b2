#include "tools/cleanstep/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "common/sys/file.h"

namespace cleanstep::tool {
namespace {

constexpr size_t gap = 2;
constexpr size_t narrowest_last_column = 20;

std::string_view environment(const char* name) {
    const char* const value = std::getenv(name);
    return value == nullptr ? "" : value;
}

// Of every column but each row's last.
std::vector<size_t> column_widths(const std::vector<Row>& rows, std::vector<size_t> widths) {
    for (const Row& row : rows) {
        for (size_t column = 0; column + 1 < row.size(); ++column) {
            if (column == widths.size()) widths.push_back(0);
            widths[column] = std::max(widths[column], row[column].text.size());
        }
    }
    return widths;
}

size_t widest_last_cell(const std::vector<Row>& rows) {
    size_t widest = 0;
    for (const Row& row : rows) widest = std::max(widest, row.empty() ? 0 : row.back().text.size());
    return widest;
}

}  // namespace

Terminal Terminal::detect() {
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return {};
    return {.width = size.ws_col > 0 ? size.ws_col : 80,
            .colour = environment("NO_COLOR").empty() && environment("TERM") != "dumb"};
}

void Page::heading(std::string_view text) {
    if (!text_.empty()) blank_line();
    paragraph({std::string(text), Style::heading});
}

void Page::table(const std::vector<std::string>& titles, std::vector<Row> rows, size_t indent) {
    Row& top = *rows.emplace(rows.begin());
    for (const std::string& title : titles) top.emplace_back(title, Style::faint);
    table(rows, indent);
}

void Page::table(const std::vector<Row>& rows, size_t indent, std::vector<size_t> least_widths) {
    const size_t limit = terminal_.width.value_or(SIZE_MAX);
    const std::vector<size_t> widths = column_widths(rows, std::move(least_widths));
    const size_t last_needs = std::min(widest_last_cell(rows), narrowest_last_column);
    indent = std::min(indent, limit / 2);

    for (const Row& row : rows) {
        size_t filled = 0;  // of this line
        size_t start = indent;
        for (size_t column = 0; column < row.size(); ++column) {
            const size_t needs = column + 1 < row.size() ? widths[column] : last_needs;
            const bool moves_down = column > 0 && start + needs > limit;
            if (moves_down) start = std::min(indent + 2 * gap, limit / 2);
            if (!row[column].text.empty()) {
                if (filled > start) {
                    text_ += '\n';
                    filled = 0;
                }
                text_.append(start - filled, ' ');
                append_wrapped(row[column], start);
                filled = start + row[column].text.size();
            }
            if (moves_down && row[column].text.empty() && filled > 0) filled = SIZE_MAX;
            start += needs + gap;
        }
        text_ += '\n';
    }
}

void Page::append_wrapped(const Cell& cell, size_t column) {
    const size_t room = terminal_.width.value_or(SIZE_MAX) - column;
    std::string_view rest = cell.text;
    while (rest.size() > room) {
        const size_t space = rest.rfind(' ', room);
        const bool at_space = space != std::string_view::npos && space > 0;
        append(rest.substr(0, at_space ? space : room), cell.style);
        rest.remove_prefix(at_space ? space + 1 : room);
        text_.append("\n").append(column, ' ');
    }
    append(rest, cell.style);
}

void Page::append(std::string_view text, Style style) {
    constexpr std::array<std::string_view, 6> codes{"",         "\033[1m",    "\033[32m",
                                                    "\033[33m", "\033[1;31m", "\033[2m"};
    const bool styled = terminal_.colour && style != Style::plain;
    if (styled) text_ += codes.at(static_cast<size_t>(style));
    const size_t start = text_.size();
    text_ += text;
    for (char& c : std::span(text_).subspan(start)) c = c >= ' ' && c <= '~' ? c : '?';
    if (styled) text_ += "\033[0m";
}

Result<> Page::print() const {
    return sys::write_all(STDOUT_FILENO, text_);
}

Result<> print_json(const Json& json) {
    constexpr bool ascii_only = true;
    const std::string text = json.dump(2, ' ', ascii_only, Json::error_handler_t::replace);
    return sys::write_all(STDOUT_FILENO, text + '\n');
}

}  // namespace cleanstep::tool
