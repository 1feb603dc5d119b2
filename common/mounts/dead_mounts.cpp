#include "common/mounts/dead_mounts.h"

#include <sched.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>

#include "common/mounts/table.h"
#include "common/state/timing.h"
#include "common/sys/disposable.h"
#include "common/sys/file.h"

namespace cleanstep::mounts {
namespace {

// The way to a mount point may lead through a mount that hangs.
constexpr auto patience = std::chrono::seconds(1);

constexpr const char* claims_subdirectory = "dead-mounts";
constexpr std::string_view detached = "detached the dead mount";

bool is_ending(const state::Lease& lease) {
    return has_been_signalled(lease) || lease.phase == state::Phase::ending;
}

// Of the steps that run on.
struct Neighbours {
    bool has_step_of_job = false;
    int64_t start_of_users_other_jobs = INT64_MAX;
};

// The step's own lease stays unread, since closing it would free it.
Result<Neighbours> find_neighbours(const state::Directory& state, const state::Lease& lease) {
    Neighbours found;
    for (const std::string& name : TRY(state.list(state::leases_subdirectory))) {
        if (name == lease.file_name()) continue;
        const auto other = state::read_lease(state, name);
        if (!other || !other->held || !other->lease || other->lease->user != lease.user ||
            is_ending(*other->lease))
            continue;
        if (other->lease->job == lease.job) {
            found.has_step_of_job = true;
        } else {
            found.start_of_users_other_jobs =
                std::min(found.start_of_users_other_jobs, other->lease->created);
        }
    }
    return found;
}

// An empty file for each dead mount that is known to be a job's, for the job's last step to find.
class MountClaims {
public:
    MountClaims(const state::Directory& state, const state::Lease& lease) : state_(state), lease_(lease) {}

    Result<> add(const FuseConnection& connection) const {
        const sys::Fd folder = TRY(state_.subdirectory(claims_subdirectory));
        TRY(sys::open_at(folder.get(), name_of(connection), O_RDONLY | O_CREAT));
        return {};
    }

    [[nodiscard]] bool has(const FuseConnection& connection) const {
        return faccessat(state_.fd(), path_of(name_of(connection)).c_str(), F_OK, 0) == 0;
    }

    // Removes the user's claims on connections that no longer exist.
    Result<> prune() const {
        const std::vector<std::string> names = TRY(state_.list(claims_subdirectory));
        const std::vector<FuseConnection> connections = list_fuse_connections(lease_.user);
        for (const std::string& name : names) {
            const auto is_its = [&](const FuseConnection& connection) {
                return name.starts_with(prefix_of(connection));
            };
            if (name.starts_with(sys::format("{}.", lease_.user)) &&
                std::ranges::none_of(connections, is_its))
                TRY(sys::remove_file(state_.fd(), path_of(name)));
        }
        return {};
    }

private:
    static std::string path_of(const std::string& name) {
        return sys::format("{}/{}", claims_subdirectory, name);
    }

    [[nodiscard]] std::string prefix_of(const FuseConnection& connection) const {
        return sys::format("{}.{}.{}.", lease_.user, connection.id, connection.made);
    }

    [[nodiscard]] std::string name_of(const FuseConnection& connection) const {
        return prefix_of(connection) + std::to_string(lease_.job);
    }

    const state::Directory& state_;
    const state::Lease& lease_;
};

// Through a descriptor that is known to be that mount's, since its user can turn the path into any other.
Result<> detach(const MountEntry& entry, uid_t user) {
    auto root = sys::open_at(AT_FDCWD, entry.mount.point, O_PATH | O_NOFOLLOW);
    if (!root) {
        // A file server may not let root into the user's folders.
        const auto before = static_cast<uid_t>(setfsuid(user));
        root = sys::open_at(AT_FDCWD, entry.mount.point, O_PATH | O_NOFOLLOW);
        setfsuid(before);
    }
    if (!root) return Failure(root.error());
    const std::string info = TRY(sys::read_file(AT_FDCWD, sys::format("fdinfo/{}", root->get())));
    if (sys::find_field(info, "mnt_id:") != std::to_string(entry.id))
        return fail(ESTALE, "another mount is in its place");
    if (umount2(sys::format("fd/{}", root->get()).c_str(), MNT_DETACH) != 0)
        return fail_errno("umount failed");
    return {};
}

MountTable read_mount_table() {
    return parse_mount_table(sys::read_file(AT_FDCWD, "mountinfo").value_or(""));
}

void detach_here(std::span<const FuseConnection> dead, uid_t user, const sys::Send& send) {
    MountTable table = read_mount_table();
    // The newest lies on top.
    std::ranges::reverse(table);
    for (const MountEntry& entry : table) {
        const auto is_its = [&](const FuseConnection& connection) {
            return entry.is_on_fuse_connection(connection.id);
        };
        if (std::ranges::none_of(dead, is_its)) continue;
        const std::string mount = sys::printable(sys::format("{} ({})", entry.mount.point, entry.mount.type));
        const Result<> outcome = detach(entry, user);
        send(outcome ? sys::format("{} {}", detached, mount)
                     : sys::format("cannot detach the dead mount {}: {}", mount, outcome.error().message));
    }
}

// Slurm keeps a job's mount namespace in a file named .ns, or in a folder of that name. /proc may be another
// there, so our own folder in it stays the working one.
Result<> detach_everywhere(std::span<const FuseConnection> dead, uid_t user, const sys::Send& send) {
    const sys::Fd self = TRY(sys::open_directory(AT_FDCWD, "/proc/self"));
    if (fchdir(self.get()) != 0) return fail_errno("cannot enter /proc");
    std::vector<sys::Fd> namespaces;
    for (const MountEntry& entry : read_mount_table()) {
        const std::string& path = entry.mount.point;
        if (entry.mount.type != "nsfs" || !(path.ends_with("/.ns") || path.ends_with("/.ns/mnt"))) continue;
        if (auto file = sys::open_at(AT_FDCWD, path, O_RDONLY)) namespaces.push_back(*std::move(file));
    }
    detach_here(dead, user, send);
    for (const sys::Fd& other : namespaces) {
        if (setns(other.get(), CLONE_NEWNS) == 0 && fchdir(self.get()) == 0) detach_here(dead, user, send);
    }
    return {};
}

}  // namespace

Result<std::vector<Unmount>> detach_dead_mounts(const state::Directory& state, const state::Lease& lease,
                                                std::span<const FuseConnection> at_first_signal) {
    std::vector<FuseConnection> dead = list_fuse_connections(lease.user);
    std::erase_if(dead, std::not_fn(&FuseConnection::is_dead));
    if (dead.empty()) return std::vector<Unmount>{};

    // Root's mounts may as well be the system's.
    const int64_t doubtful_from =
        lease.user == 0 ? 0 : TRY(find_neighbours(state, lease)).start_of_users_other_jobs;
    const MountClaims claims(state, lease);
    std::vector<uint32_t> own;
    for (const FuseConnection& connection : dead) {
        const auto earlier = std::ranges::find(at_first_signal, connection.id, &FuseConnection::id);
        const bool died_with_step = earlier != at_first_signal.end() && !earlier->is_dead;
        if (connection.made < lease.created || (!died_with_step && connection.made >= doubtful_from))
            continue;
        own.push_back(connection.id);
        // On a full spool, only a later step loses word of it.
        std::ignore = claims.add(connection);
    }
    // A job that runs on may unmount them itself, which must not fail. Asked after the claims, so that a step
    // which ends meanwhile finds them.
    if (TRY(find_neighbours(state, lease)).has_step_of_job) return std::vector<Unmount>{};
    std::erase_if(dead, [&](const FuseConnection& connection) {
        return std::ranges::count(own, connection.id) == 0 && !claims.has(connection);
    });
    if (dead.empty()) return std::vector<Unmount>{};

    const sys::Answer answer = TRY(
        sys::run_disposable(std::bind_front(detach_everywhere, dead, lease.user), sys::from_now(patience)));
    TRY(claims.prune());
    std::vector<Unmount> account;
    account.reserve(answer.parts.size());
    for (const std::string& words : answer.parts) account.push_back({words, words.starts_with(detached)});
    if (answer.has_failed_with(ETIMEDOUT))
        account.push_back({"cannot detach a dead mount: the path to it does not answer", false});
    return account;
}

}  // namespace cleanstep::mounts
