#include "tools/cleanstep/sweep/proofs.h"

#include <algorithm>

#include "common/state/script_log.h"
#include "common/state/site_check.h"

namespace cleanstep::sweep {
namespace {

using namespace std::chrono_literals;
using enum Objection::Lasts;
using state::ScriptKind;
using state::ScriptRun;

std::optional<cgroup::Version> cgroup_version(const Pass& pass, std::span<state::Incident* const> incidents) {
    for (const state::Incident* const incident : incidents) {
        if (incident->is_of_step()) return incident->lease.cgroup.hierarchy.version;
    }
    return pass.leases.empty() ? std::nullopt : std::optional(pass.leases.front().cgroup.hierarchy.version);
}

// Slurm does not report the failure of a script on a node that is drained already.
class ScriptResults {
public:
    ScriptResults(Pass& pass, std::span<state::Incident* const> incidents, std::span<const ScriptRun> runs)
        : pass_(pass), incidents_(incidents), runs_(runs) {}

    Result<std::optional<Objection>> judge() {
        if (const ScriptRun* const failed = find_failure())
            return Objection{describe_failure(*failed), for_good};
        if (const ScriptRun* const open = find_unfinished()) {
            if (is_running(*open)) return Objection{describe(*open) + " is running", briefly};
            return unseen(describe(*open));
        }
        const slurm::SitePolicy policy = pass_.controller.policy();
        if (policy.has_prolog && runs_.empty()) return unseen("a prolog");
        for (const state::Incident* const incident : incidents_) {
            const state::Lease& lease = incident->lease;
            if (incident->script || !policy.has_epilog || lease.boot_id != pass_.boot.id ||
                has_epilog_of(lease))
                continue;
            // The epilog of a job that runs on is Slurm's to judge, once the node is back.
            if (TRY(pass_.controller.has_job_ended(lease.job))) {
                return unseen(sys::format("the epilog of job {}", lease.job));
            }
        }
        return std::nullopt;
    }

    // A script's own failure tells more than that of the whole.
    [[nodiscard]] const ScriptRun* find_failure() const {
        const ScriptRun* found = nullptr;
        for (const ScriptRun& run : runs_) {
            if (!run.has_failed() || run.ended_ms < drained_ms() - state::slowest_failure_report.count())
                continue;
            if (found == nullptr || found->name == state::all_scripts) found = &run;
        }
        return found;
    }

private:
    // A site's own ResumeCheck stands in for such a result.
    [[nodiscard]] std::optional<Objection> unseen(const std::string& script) const {
        if (!pass_.settings.resume_check.value.empty()) return std::nullopt;
        return Objection{sys::format("the result of {} was not seen", script), briefly};
    }

    // Custody of the first release does not say when the node was last in service.
    [[nodiscard]] int64_t drained_ms() const {
        const int64_t known = pass_.ledger.custody->in_service_ms;
        return known != 0 || incidents_.empty() ? known : incidents_.front()->opened_ms;
    }

    // The clock may have been set since the boot.
    [[nodiscard]] int64_t boot_ms() const {
        int64_t time = pass_.boot.time_ms;
        for (const state::Incident* const incident : incidents_) {
            if (incident->lease.boot_id != pass_.boot.id) time = std::max(time, incident->opened_ms);
        }
        return time;
    }

    // Slurm runs an epilog again whose slurmd died under it. An older loss was not hidden by the drain.
    [[nodiscard]] const ScriptRun* find_unfinished() const {
        for (auto run = runs_.begin(); run != runs_.end(); ++run) {
            if (run->name != state::all_scripts || run->ended_ms != 0 || run->started_ms < boot_ms())
                continue;
            const auto repeats = [&](const ScriptRun& later) {
                return later.job == run->job && later.kind == run->kind && later.name == run->name;
            };
            if (std::any_of(run + 1, runs_.end(), repeats)) continue;
            if (is_running(*run) || run->started_ms >= drained_ms() - state::slowest_failure_report.count())
                return &*run;
        }
        return nullptr;
    }

    [[nodiscard]] bool has_epilog_of(const state::Lease& lease) const {
        return std::ranges::any_of(runs_, [&](const ScriptRun& run) {
            return run.job == lease.job && run.kind == ScriptKind::epilog && run.name == state::all_scripts &&
                   run.ended_ms / std::milli::den >= lease.created;
        });
    }

    Pass& pass_;
    std::span<state::Incident* const> incidents_;
    std::span<const ScriptRun> runs_;
};

Result<std::optional<Objection>> judge_processes(Pass& pass, std::span<state::Incident* const> incidents) {
    const auto stragglers = TRY(find_stragglers(pass.options.node, cgroup_version(pass, incidents), {}));
    if (stragglers.empty()) return std::nullopt;
    const Straggler& first = stragglers.front();
    pass.follow_up.watch.push_back(first.pid);
    return Objection{
        sys::format("{}, process {}, has not ended either", sys::printable(first.name), first.pid),
        while_it_applies};
}

void judge_check(Pass& pass, std::optional<bool> checked, Proofs& proofs) {
    const std::vector<std::string> command = check_command(pass);
    if (command.empty() || checked.value_or(false)) return;
    const bool is_health_check = pass.settings.resume_check.value.empty();
    const int64_t wait_ms = pass.ledger.custody->check_due_ms - sys::now_ms();
    if (is_health_check && !gives_verdict(command.front())) {
        proofs.check = {sys::format("if HealthCheckProgram exits with an error on a sick node, write "
                                    "ResumeCheck={} in cleanstep.conf",
                                    sys::printable(command.front())),
                        while_it_applies};
    } else if (checked.has_value() || wait_ms > 0) {
        proofs.check = {sys::format("{} failed, and is tried again", is_health_check ? "NHC" : "ResumeCheck"),
                        while_it_applies};
        pass.follow_up.again_within(std::chrono::milliseconds(wait_ms));
    } else {
        proofs.is_check_due = true;
    }
}

}  // namespace

Result<Proofs> gather_proofs(Pass& pass, std::span<state::Incident* const> incidents,
                             std::optional<bool> checked, std::vector<ScriptRun>& runs) {
    Proofs proofs;
    proofs.processes = TRY(judge_processes(pass, incidents));
    judge_check(pass, checked, proofs);
    // Last, so that a script has the least time to fail unseen.
    runs = TRY(read_script_runs(pass.ledger.directory()));
    ScriptResults results(pass, incidents, runs);
    proofs.scripts = TRY(results.judge());
    if (const ScriptRun* const failed = results.find_failure()) proofs.failed_script = failed->kind;
    return proofs;
}

Result<bool> has_stuck_step_without_hook(const Pass& pass, std::span<state::Incident* const> incidents) {
    std::vector<state::Lease> hooked = pass.leases;
    std::erase_if(hooked, std::not_fn(&state::Lease::has_hook));
    return std::ranges::any_of(
        TRY(find_stragglers(pass.options.node, cgroup_version(pass, incidents), hooked)),
        [](const Straggler& straggler) { return !straggler.membership.empty(); });
}

std::vector<std::string> check_command(const Pass& pass) {
    const std::string& own = pass.settings.resume_check.value;
    if (!own.empty()) return state::split_command(own).value_or(std::vector{own});
    const std::string health_check = pass.controller.policy().health_check;
    return health_check.empty() ? std::vector<std::string>{} : std::vector{health_check};
}

}  // namespace cleanstep::sweep
