#include "plugins/proctrack_lockedcgroup/lease_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/recover/timing.h"
#include "common/state/upkeep.h"
#include "common/sys/file.h"
#include "common/sys/fuse.h"

namespace cleanstep::tracker {

using namespace std::chrono_literals;

Result<LeaseWatch> LeaseWatch::open(const state::Directory& state) {
    TRY(state.subdirectory(state::leases_subdirectory));
    LeaseWatch watch(state, sys::Fd(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)));
    const std::string path = sys::format("{}/{}", state.path(), state::leases_subdirectory);
    // The kernel closes the lease of a slurmstepd that dies, after it has dropped the lock.
    constexpr uint32_t changes = IN_MOVE | IN_MODIFY | IN_CLOSE_WRITE | IN_DELETE | IN_MOVE_SELF;
    if (watch.fd() < 0 || inotify_add_watch(watch.fd(), path.c_str(), changes | IN_EXCL_UNLINK) < 0) {
        return fail_errno("cannot watch {}", sys::printable(path));
    }
    TRY(state.subdirectory(state::timers_subdirectory));
    const std::string timers = sys::format("{}/{}", state.path(), state::timers_subdirectory);
    watch.timers_watch_ = inotify_add_watch(watch.fd(), timers.c_str(), IN_MOVED_TO | IN_CLOSE_WRITE);
    if (watch.timers_watch_ < 0) return fail_errno("cannot watch {}", sys::printable(timers));
    TRY(watch.refresh_all());
    return watch;
}

Result<> LeaseWatch::take_in_changes() {
    alignas(inotify_event) std::array<char, 8192> chunk;
    const ssize_t size = read(fd(), chunk.data(), chunk.size());
    if (size < 0) return errno == EAGAIN ? Result<>{} : fail_errno("cannot read changes to the leases");
    std::set<std::string> changed;
    for (ssize_t at = 0; at < size;) {
        const auto* event = reinterpret_cast<const inotify_event*>(chunk.data() + at);
        at += static_cast<ssize_t>(sizeof *event + event->len);
        if ((event->mask & (IN_IGNORED | IN_MOVE_SELF)) != 0)
            return fail(ENOENT, "the folder of leases is gone");
        if ((event->mask & IN_Q_OVERFLOW) != 0) {
            news_due_ = {};
            TRY(refresh_all());
        } else if (event->wd == timers_watch_) {
            // The hook has started, or it has ended and Slurm's drain is about to follow.
            const bool has_ended = (event->mask & IN_CLOSE_WRITE) != 0;
            news_due_ =
                std::min(news_due_, sys::from_now(recover::from_hook_to_drain - (has_ended ? 1s : 0s)));
        } else if (event->len != 0 && !sys::is_unfinished(event->name))
            changed.emplace(event->name);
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
    if (now.held && now.lease) now.due = recover::attention_time(*now.lease).value_or(now.due);
    if (now.held && now.lease && recover::has_been_signalled(*now.lease))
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
    const auto is_waited_on = [](const sys::FuseConnection& connection) {
        return connection.has_waiters && !connection.is_dead;
    };
    bool may_have = false;
    for (auto& entry : leases_) {
        Known& known = entry.second;
        if (!sys::has_passed(known.fuse_look)) continue;
        const sys::Deadline next = sys::from_now(sys::Clock::now() - known.lease->phase_began);
        known.fuse_look = next < known.lease->deadline ? next : sys::Deadline::max();
        may_have =
            may_have || std::ranges::any_of(sys::list_fuse_connections(known.lease->user), is_waited_on);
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
