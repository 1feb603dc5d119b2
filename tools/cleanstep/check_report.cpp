#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/cleanstep/check.h"
#include "tools/cleanstep/print_json.h"

namespace cleanstep::tool {
namespace {

using rules::Finding;
using rules::Level;

constexpr int json_format = 1;
constexpr size_t indent = 4;

void add_finding(Page& page, const Finding& finding) {
    const auto headline = [&](std::string_view word, Style style) {
        page.paragraph({sys::format("{} [{}] {}", word, finding.id, finding.subject()), style});
    };
    if (finding.ignored) {
        headline("ignored", Style::faint);
    } else {
        const bool refuses = finding.level == Level::refuse;
        headline(refuses ? "refused" : "warning", refuses ? Style::bad : Style::warning);
        page.paragraph(finding.problem, indent);
        page.paragraph(finding.fix, indent);
        if (refuses) page.paragraph({finding.how_to_silence(), Style::faint}, indent);
    }
    page.blank_line();
}

nlohmann::json as_json(const Finding& finding) {
    const rules::Place& place = finding.place;
    return {
        {"id", finding.id},
        {"level", finding.level == Level::refuse ? "refuse" : "warn"},
        {"ignored", finding.ignored},
        {"file", place.file.empty() ? nlohmann::json() : nlohmann::json(sys::printable(place.file))},
        {"line", place.line == 0 ? nlohmann::json() : nlohmann::json(place.line)},
        {"setting", finding.setting},
        {"problem", finding.problem},
        {"fix", finding.fix},
    };
}

}  // namespace

Result<> print_findings(const std::vector<Finding>& findings, const rules::Facts& facts, Terminal terminal) {
    Page page(terminal);
    for (const Finding& finding : findings) add_finding(page, finding);
    const size_t refusals = rules::count_in_force(findings, Level::refuse);
    const size_t warnings = rules::count_in_force(findings, Level::warn);
    page.paragraph(
        {sys::format("{}{}: {}, {}.", sys::printable(facts.slurm.path), facts.machine ? "" : " (files only)",
                     sys::counted(refusals, "refusal"), sys::counted(warnings, "warning")),
         refusals + warnings == 0 ? Style::good : Style::plain});
    return page.print();
}

Result<> print_findings_as_json(const std::vector<Finding>& findings, const rules::Facts& facts) {
    nlohmann::json list = nlohmann::json::array();
    std::ranges::transform(findings, std::back_inserter(list), as_json);
    return print_json({
        {"format", json_format},
        {"slurm_conf", sys::printable(facts.slurm.path)},
        {"local", facts.machine.has_value()},
        {"refusals", rules::count_in_force(findings, Level::refuse)},
        {"warnings", rules::count_in_force(findings, Level::warn)},
        {"findings", std::move(list)},
    });
}

}  // namespace cleanstep::tool
