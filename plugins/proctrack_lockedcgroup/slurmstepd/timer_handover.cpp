#include "plugins/proctrack_lockedcgroup/slurmstepd/timer_handover.h"

#include <unistd.h>

#include <memory>

#include "common/slurm/daemon.h"
#include "common/slurm/private_api.h"
#include "common/sys/clock.h"
#include "common/sys/proc.h"

namespace cleanstep::tracker {
namespace {

struct Progress {
    std::promise<void> locked;
    std::promise<void> done;
};

// The tracker's wait runs on slurmstepd's first thread.
bool is_caller_runnable() {
    const auto stat = sys::read_stat(getpid());
    return stat && stat->state == 'R';
}

}  // namespace

Result<std::future<void>> hold_back_new_timer() {
    if (!cs_timer_stop_can_race()) return std::future<void>();
    const auto progress = std::make_shared<Progress>();
    const std::future<void> locked = progress->locked.get_future();
    std::future<void> done = progress->done.get_future();
    TRY(slurm::start_thread("timer-handover", [progress]() -> Result<> {
        const slurm::ConfigurationLock lock;
        progress->locked.set_value();
        sys::Backoff backoff(sys::from_now(std::chrono::seconds(10)));
        while (backoff.pause() && is_caller_runnable()) {
        }
        progress->done.set_value();
        return {};
    }));
    locked.wait();
    return done;
}

}  // namespace cleanstep::tracker
