#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "plugins/proctrack_lockedcgroup/slurmstepd/added_processes.h"
#include "plugins/proctrack_lockedcgroup/slurmstepd/step_account.h"
#include "plugins/proctrack_lockedcgroup/slurmstepd/step_cgroups.h"
#include "plugins/proctrack_lockedcgroup/slurmstepd/step_lease.h"

namespace cleanstep::tracker {

// The one step of a slurmstepd. Any thread may call any method at any time, destroy() during wait() too.
class StepTracker {
public:
    static Result<std::shared_ptr<StepTracker>> create(cs_step* record);

    StepTracker(cs_step* record, StepCgroups cgroups, std::unique_ptr<StepLease> lease)
        : record_(record),
          step_(cs_step_describe(record)),
          cgroups_(std::move(cgroups)),
          lease_(std::move(lease)) {}

    [[nodiscard]] const StepCgroups& cgroups() const { return cgroups_; }

    Result<> add(pid_t pid);
    Result<std::vector<pid_t>> list();
    Result<> signal(int number);

    // Returns when the step is empty, or just after Slurm's own timer has drained the node.
    Result<> wait();

    Result<> destroy();

private:
    Result<> clear_earlier_run();
    Result<> signal_recipients(int number);
    Result<> signal_everyone(int number);
    Result<> suspend();
    Result<> resume();
    Result<> kill();

    // Kills again and again until nothing is left (true) or the deadline has passed.
    bool kill_until_empty(sys::Deadline deadline);
    Result<bool> await_empty(sys::Deadline deadline, bool is_slow);
    Result<> kill_escaped_descendants(std::vector<pid_t>& dying);

    const cs_step* const record_;
    const cs_step_facts step_;
    const StepCgroups cgroups_;
    const std::unique_ptr<StepLease> lease_;
    AddedProcesses added_;
    StepAccount account_{*lease_};

    // Slurm's cgroup layer frees in destroy what it uses in add.
    std::mutex add_mutex_;
    bool closed_ = false;
    std::future<void> timer_handover_;

    std::mutex freezer_mutex_;  // keeps one signal's freeze and thaw apart from another's
    std::optional<sys::Deadline> first_kill_;
    bool is_last_kill_announced_ = false;  // first thread only
    std::atomic<bool> stopped_by_signal_ = false;

    // After wait(), what slurmstepd runs is no leftover: it is the RunInJob epilog.
    std::atomic<bool> wait_is_over_ = false;
};

}  // namespace cleanstep::tracker
