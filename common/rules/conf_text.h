#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The syntax that slurm.conf and cgroup.conf share. It is as strict as Slurm, so as to give its verdict.
namespace cleanstep::rules {

struct Line {
    unsigned number;  // where it begins
    std::string text;
};

// Joins continued lines, drops comments and blank lines, and resolves backslash escapes.
std::vector<Line> logical_lines(std::string_view text);

// The physical line that logical_lines() reads as this text.
std::string escape_line(std::string_view text);

struct Assignment {
    std::string_view key;
    std::string_view value;  // without its quotes
    std::string_view rest;   // of the line
};

// The Key=Value at the start of a logical line.
std::optional<Assignment> parse_assignment(std::string_view line);

// All that follows the word Include, if the line begins with it.
std::optional<std::string_view> parse_include(std::string_view line);

}  // namespace cleanstep::rules
