#include <algorithm>

#include "common/recover/incidents.h"
#include "common/recover/standing.h"

namespace cleanstep::recover {

using namespace std::chrono_literals;

Result<> explain_script_failures(Pass& pass) {
    if (pass.failed_scripts.empty()) return {};
    const FailedScript newest = std::ranges::max(pass.failed_scripts, {}, &FailedScript::ended_ms);
    const slurm::NodeView node = TRY(pass.controller.look());
    const std::chrono::milliseconds age(now_ms() - newest.ended_ms);
    if (!node.drained && !node.failed && !node.down && age < slowest_failure_report) {
        pass.follow_up.again_within(std::max<Duration>(age, 200ms));
        return {};
    }

    if (node.drained && lacks_cause_of_script_failure(node.reason)) {
        const std::string reason = make_reason(newest.words, heading_of_failure(newest.script.kind));
        pass.kept_out = newest.words;
        // Draining again would undo an admin's resume.
        if (!pass.ledger.is_dry_run()) TRY(pass.controller.change(slurm::NodeChange::reason_only, reason));
        pass.ledger.info((pass.ledger.is_dry_run() ? "would set the reason: " : "set the reason: ") + reason);
    }
    for (const FailedScript& failed : pass.failed_scripts) {
        pass.ledger.info(failed.words);
        pass.done.push_back({state::Deed::script_failed, failed.script.job,
                             std::string(name_of(failed.script.kind)), std::nullopt, failed.words});
        if (failed.incident != nullptr) clear_incident(pass, *failed.incident, "");
        if (!pass.ledger.is_dry_run()) TRY(remove_open_script(pass.ledger.directory(), failed.script));
    }
    return {};
}

}  // namespace cleanstep::recover
