#include "plugins/proctrack_lockedcgroup/lease_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <set>

#include "common/recover/timing.h"
#include "common/sys/file.h"

namespace cleanstep::tracker {

Result<LeaseWatch> LeaseWatch::open(const state::Directory& state) {
    TRY(state.subdirectory(state::leases_subdirectory));
    LeaseWatch watch(state, sys::Fd(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)));
    const std::string path = sys::format("{}/{}", state.path(), state::leases_subdirectory);
    // The kernel closes the lease of a slurmstepd that dies, after it has dropped the lock.
    constexpr uint32_t changes = IN_MOVE | IN_MODIFY | IN_CLOSE_WRITE | IN_DELETE | IN_MOVE_SELF;
    if (watch.fd() < 0 || inotify_add_watch(watch.fd(), path.c_str(), changes | IN_EXCL_UNLINK) < 0) {
        return fail_errno("cannot watch {}", sys::printable(path));
    }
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
        if ((event->mask & IN_Q_OVERFLOW) != 0) TRY(refresh_all());
        if (event->len != 0 && !sys::is_unfinished(event->name)) changed.emplace(event->name);
    }
    for (const std::string& id : changed) refresh(id);
    return {};
}

Result<> LeaseWatch::refresh_all() {
    std::vector<std::string> ids = TRY(state_->list(state::leases_subdirectory));
    for (const auto& entry : leases_) ids.push_back(entry.first);
    for (const std::string& id : ids) refresh(id);
    return {};
}

void LeaseWatch::refresh(const std::string& id) {
    const auto found = state::read_lease(*state_, id);
    Known& known = leases_[id];
    Known now;
    if (found && found->lease) now.lease = *found->lease;
    // One that cannot be read just now, as when slurmd is out of descriptors, is left to a sweep.
    now.held = found && found->held;
    const bool is_gone = !found && found.error().is_gone();
    if (!is_gone && now.lease == known.lease && now.held == known.held) return;

    sweep_has_news_ |= known.handed_over;
    now.handed_over = known.handed_over;
    if (!now.held) now.due = sys::Clock::now();
    if (now.held && now.lease) now.due = recover::attention_time(*now.lease).value_or(now.due);
    known = std::move(now);
    if (is_gone) leases_.erase(id);
}

sys::Deadline LeaseWatch::next_sweep() const {
    sys::Deadline next = sweep_has_news_ ? sys::Deadline{} : sys::Deadline::max();
    for (const auto& entry : leases_) next = std::min(next, entry.second.due);
    return next;
}

void LeaseWatch::hand_over() {
    sweep_has_news_ = false;
    for (auto& entry : leases_) {
        Known& known = entry.second;
        if (!sys::has_passed(known.due)) continue;
        known.handed_over = true;
        known.due = sys::Deadline::max();
    }
}

}  // namespace cleanstep::tracker
