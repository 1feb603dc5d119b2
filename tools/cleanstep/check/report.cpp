#include <algorithm>
#include <array>

#include "common/rules/rules.h"
#include "tools/cleanstep/check/check.h"
#include "tools/cleanstep/terminal.h"

namespace cleanstep::tool {
namespace {

using rules::Finding;
using rules::Level;

constexpr int json_format = 1;
constexpr size_t indent = 4;
constexpr std::array level_names{"refuse", "warn", "note"};

void add_finding(Page& page, const Finding& finding) {
    const auto headline = [&](std::string_view word, Style style) {
        page.paragraph({sys::format("{} [{}] {}", word, finding.id, finding.subject()), style});
    };
    if (finding.ignored) {
        headline("ignored", Style::faint);
    } else {
        const bool refuses = finding.level == Level::refuse;
        const bool warns = finding.level == Level::warn;
        headline(refuses ? "refused"
                 : warns ? "warning"
                         : "note",
                 refuses ? Style::bad
                 : warns ? Style::warning
                         : Style::plain);
        page.paragraph(finding.problem, indent);
        page.paragraph(finding.fix, indent);
        if (refuses && !finding.stops_slurm) page.paragraph({finding.how_to_silence(), Style::faint}, indent);
    }
    page.blank_line();
}

void add_own_lines(Page& page, const rules::Facts& facts) {
    std::string on;
    std::string off;
    for (const rules::OwnLine& line : rules::find_own_lines(facts)) {
        std::string& list = line.is_in_force ? on : off;
        list += sys::format("{}{}", list.empty() ? "" : ", ", line.name);
        if (line.is_in_force) list += sys::format(" ({})", line.setting.place.describe());
    }
    if (on.empty()) return page.paragraph("cleanstep is off: none of its three lines is in force.");
    page.paragraph(sys::format("In force: {}.{}", on, off.empty() ? "" : " Not in force: " + off + "."));
}

Json as_json(const Finding& finding) {
    const rules::Place& place = finding.place;
    return {
        {"id", finding.id},
        {"level", level_names.at(static_cast<size_t>(finding.level))},
        {"ignored", finding.ignored},
        {"file", place.file.empty() ? Json() : Json(sys::printable(place.file))},
        {"line", place.line == 0 ? Json() : Json(place.line)},
        {"setting", finding.setting},
        {"problem", finding.problem},
        {"fix", finding.fix},
    };
}

}  // namespace

Result<> print_findings(const std::vector<Finding>& findings, const rules::Facts& facts, Terminal terminal) {
    Page page(terminal);
    for (const Finding& finding : findings) add_finding(page, finding);
    add_own_lines(page, facts);
    const size_t refusals = rules::count_in_force(findings, Level::refuse);
    const size_t warnings = rules::count_in_force(findings, Level::warn);
    page.paragraph(
        {sys::format("{}{}: {}, {}.", sys::printable(facts.slurm.path), facts.machine ? "" : " (files only)",
                     sys::counted(refusals, "refusal"), sys::counted(warnings, "warning")),
         refusals + warnings == 0 ? Style::good : Style::plain});
    return page.print();
}

Result<> print_findings_as_json(const std::vector<Finding>& findings, const rules::Facts& facts) {
    Json list = Json::array();
    std::ranges::transform(findings, std::back_inserter(list), as_json);
    Json in_force;
    for (const rules::OwnLine& line : rules::find_own_lines(facts))
        in_force[std::string(line.name)] = line.is_in_force;
    return print_json({
        {"in_force", std::move(in_force)},
        {"format", json_format},
        {"slurm_conf", sys::printable(facts.slurm.path)},
        {"local", facts.machine.has_value()},
        {"refusals", rules::count_in_force(findings, Level::refuse)},
        {"warnings", rules::count_in_force(findings, Level::warn)},
        {"findings", std::move(list)},
    });
}

}  // namespace cleanstep::tool
