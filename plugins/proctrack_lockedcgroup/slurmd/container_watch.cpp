#include "plugins/proctrack_lockedcgroup/slurmd/container_watch.h"

#include <sys/inotify.h>

#include <algorithm>

#include "common/slurm/daemon.h"
#include "common/slurm/private_api.h"
#include "common/state/container_record.h"
#include "common/state/timing.h"

namespace cleanstep::tracker {
namespace {

void force_epilog_hook(bool is_forced) {
    const slurm::ConfigurationLock lock;
    // The extern step calls the hook then, and slurmd would wait for its word even if it had died.
    if (!cs_scripts_run_in_job()) cs_force_epilog_hook(is_forced);
}

}  // namespace

Result<ContainerWatch> ContainerWatch::open(const state::Directory& state, const Inotify& inotify) {
    ContainerWatch watch(state, TRY(inotify.watch(state, state::containers_subdirectory,
                                                  IN_CREATE | IN_DELETE | IN_MOVED_TO)));
    TRY(watch.refresh());
    // The jobs may have ended while slurmd was away.
    if (!watch.known_.empty()) watch.due_ = {};
    std::ignore = watch.ask_for_epilog_hook();
    return watch;
}

Result<> ContainerWatch::take_in(std::span<const Inotify::Event> events) {
    return Inotify::concern(events, watch_) ? refresh() : Result<>{};
}

sys::Deadline ContainerWatch::ask_for_epilog_hook() const {
    if (known_.empty()) return sys::Deadline::max();
    force_epilog_hook(true);
    return cs_reconfigures_in_place() ? sys::from_now(std::chrono::milliseconds(250)) : sys::Deadline::max();
}

Result<> ContainerWatch::refresh() {
    using Stage = state::ContainerRecord::Stage;
    std::set<std::string> now;
    for (const state::ContainerRecord& record : TRY(list_container_records(*state_))) {
        now.insert(record.file_name());
        if (known_.contains(record.file_name()) || record.stage == Stage::stuck) continue;
        due_ = std::min(
            due_, record.stage == Stage::ended ? sys::Deadline{} : sys::from_now(state::container_job_poll));
    }
    if (now.empty() && !known_.empty()) force_epilog_hook(false);
    known_ = std::move(now);
    return {};
}

}  // namespace cleanstep::tracker
