#include "plugins/spank_x11guard/slurmd.h"

#include "common/rules/gather.h"
#include "common/rules/table.h"
#include "common/slurm/in_force.h"
#include "common/slurm/log.h"

namespace cleanstep::guard {
namespace {

// Values are Slurm's own. The files give each its line, and supply what Slurm does not export.
rules::Facts gather() {
    const rules::Files files = rules::files_on_disk();
    rules::Facts facts = rules::read_slurm_files(slurm::path_in_force(), slurm::dialect(), files);
    facts.slurm.adopt(slurm::values_in_force());
    facts.settings = state::load_settings();
    rules::add_plugstack(facts, files);
    rules::add_machine(facts, files);
    return facts;
}

void log(const rules::Finding& finding) {
    const std::string words =
        sys::format("[{}] {}: {} {}", finding.id, finding.subject(), finding.problem, finding.fix);
    if (finding.ignored) {
        slurm::log_debug("ignored {}", words);
    } else if (finding.level == rules::Level::refuse) {
        slurm::log_error("refused {} {}", words, finding.how_to_silence());
    } else {
        slurm::log_info("warning {}", words);
    }
}

}  // namespace

Result<> judge_slurmd() {
    const rules::Facts facts = gather();
    for (const Error& error : facts.unread) slurm::log_info("not judged: {}", error.message);
    const std::vector<rules::Finding> findings = rules::judge(facts, rules::Occasion::start_of_slurmd);
    for (const rules::Finding& finding : findings) log(finding);

    const size_t refusals = rules::count_in_force(findings, rules::Level::refuse);
    if (refusals == 0) return {};
    return fail(EINVAL, "x11guard refuses this configuration, for the {} above",
                refusals == 1 ? "reason" : sys::format("{} reasons", refusals));
}

}  // namespace cleanstep::guard
