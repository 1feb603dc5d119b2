#include "plugins/proctrack_lockedcgroup/slurmd/silence_watch.h"

#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>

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

Result<SilenceWatch> SilenceWatch::open(const state::Directory& state, const Inotify& inotify,
                                        const std::string& spool) {
    SilenceWatch watch(state, inotify, spool);
    TRY(save_silences(state, {}));
    // slurmd may have listed its spool already, as it started.
    TRY(watch.look_soon());
    return watch;
}

// One event at a time, so that a busy node wakes the warden once for each look.
Result<> SilenceWatch::await_listing() {
    watch_ = TRY(inotify_->watch(spool_, IN_ACCESS | IN_ONESHOT));
    return {};
}

Result<> SilenceWatch::look_soon() {
    if (TRY(state_->list(state::leases_subdirectory)).empty()) return await_listing();
    has_listed_ = true;
    next_look_ = std::min(next_look_, sys::from_now(between_looks));
    return {};
}

Result<> SilenceWatch::take_in(std::span<const Inotify::Event> events) {
    for (const auto& [watch, mask, name] : events) {
        // The kernel drops a one-shot watch after it has woken us, so one that we renewed may still go.
        if (watch >= 0 && (watch != watch_ || (mask & (IN_ACCESS | IN_IGNORED)) == 0)) continue;
        // With a name, only a file in it was read.
        TRY(name.empty() ? look_soon() : await_listing());
    }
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
