#include "plugins/proctrack_lockedcgroup/timer_handover.h"

#include <unistd.h>

#include <future>
#include <memory>

#include "common/slurm/configuration_lock.h"
#include "common/slurm/private_api.h"
#include "common/slurm/thread.h"
#include "common/sys/clock.h"
#include "common/sys/proc.h"

namespace cleanstep::tracker {

Result<> hold_back_new_timer() {
    if (!cs_timer_stop_can_race()) return {};
    const auto locked = std::make_shared<std::promise<void>>();
    const std::future<void> is_locked = locked->get_future();
    TRY(slurm::start_thread("timer-handover", [locked]() -> Result<> {
        const slurm::ConfigurationLock lock;
        locked->set_value();
        // The caller is slurmstepd's first thread.
        for (sys::Backoff backoff(sys::from_now(std::chrono::seconds(10))); backoff.pause();) {
            if (TRY(sys::read_stat(getpid())).state != 'R') break;
        }
        return {};
    }));
    is_locked.wait();
    return {};
}

}  // namespace cleanstep::tracker
