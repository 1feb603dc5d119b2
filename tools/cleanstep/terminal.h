#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/clients/json.h"
#include "common/sys/result.h"

namespace cleanstep::tool {

enum class Style { plain, heading, good, warning, bad, faint };

struct Terminal {
    std::optional<size_t> width;  // none for a file or a pipe: lines are then left whole, for grep
    bool colour = false;

    // Standard output. Colour needs a terminal that is not TERM=dumb, and NO_COLOR unset or empty.
    static Terminal detect();
};

struct Cell {
    Cell(std::string words, Style look = Style::plain) : text(std::move(words)), style(look) {}
    Cell(const char* words, Style look = Style::plain) : text(words), style(look) {}

    std::string text;
    Style style;
};

using Row = std::vector<Cell>;

// Text laid out for a person. Nothing is ever cut off: what does not fit is wrapped. Pass hostile text
// through sys::printable() first; any byte that is still not printable ASCII is shown as '?'.
class Page {
public:
    explicit Page(Terminal terminal = Terminal::detect()) : terminal_(terminal) {}

    // With an empty line before it, unless it is first.
    void heading(std::string_view text);
    void blank_line() { text_ += '\n'; }
    void paragraph(const Cell& cell, size_t indent = 0) { table({{cell}}, indent); }

    // Aligned columns, of which the last wraps. Where that leaves it too little room, it goes below the
    // others. Without titles this also serves for "label  value" lines.
    void table(const std::vector<Row>& rows, size_t indent = 0, std::vector<size_t> least_widths = {});
    void table(const std::vector<std::string>& titles, std::vector<Row> rows, size_t indent = 0);

    [[nodiscard]] const std::string& text() const { return text_; }
    Result<> print() const;

private:
    void append(std::string_view text, Style style);
    void append_wrapped(const Cell& cell, size_t column);

    Terminal terminal_;
    std::string text_;
};

// Indented, and ASCII only.
Result<> print_json(const Json& json);

}  // namespace cleanstep::tool
