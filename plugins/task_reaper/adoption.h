#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "common/slurm/private_api.h"
#include "common/sys/clock.h"
#include "common/sys/result.h"
#include "plugins/task_reaper/children.h"

namespace cleanstep::reaper {

// slurmstepd as the subreaper of one batch or numbered step.
//
// Slurm's wait loop reaps any child, but polls accounting for each and then pauses for 100 ms. So a thread,
// asleep until a child exits, reaps orphans ahead of that loop, and cuts short a pause that an orphan caused.
class Adoption {
public:
    // Once the tasks are forked and before they run, so that what PAM and SPANK started is not adopted.
    static Result<std::shared_ptr<Adoption>> begin(cs_step* step);

    // Slurm has reaped a task and run its epilogs and hooks.
    void note_finished_task();

    // Reaps the orphans that ended after the last task.
    Result<> finish();

private:
    Adoption() = default;

    void reap_while_tasks_run();
    void hasten(const Zombie& task) const;
    [[nodiscard]] bool is_task(pid_t pid) const;
    [[nodiscard]] bool may_be_orphan(const Zombie& zombie) const;
    [[nodiscard]] bool slurm_is_between_tasks(uint32_t finished) const;

    cs_step* step_ = nullptr;
    uid_t user_ = 0;
    std::vector<pid_t> tasks_;             // sorted
    std::vector<pid_t> earlier_children_;  // sorted; the tasks, and helpers of other plugins
    std::atomic<uint32_t> finished_tasks_;
    std::atomic<sys::Deadline> last_finish_;
};

}  // namespace cleanstep::reaper
