#include "tools/cleanstep/sweep/reboot.h"

#include <algorithm>

#include "tools/cleanstep/diagnose/stack.h"
#include "tools/cleanstep/sweep/incidents.h"

namespace cleanstep::sweep {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

// After a reboot the node would hang on that server again, or not come up at all.
bool may_wait_for_server(const state::Incident* incident) {
    for (const diagnose::Diagnosis& process : incident->processes) {
        for (const diagnose::Thread& thread : process.threads) {
            if (thread.cause == diagnose::Cause::network_file_system ||
                (thread.mount && diagnose::is_remote(*thread.mount)) ||
                std::ranges::any_of(thread.candidates, diagnose::is_remote)) {
                return true;
            }
        }
    }
    return false;
}

// A job that is completing is no longer running for Slurm, but its epilog or stage-out is.
bool has_other_work(const Pass& pass, std::span<state::Incident* const> hung) {
    const auto is_of_hung_job = [&](const state::Lease& lease) {
        return std::ranges::any_of(hung,
                                   [&](const auto* incident) { return incident->lease.job == lease.job; });
    };
    const auto is_hung = [&](const state::OpenScript& script) {
        return std::ranges::any_of(hung, [&](const auto* incident) {
            return incident->script && incident->lease.job == script.job;
        });
    };
    const auto is_in_plugin = [](const state::Incident& incident) {
        const diagnose::Cause cause = incident.cause();
        return !incident.cleared_ms && (cause == diagnose::Cause::plugin || cause == diagnose::Cause::lock);
    };
    return !std::ranges::all_of(pass.leases, is_of_hung_job) || !std::ranges::all_of(pass.scripts, is_hung) ||
           std::ranges::any_of(pass.ledger.incidents, is_in_plugin);
}

}  // namespace

Reboot judge_reboot(Pass& pass) {
    const std::chrono::seconds after = pass.settings.reboot_after.value;
    if (after == 0s || !pass.settings.problems.empty() || pass.has_doubt ||
        !pass.controller.policy().can_reboot)
        return Reboot::none;
    std::vector<state::Incident*> hung = pass.stuck;
    std::erase_if(hung, [](const state::Incident* incident) { return !calls_for_drain(incident->trouble); });
    if (hung.empty() || std::ranges::any_of(hung, may_wait_for_server)) return Reboot::none;

    const int64_t began_ms = std::ranges::min(hung, {}, &state::Incident::opened_ms)->opened_ms;
    const milliseconds overdue = milliseconds(now_ms() - began_ms) - after;
    const bool was_asked = std::ranges::any_of(hung, &state::Incident::asked_for_reboot);
    // Nothing on the node tells when Slurm is done with the other jobs.
    if (!was_asked)
        pass.follow_up.again_within(overdue < 0s ? -overdue
                                                 : std::clamp<milliseconds>(overdue / 4, 2s, 1min));
    if (overdue < 0s || has_other_work(pass, hung)) return Reboot::none;
    return was_asked ? Reboot::asked : Reboot::due;
}

}  // namespace cleanstep::sweep
