#pragma once

#include <optional>
#include <set>

#include "common/cgroup/location.h"
#include "common/slurm/private_api.h"
#include "common/sys/fd.h"

namespace cleanstep::tracker {

// srun --wait-for-children: a task has ended once its cgroup is empty. This takes the place of
// slurmstepd's own wait for any child, on its main thread.
class TaskWaiter {
public:
    TaskWaiter(cs_step* record, cgroup::Location tasks_cgroup)
        : record_(record), step_(cs_step_describe(record)), tasks_cgroup_(std::move(tasks_cgroup)) {}

    [[nodiscard]] bool all_reported() const;

    // A task that has ended and that Slurm does not know of yet. Empty only if `block` is false.
    Result<std::optional<cs_task_facts>> next(bool block);

private:
    [[nodiscard]] std::vector<cs_task_facts> unreported() const;

    // Returns a task whose failure ends it at once, under --kill-on-bad-exit.
    std::optional<cs_task_facts> reap_children();

    cs_step* record_;
    cs_step_facts step_;
    cgroup::Location tasks_cgroup_;
    std::set<const cs_task*> reaped_;
};

}  // namespace cleanstep::tracker
