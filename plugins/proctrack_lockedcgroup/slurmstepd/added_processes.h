#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "common/cgroup/location.h"
#include "common/sys/process.h"

namespace cleanstep::tracker {

// The processes that Slurm has put into the step: its tasks, and logins adopted by pam_slurm_adopt.
class AddedProcesses {
public:
    Result<> remember(pid_t pid);

    // A task is an added process whose parent is slurmstepd. That leaves out adopted logins.
    Result<> signal_tasks(int signal);

    // Kills those that are no longer in the step's cgroup, unless another step has taken them over.
    // Returns the ones that have yet to exit.
    Result<std::vector<pid_t>> kill_escaped(cgroup::Version version);

private:
    // Calls visit(pid, start) for each, and forgets those that it finds gone.
    template <typename Visit>
    Result<> for_each(Visit visit);
    void forget(pid_t pid, uint64_t start);

    std::mutex mutex_;
    std::map<pid_t, uint64_t> start_ticks_;
};

}  // namespace cleanstep::tracker
