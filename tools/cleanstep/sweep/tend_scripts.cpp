// Explains the prologs and epilogs that are slow, and finds those that are blocked or have failed.
#include <algorithm>

#include "tools/cleanstep/sweep/incidents.h"
#include "tools/cleanstep/sweep/standing.h"

namespace cleanstep::sweep {
namespace {

using namespace std::chrono_literals;
using diagnose::Cause;
using state::ScriptRun;
using state::Trouble;
using std::chrono::milliseconds;

// A network file system wakes a caller now and then to try its server again.
constexpr milliseconds between_retries = 2s;

// One job's whole prolog or epilog.
class Script {
public:
    Script(Pass& pass, const state::OpenScript& open, std::span<const ScriptRun> all_runs,
           state::Incident* incident)
        : pass_(pass), open_(open), incident_(incident) {
        for (const ScriptRun& run : all_runs) {
            if (run.job != open.job || run.kind != open.kind || run.started_ms < open.started_ms) continue;
            if (run.name == state::all_scripts) {
                // A requeued job has run it again.
                if (run.started_ms != open.started_ms) break;
                whole_ = &run;
            } else if (run.ended_ms == 0) {
                running_ = &run;
            } else if (run.has_failed() && failed_ == nullptr) {
                failed_ = &run;
            }
        }
    }

    Result<> tend() {
        if (whole_ == nullptr || whole_->ended_ms != 0) return tend_ended();
        const Duration timeout = pass_.controller.policy().unkillable_timeout;
        const milliseconds age(now_ms() - open_.started_ms);
        const milliseconds slow_after = open_.slow_after(pass_.controller.policy().unkillable_timeout);
        if (incident_ == nullptr && age < slow_after) {
            pass_.scripts.push_back(open_);
            pass_.follow_up.again_within(slow_after - age);
            return {};
        }
        if ((incident_ == nullptr || incident_->trouble == Trouble::slow) && !is_look_due(pass_, incident_)) {
            pass_.scripts.push_back(open_);
            return {};
        }
        const std::vector<pid_t> pids = find_script_processes(pass_.ledger.directory(), *whole_, running_);
        if (pids.empty()) return tend_ended();
        pass_.scripts.push_back(open_);
        const auto processes = TRY(look_at(pass_, pids));
        const bool is_blocked =
            !processes.empty() && processes.front().threads.front().is_held_by_mount_or_device();

        if (incident_ != nullptr && incident_->trouble == Trouble::blocked_script && !is_blocked)
            clear_incident(pass_, *std::exchange(incident_, nullptr), "it is no longer blocked");
        const bool is_first_look = incident_ == nullptr && age < timeout * 3 / 4;
        if (incident_ == nullptr) incident_ = &record_slow(pass_, *whole_);
        name_script(running_, processes);
        update_diagnosis(pass_, *incident_, processes);
        if (!is_blocked) incident_->standstill = {};
        if (is_blocked && incident_->trouble == Trouble::slow &&
            time_blocked(processes.front().threads.front(), is_first_look) >= timeout) {
            incident_ = &promote(pass_, *incident_, Trouble::blocked_script);
            pass_.ledger.note(*incident_,
                              "it has been blocked for UnkillableStepTimeout: " + incident_->summary);
        }
        if (incident_->trouble == Trouble::blocked_script) {
            pass_.report_stuck(*incident_);
            pass_.follow_up.watch.push_back(processes.front().pid);
        } else {
            plan_next_look(pass_, *incident_, time_to_last_look());
        }
        return {};
    }

private:
    void name_script(const ScriptRun* run, std::span<const diagnose::Diagnosis> processes = {}) {
        ScriptRun& script = *incident_->script;
        script = run != nullptr ? *run : *whole_;
        script.started_ms = open_.started_ms;
        const auto runs_hooks = [&](const diagnose::Diagnosis& process) {
            return process.name == "slurmstepd" && process.pid != whole_->pid;
        };
        if (run == nullptr && std::ranges::any_of(processes, runs_hooks)) script.name = state::spank_hooks;
    }

    // What is blocked at the first look is taken to have been so from the start.
    Duration time_blocked(const diagnose::Thread& thread, bool is_first_look) {
        const milliseconds since_last_look(now_ms() - incident_->standstill.seen_ms);
        const auto retries = thread.cause == Cause::network_file_system
                                 ? static_cast<uint64_t>(since_last_look / between_retries)
                                 : 0;
        return measure_standstill(*incident_, thread.id, thread.system_call + ' ' + thread.file, retries,
                                  is_first_look ? open_.started_ms : now_ms());
    }

    // Slurm's timeout ends the processes that would tell why it ran out.
    [[nodiscard]] Duration time_to_last_look() const {
        const int64_t started_ms = running_ != nullptr ? running_->started_ms : open_.started_ms;
        const milliseconds left = milliseconds(started_ms - now_ms()) + open_.timeout - 1s;
        return open_.timeout != 0s && left > 100ms ? left : Duration::max();
    }

    [[nodiscard]] std::string account_of(const ScriptRun& failed) const {
        if (open_.timeout == 0s || milliseconds(failed.ended_ms - failed.started_ms) < open_.timeout)
            return describe_failure(failed);
        const bool is_explained = incident_ != nullptr && !incident_->summary.empty();
        return sys::format("{} ran out of time after {} s{}", describe(failed), open_.timeout.count(),
                           is_explained ? ": " + incident_->summary : "");
    }

    // A script can succeed while what it ran in the background still hangs. 0 if nothing does.
    Result<pid_t> find_still_blocked() {
        if (incident_ == nullptr || incident_->trouble != Trouble::blocked_script) return 0;
        for (const diagnose::Diagnosis& then : incident_->processes) {
            if (then.threads.empty() || !then.threads.front().is_held_by_mount_or_device()) continue;
            for (const diagnose::Diagnosis& now : TRY(look_at(pass_, {&then.pid, 1}))) {
                if (now.name == then.name && now.threads.front().is_held_by_mount_or_device()) return now.pid;
            }
        }
        return 0;
    }

    Result<> tend_ended() {
        const ScriptRun* const failed = whole_ == nullptr || !whole_->has_failed() ? nullptr
                                        : failed_ != nullptr                       ? failed_
                                                                                   : whole_;
        if (const pid_t blocked = failed == nullptr ? TRY(find_still_blocked()) : 0) {
            pass_.report_stuck(*incident_);
            pass_.follow_up.watch.push_back(blocked);
            return {};
        }
        const std::string account = failed != nullptr ? account_of(*failed) : "";
        if (failed != nullptr && incident_ != nullptr) name_script(failed);
        // On a node that we have drained, the reason names the failure as why it stays so.
        if (failed != nullptr && (incident_ == nullptr || incident_->trouble == Trouble::slow)) {
            // Its daemon is about to mark it.
            if (open_.has_failed || !is_running(*whole_))
                pass_.failed_scripts.push_back({open_, whole_->ended_ms, account, incident_});
            return {};
        }
        if (failed != nullptr)
            pass_.done.push_back({state::Deed::script_failed, open_.job, std::string(name_of(open_.kind)),
                                  std::nullopt, account});
        if (incident_ != nullptr) {
            const bool has_ended = whole_ != nullptr && whole_->ended_ms != 0;
            clear_incident(pass_, *incident_,
                           failed != nullptr ? account
                           : has_ended       ? "it has succeeded"
                                             : "its end was not seen");
        }
        return pass_.ledger.is_dry_run() ? Result<>{} : remove_open_script(pass_.ledger.directory(), open_);
    }

    Pass& pass_;
    const state::OpenScript& open_;
    state::Incident* incident_;
    const ScriptRun* whole_ = nullptr;
    const ScriptRun* running_ = nullptr;
    const ScriptRun* failed_ = nullptr;
};

}  // namespace

Result<> tend_scripts(Pass& pass) {
    std::vector<std::pair<state::OpenScript, state::Incident*>> scripts;
    for (const state::OpenScript& open : TRY(read_open_scripts(pass.ledger.directory())))
        scripts.emplace_back(open, nullptr);
    for (state::Incident& incident : pass.ledger.incidents) {
        if (!incident.script || incident.cleared_ms) continue;
        const ScriptRun& run = *incident.script;
        const auto found = std::ranges::find_if(scripts, [&](const auto& entry) {
            return entry.first.job == run.job && entry.first.kind == run.kind &&
                   entry.first.started_ms == run.started_ms;
        });
        if (found == scripts.end()) {
            scripts.emplace_back(state::OpenScript{run.job, run.kind, run.started_ms}, &incident);
        } else {
            found->second = &incident;
        }
    }
    if (scripts.empty()) return {};
    const std::vector<ScriptRun> runs = TRY(read_script_runs(pass.ledger.directory()));
    for (const auto& [open, incident] : scripts) TRY(Script(pass, open, runs, incident).tend());
    return {};
}

Result<> explain_script_failures(Pass& pass) {
    if (pass.failed_scripts.empty()) return {};
    const FailedScript newest = std::ranges::max(pass.failed_scripts, {}, &FailedScript::ended_ms);
    const slurm::NodeView node = TRY(pass.controller.look());
    const std::chrono::milliseconds age(now_ms() - newest.ended_ms);
    if (!node.drained && !node.failed && !node.down && age < state::slowest_failure_report) {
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

}  // namespace cleanstep::sweep
