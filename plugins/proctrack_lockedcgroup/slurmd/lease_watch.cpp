#include "plugins/proctrack_lockedcgroup/slurmd/lease_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "common/mounts/fuse.h"
#include "common/state/timing.h"
#include "common/state/upkeep.h"
#include "common/sys/file.h"

namespace cleanstep::tracker {

using namespace std::chrono_literals;

Result<LeaseWatch> LeaseWatch::open(const state::Directory& state, const Inotify& inotify) {
    LeaseWatch watch(state);
    // The kernel closes the lease of a slurmstepd that dies, after it has dropped the lock.
    watch.leases_watch_ =
        TRY(inotify.watch(state, state::leases_subdirectory,
                          IN_MOVE | IN_MODIFY | IN_CLOSE_WRITE | IN_DELETE | IN_MOVE_SELF | IN_EXCL_UNLINK));
    watch.timers_watch_ = TRY(inotify.watch(state, state::timers_subdirectory, IN_MOVED_TO | IN_CLOSE_WRITE));
    TRY(watch.refresh_all());
    return watch;
}

Result<> LeaseWatch::take_in(std::span<const Inotify::Event> events) {
    std::set<std::string> changed;
    for (const auto& [watch, mask, name] : events) {
        const bool is_ours = watch == leases_watch_ || watch == timers_watch_;
        if (is_ours && (mask & (IN_IGNORED | IN_MOVE_SELF)) != 0)
            return fail(ENOENT, "leases/, the folder of step records, is gone");
        if ((mask & IN_Q_OVERFLOW) != 0) {
            news_due_ = {};
            TRY(refresh_all());
        } else if (watch == timers_watch_) {
            // The hook has started, or it has ended and Slurm's drain is about to follow.
            const bool has_ended = (mask & IN_CLOSE_WRITE) != 0;
            news_due_ = std::min(news_due_, sys::from_now(state::from_hook_to_drain - (has_ended ? 1s : 0s)));
        } else if (is_ours && !name.empty() && !sys::is_unfinished(name)) {
            changed.insert(name);
        }
    }
    for (const std::string& name : changed) refresh(name);
    return {};
}

Result<> LeaseWatch::refresh_all() {
    std::vector<std::string> names = TRY(state_->list(state::leases_subdirectory));
    for (const auto& entry : leases_) names.push_back(entry.first);
    for (const std::string& name : names) refresh(name);
    return {};
}

void LeaseWatch::refresh(const std::string& name) {
    const auto found = state::read_lease(*state_, name);
    Known& known = leases_[name];
    Known now;
    if (found && found->lease) now.lease = *found->lease;
    // One that cannot be read just now, as when slurmd is out of descriptors, is left to a sweep.
    now.held = found && found->held;
    const bool is_gone = !found && found.error().is_gone();
    if (!is_gone && now.lease == known.lease && now.held == known.held) return;

    // A sweep that a timer brought on waits for that step's slurmstepd to finish.
    const std::string timer = sys::format("{}/{}", state::timers_subdirectory, name);
    if (known.handed_over || (is_gone && faccessat(state_->fd(), timer.c_str(), F_OK, 0) == 0))
        news_due_ = {};
    now.handed_over = known.handed_over;
    if (!now.held) now.due = sys::Clock::now();
    if (now.held && now.lease) now.due = state::attention_time(*now.lease).value_or(now.due);
    if (now.held && now.lease && state::has_been_signalled(*now.lease))
        now.fuse_look = now.lease->phase_began + 400ms;
    known = std::move(now);
    if (is_gone) leases_.erase(name);
}

sys::Deadline LeaseWatch::next_sweep() const {
    sys::Deadline next = news_due_;
    for (const auto& entry : leases_) next = std::min(next, entry.second.due);
    return next;
}

sys::Deadline LeaseWatch::next_fuse_look() const {
    sys::Deadline next = sys::Deadline::max();
    for (const auto& entry : leases_) next = std::min(next, entry.second.fuse_look);
    return next;
}

bool LeaseWatch::may_have_fuse_deadlock() {
    const auto is_waited_on = [](const mounts::FuseConnection& connection) {
        return connection.has_waiters && !connection.is_dead;
    };
    bool may_have = false;
    for (auto& entry : leases_) {
        Known& known = entry.second;
        if (!sys::has_passed(known.fuse_look)) continue;
        const sys::Deadline next = sys::from_now(sys::Clock::now() - known.lease->phase_began);
        known.fuse_look = next < known.lease->deadline ? next : sys::Deadline::max();
        may_have =
            may_have || std::ranges::any_of(mounts::list_fuse_connections(known.lease->user), is_waited_on);
    }
    return may_have;
}

void LeaseWatch::hand_over() {
    if (sys::has_passed(news_due_)) news_due_ = sys::Deadline::max();
    for (auto& entry : leases_) {
        Known& known = entry.second;
        if (!sys::has_passed(known.due)) continue;
        known.handed_over = true;
        known.due = sys::Deadline::max();
    }
}

}  // namespace cleanstep::tracker
