#include "common/recover/dead_mounts.h"

#include <sched.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>

#include "common/diagnose/mount_table.h"
#include "common/recover/timing.h"
#include "common/sys/disposable.h"
#include "common/sys/file.h"

namespace cleanstep::recover {
namespace {

// The way to a mount point may lead through a mount that hangs.
constexpr auto patience = std::chrono::seconds(1);

bool is_ending(const state::Lease& lease) {
    return has_been_signalled(lease) || lease.phase == state::Phase::ending;
}

// Those that run on. The step's own lease stays unread, since closing it would free it.
Result<int64_t> start_of_other_jobs(const state::Directory& state, const state::Lease& lease) {
    int64_t earliest = INT64_MAX;
    for (const std::string& name : TRY(state.list(state::leases_subdirectory))) {
        if (name.starts_with(sys::format("{}.", lease.job))) continue;
        const auto other = state::read_lease(state, name);
        if (other && other->lease && other->lease->user == lease.user && !is_ending(*other->lease))
            earliest = std::min(earliest, other->lease->created);
    }
    return earliest;
}

// Through a descriptor that is known to be that mount's, since its user can turn the path into any other.
Result<> detach(const diagnose::MountEntry& entry, uid_t user) {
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

diagnose::MountTable read_mount_table() {
    return diagnose::parse_mount_table(sys::read_file(AT_FDCWD, "mountinfo").value_or(""));
}

void detach_here(std::span<const sys::FuseConnection> dead, uid_t user, int output) {
    const diagnose::MountTable table = read_mount_table();
    // The newest lies on top.
    for (auto entry = table.rbegin(); entry != table.rend(); ++entry) {
        const auto is_its = [&](const sys::FuseConnection& connection) {
            return entry->is_on_fuse_connection(connection.id);
        };
        if (std::ranges::none_of(dead, is_its)) continue;
        const std::string mount =
            sys::printable(sys::format("{} ({})", entry->mount.point, entry->mount.type));
        const Result<> outcome = detach(*entry, user);
        std::ignore = sys::write_all(output, outcome ? sys::format("detached the dead mount {}\n", mount)
                                                     : sys::format("cannot detach the dead mount {}: {}\n",
                                                                   mount, outcome.error().message));
    }
}

// Slurm keeps a job's mount namespace in a file named .ns, or in a folder of that name. /proc may be another
// there, so our own folder in it stays the working one.
Result<> detach_everywhere(std::span<const sys::FuseConnection> dead, uid_t user, int output) {
    const sys::Fd self = TRY(sys::open_directory(AT_FDCWD, "/proc/self"));
    if (fchdir(self.get()) != 0) return fail_errno("cannot enter /proc");
    std::vector<sys::Fd> namespaces;
    for (const diagnose::MountEntry& entry : read_mount_table()) {
        const std::string& path = entry.mount.point;
        if (entry.mount.type != "nsfs" || !(path.ends_with("/.ns") || path.ends_with("/.ns/mnt"))) continue;
        if (auto file = sys::open_at(AT_FDCWD, path, O_RDONLY)) namespaces.push_back(*std::move(file));
    }
    detach_here(dead, user, output);
    for (const sys::Fd& other : namespaces) {
        if (setns(other.get(), CLONE_NEWNS) == 0 && fchdir(self.get()) == 0) detach_here(dead, user, output);
    }
    return {};
}

}  // namespace

Result<std::vector<std::string>> detach_dead_mounts(const state::Directory& state, const state::Lease& lease,
                                                    std::span<const sys::FuseConnection> at_first_signal) {
    std::vector<sys::FuseConnection> dead = sys::list_fuse_connections(lease.user);
    std::erase_if(
        dead, [&](const auto& connection) { return !connection.is_dead || connection.made < lease.created; });
    if (dead.empty()) return std::vector<std::string>{};

    // Root's mounts may as well be the system's.
    const int64_t doubtful_from = lease.user == 0 ? 0 : TRY(start_of_other_jobs(state, lease));
    std::erase_if(dead, [&](const sys::FuseConnection& connection) {
        const auto earlier = std::ranges::find(at_first_signal, connection.id, &sys::FuseConnection::id);
        return connection.made >= doubtful_from && (earlier == at_first_signal.end() || earlier->is_dead);
    });
    if (dead.empty()) return std::vector<std::string>{};

    const auto said = TRY(
        sys::run_disposable([&](int output) { std::ignore = detach_everywhere(dead, lease.user, output); },
                            sys::from_now(patience)));
    const auto lines = sys::split(said.text, '\n');
    std::vector<std::string> account(lines.begin(), lines.end());
    if (said.timed_out) account.emplace_back("cannot detach a dead mount: the path to it does not answer");
    return account;
}

}  // namespace cleanstep::recover
