#include "plugins/proctrack_lockedcgroup/silence_watch.h"

#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "common/slurm/log.h"
#include "common/state/lease_file.h"
#include "common/sys/kernel.h"
#include "common/sys/proc.h"

namespace cleanstep::tracker {
namespace {

constexpr auto between_looks = std::chrono::seconds(1);

// By inode. The kernel names the listener even if it has not accepted the connection.
std::map<ino_t, pid_t> list_calls_on_slurmstepds() {
    std::map<ino_t, pid_t> calls;
    sys::for_each_descriptor([&](int fd) {
        ucred peer{};
        socklen_t size = sizeof peer;
        struct stat status {};
        // fstat comes last, since that of a file could wait for its server.
        if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid > 0 &&
            sys::read_name(peer.pid).value_or("") == "slurmstepd" && fstat(fd, &status) == 0) {
            calls[status.st_ino] = peer.pid;
        }
    });
    return calls;
}

}  // namespace

Result<SilenceWatch> SilenceWatch::open(const state::Directory& state, const std::string& spool) {
    SilenceWatch watch(state, spool, sys::Fd(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)));
    TRY(save_silences(state, {}));
    TRY(watch.await_listing());
    // slurmd may have listed its spool already, as it started.
    if (!TRY(state.list(state::leases_subdirectory)).empty()) watch.next_look_ = sys::from_now(between_looks);
    return watch;
}

// One event at a time, so that a busy node wakes the warden once for each look.
Result<> SilenceWatch::await_listing() {
    if (inotify_add_watch(fd(), spool_.c_str(), IN_ACCESS | IN_ONESHOT) >= 0) return {};
    return fail_errno("cannot watch {}", sys::printable(spool_));
}

Result<> SilenceWatch::take_in_changes() {
    alignas(inotify_event) char chunk[2 * sizeof(inotify_event) + NAME_MAX + 1];
    if (read(fd(), chunk, sizeof chunk) < 0)
        return errno == EAGAIN ? Result<>{} : fail_errno("cannot read changes to the spool");
    const auto* const event = reinterpret_cast<const inotify_event*>(chunk);
    if ((event->mask & IN_ACCESS) == 0) return {};
    // Only a file in it was read, or there is no step to call on.
    if (event->len != 0 || TRY(state_->list(state::leases_subdirectory)).empty()) return await_listing();
    has_listed_ = true;
    next_look_ = std::min(next_look_, sys::from_now(between_looks));
    return {};
}

Result<bool> SilenceWatch::look() {
    TRY(await_listing());
    std::map<ino_t, sys::Deadline> calls;
    state::Silences silences;
    for (const auto& [inode, pid] : list_calls_on_slurmstepds()) {
        const auto known = calls_.find(inode);
        calls[inode] = known != calls_.end() ? known->second : sys::Clock::now();
        if (known == calls_.end()) continue;
        sys::Deadline& since = silences.try_emplace(pid, known->second).first->second;
        since = std::min(since, known->second);
    }
    calls_ = std::move(calls);
    // A call may follow a listing that came while none was awaited.
    next_look_ = std::exchange(has_listed_, false) || !calls_.empty() ? sys::from_now(between_looks)
                                                                      : sys::Deadline::max();
    if (silences == saved_) return false;
    saved_ = std::move(silences);
    if (const auto saved = save_silences(*state_, saved_); !saved)
        slurm::log_error("{}", saved.error().message);
    return true;
}

}  // namespace cleanstep::tracker
