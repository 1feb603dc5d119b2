#include "common/rules/table.h"

#include <algorithm>
#include <array>

#include "common/rules/rules.h"
#include "common/sys/text.h"

namespace cleanstep::rules {
namespace {

using enum Level;
using enum Rule::Trait;

// A site may still list it in IgnoreRules.
constexpr std::string_view retired_rule = "reaper-tracker";

Objections unknown_rule(const Facts& facts);

// clang-format off
constexpr auto table = std::to_array<Rule>({
    {"slurm-rejects", refuse, slurm_rejects, stops_slurm},
    {"x11-tracker", refuse, x11_tracker},
    {"contain-tracker", refuse, contain_tracker},
    {"cgroup-disabled", refuse, cgroup_disabled, stops_slurm},
    {"cgroup-hierarchy", refuse, cgroup_hierarchy, stops_slurm},
    {"slurmd-user", refuse, slurmd_user, stops_slurm},
    {"shared-freezer", refuse, shared_freezer},
    {"memory-enforcers", refuse, memory_enforcers, stops_slurm},
    {"script-unusable", refuse, script_unusable, may_pass_later},
    {"program-unusable", refuse, program_unusable, may_pass_later},
    {"serial-in-job", refuse, serial_in_job},
    {"settings-invalid", refuse, settings_invalid},
    {"plugin-name", refuse, plugin_name, stops_slurm},
    {"plugin-missing", refuse, plugin_missing, stops_slurm},
    {"plugin-version", refuse, plugin_version, stops_slurm},
    {"plugin-typo", refuse, plugin_typo, stops_slurm},
    {"half-rollout", warn, half_rollout},
    {"no-return", warn, no_return},
    {"weak-tracker", warn, weak_tracker},
    {"script-pattern", warn, script_pattern},
    {"script-private", warn, script_private},
    {"path-unchecked", warn, path_unchecked},
    {"script-timeout", warn, script_timeout},
    {"resume-check", warn, resume_check_missing},
    {"reboot-after", warn, reboot_after},
    {"unkillable-timeout", warn, unkillable_timeout},
    {"constrain-unused", warn, constrain_unused},
    {"adopt-contain", warn, adopt_contain},
    {"adopt-task-cgroup", warn, adopt_task_cgroup},
    {"adopt-systemd", warn, adopt_systemd},
    {"ignore-systemd", warn, ignore_systemd},
    {"no-init", warn, no_init},
    {"guard-optional", warn, guard_optional},
    {"node-topology", warn, node_topology},
    {"unknown-rule", warn, unknown_rule},
    {"auto-resume", note, auto_resume_off},
    {"shared-shm", note, shared_shm},
});
// clang-format on

Objections unknown_rule(const Facts& facts) {
    std::vector<std::string_view> ids;
    std::ranges::transform(table, std::back_inserter(ids), &Rule::id);
    const auto& ignored = facts.settings.ignore_rules;
    Objections objections;
    for (const std::string& id : ignored.value) {
        if (std::ranges::count(ids, id) > 0 || id == retired_rule) continue;
        objections.push_back({{ignored.source.file, ignored.source.line},
                              "IgnoreRules=" + excerpt(id),
                              "There is no such rule, so nothing is silenced.",
                              sys::format("The nearest id is {}.", sys::nearest_word(id, ids))});
    }
    return objections;
}

}  // namespace

std::string Finding::subject() const {
    return place.describe() + (place.file.empty() || setting.empty() ? "" : ": ") + setting;
}

std::string Finding::how_to_silence() const {
    return sys::format("To silence this rule, write IgnoreRules={} in {}.", id, state::settings_path);
}

std::span<const Rule> all_rules() {
    return table;
}

std::vector<Finding> judge(const Facts& facts, Occasion occasion) {
    std::vector<Finding> findings;
    for (const Rule& rule : table) {
        if (rule.level == note && occasion == Occasion::start_of_slurmd) continue;
        const bool ignored = std::ranges::count(facts.settings.ignore_rules.value, rule.id) > 0;
        const Level level =
            rule.trait == may_pass_later && occasion == Occasion::start_of_slurmd ? warn : rule.level;
        for (Objection& objection : rule.apply(facts)) {
            findings.push_back({std::move(objection), rule.id, level, ignored, rule.trait == stops_slurm});
        }
    }
    return findings;
}

size_t count_in_force(const std::vector<Finding>& findings, Level level) {
    const auto counts = [&](const Finding& finding) { return finding.level == level && !finding.ignored; };
    return static_cast<size_t>(std::ranges::count_if(findings, counts));
}

}  // namespace cleanstep::rules
