#include "common/rules/conf_text.h"
#include "tools/cleanstep/check/check.h"
#include "tools/cleanstep/check/rejection.h"
#include "tools/cleanstep/slurm/trial.h"

namespace cleanstep::tool {
namespace {

// For what Slurm's parser looks up on the machine, values that every machine has.
const char* stand_in(std::string_view key) {
    if (sys::equal_ignoring_case(key, "SlurmUser")) return "SlurmUser=root";
    if (sys::equal_ignoring_case(key, "SlurmdUser")) return "SlurmdUser=root";
    if (sys::equal_ignoring_case(key, "PluginDir")) return "PluginDir=/";
    return nullptr;
}

std::string flatten(const rules::Config& config, bool for_this_machine) {
    std::string text;
    for (const rules::Setting& setting : config.settings) {
        const char* const other = for_this_machine ? nullptr : stand_in(setting.key);
        text += rules::escape_line(other == nullptr
                                       ? setting.text
                                       : other + std::string(rules::parse_assignment(setting.text)->rest));
    }
    if (!for_this_machine && config.get("PluginDir").value.empty()) text += stand_in("PluginDir");
    return text + '\n';
}

}  // namespace

Result<> ask_slurm(rules::Facts& facts, bool for_this_machine) {
    slurm::Trial main = TRY(slurm::try_slurm_conf(flatten(facts.slurm, for_this_machine)));
    if (main.values) {
        const auto stood_in = [&](const slurm::Value& value) { return stand_in(value.key) != nullptr; };
        if (!for_this_machine) std::erase_if(*main.values, stood_in);
        facts.slurm.adopt(*main.values);
    } else {
        facts.rejections.push_back(rules::explain_rejection(main.log, facts.slurm, slurm::trial_file));
    }

    const slurm::Trial cgroup = TRY(slurm::try_cgroup_conf(facts.slurm.path));
    if (!cgroup.values) {
        facts.rejections.push_back(rules::explain_rejection(cgroup.log, facts.cgroup, slurm::trial_file));
    }
    return {};
}

}  // namespace cleanstep::tool
