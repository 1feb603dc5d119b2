// Slurm's proctrack interface. A container's id is the pid of its slurmstepd, as with Slurm's own tracker.
#include "common/slurm/entry.h"

#include <unistd.h>

#include <algorithm>

#include "plugins/proctrack_lockedcgroup/slurmd/warden.h"
#include "plugins/proctrack_lockedcgroup/slurmstepd/step_tracker.h"
#include "plugins/proctrack_lockedcgroup/slurmstepd/task_waiter.h"

using namespace cleanstep;
using tracker::StepTracker;

namespace {

struct Current {
    std::mutex mutex;
    std::shared_ptr<StepTracker> tracker;
    std::optional<tracker::TaskWaiter> task_waiter;  // main thread only
};

// Never destroyed: Slurm's detached threads may still call in while the process exits.
Current& current() {
    static Current& instance = *new Current;
    return instance;
}

uint64_t own_id() {
    return static_cast<uint64_t>(getpid());
}

std::shared_ptr<StepTracker> find_tracker(uint64_t id) {
    const std::lock_guard lock(current().mutex);
    return id == own_id() ? current().tracker : nullptr;
}

std::shared_ptr<StepTracker> exchange_tracker(std::shared_ptr<StepTracker> tracker) {
    const std::lock_guard lock(current().mutex);
    return std::exchange(current().tracker, std::move(tracker));
}

// Calls come before create and after destroy too, and then have nothing to act on.
template <typename Action>
int with_tracker(uint64_t id, Action action) {
    return slurm::guarded([&] {
        const auto tracker = find_tracker(id);
        return tracker ? action(*tracker) : Result<>{};
    });
}

}  // namespace

extern "C" {

extern const char plugin_name[] = "cleanstep: process tracking with locked cgroups";
extern const char plugin_type[] = "proctrack/lockedcgroup";

int init() {
    return slurm::guarded([]() -> Result<> {
        TRY(tracker::initialize_cgroups());
        return cs_in_slurmd() ? tracker::start_warden() : Result<>{};
    });
}

void fini() {
    tracker::stop_warden();
}

int proctrack_p_create(cs_step* record) {
    return slurm::guarded([&]() -> Result<> {
        if (find_tracker(own_id())) return fail(EEXIST, "this slurmstepd already has a step");
        exchange_tracker(TRY(StepTracker::create(record)));
        cs_step_set_container(record, own_id());
        return {};
    });
}

int proctrack_p_add(cs_step* /*record*/, pid_t pid) {
    return slurm::guarded([&]() -> Result<> {
        const auto tracker = find_tracker(own_id());
        return tracker ? tracker->add(pid) : fail(ESRCH, "there is no step to add process {} to", pid);
    });
}

int proctrack_p_signal(uint64_t id, int signal) {
    return with_tracker(id, [&](StepTracker& tracker) { return tracker.signal(signal); });
}

int proctrack_p_wait(uint64_t id) {
    return with_tracker(id, [](StepTracker& tracker) { return tracker.wait(); });
}

int proctrack_p_destroy(uint64_t id) {
    return slurm::guarded([&] {
        const auto tracker = id == own_id() ? exchange_tracker(nullptr) : nullptr;
        return tracker ? tracker->destroy() : Result<>{};
    });
}

bool proctrack_p_has_pid(uint64_t id, pid_t pid) {
    bool found = false;
    with_tracker(id, [&](const StepTracker& tracker) -> Result<> {
        found = TRY(tracker.cgroups().whole.contains(pid));
        return {};
    });
    return found;
}

uint64_t proctrack_p_find(pid_t pid) {
    return proctrack_p_has_pid(own_id(), pid) ? own_id() : 0;
}

int proctrack_p_get_pids(uint64_t id, pid_t** pids, int* count) {
    *pids = nullptr;
    *count = 0;
    return with_tracker(id, [&](StepTracker& tracker) -> Result<> {
        const std::vector<pid_t> members = TRY(tracker.list());
        if (members.empty()) return {};
        *pids = cs_allocate_pids(members.size());
        std::ranges::copy(members, *pids);
        *count = static_cast<int>(members.size());
        return {};
    });
}

// Like wait3(): the pid of a task that has ended, 0 if none has, -1 with ECHILD when all have.
int proctrack_p_wait_for_any_task(cs_step* record, cs_task** ended, bool block) {
    *ended = nullptr;
    pid_t pid = -1;
    const int outcome = with_tracker(own_id(), [&](const StepTracker& tracker) -> Result<> {
        auto& waiter = current().task_waiter;
        if (!waiter) waiter.emplace(record, tracker.cgroups().tasks.location());
        if (waiter->all_reported()) return {};
        const auto task = TRY(waiter->next(block));
        pid = task ? task->pid : 0;
        if (task) *ended = task->record;
        return {};
    });
    if (outcome == slurm::success && pid < 0) errno = ECHILD;
    return pid;
}

}  // extern "C"
