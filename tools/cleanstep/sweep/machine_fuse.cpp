// The part of machine.h that ends a step's FUSE deadlock. The kernel ends a connection when the last
// descriptor of /dev/fuse for it is closed, which never happens if its holder waits on that very connection.
#include <sys/stat.h>

#include <algorithm>
#include <thread>

#include "common/mounts/fuse.h"
#include "common/mounts/table.h"
#include "common/sys/file.h"
#include "common/sys/proc.h"
#include "tools/cleanstep/diagnose/summary.h"
#include "tools/cleanstep/sweep/machine.h"

namespace cleanstep::sweep {
namespace {

// A descriptor of /dev/fuse.
struct Device {
    pid_t holder;
    std::optional<uint32_t> connection;  // the kernel tells from Linux 6.16, once it is mounted
    bool is_unread = false;  // it stands for descriptors that could not be read, and may be any connection
};

std::vector<pid_t> threads_of(pid_t pid) {
    return sys::list_threads(pid).value_or(std::vector<pid_t>{});
}

// Nothing for a process inside exit, which shows no descriptors and may yet have to close some.
std::optional<std::vector<Device>> list_devices(pid_t pid) {
    for (const pid_t thread : threads_of(pid)) {
        const std::string task = sys::format("/proc/{}/task/{}/", pid, thread);
        const auto descriptors = sys::list_directory(AT_FDCWD, task + "fd");
        if (!descriptors && !descriptors.error().is_gone())
            return std::vector<Device>{{pid, std::nullopt, true}};
        if (!descriptors || descriptors->empty()) continue;
        std::vector<Device> devices;
        for (const std::string& number : *descriptors) {
            const std::string target =
                sys::read_link(AT_FDCWD, sys::format("{}fd/{}", task, number)).value_or("");
            if (!target.ends_with("/fuse") && !target.ends_with("/fuse (deleted)")) continue;
            const auto info = sys::read_file(AT_FDCWD, sys::format("{}fdinfo/{}", task, number));
            const std::string_view id = info ? sys::find_field(*info, "fuse_connection:").value_or("") : "";
            devices.push_back({pid, sys::parse_number<uint32_t>(id), !info && !info.error().is_gone()});
        }
        return devices;
    }
    return std::nullopt;
}

bool may_hold_device(pid_t pid) {
    const auto devices = list_devices(pid);
    return !devices || !devices->empty();
}

Result<std::vector<Device>> list_all_devices() {
    std::vector<Device> all;
    for (const pid_t pid : TRY(sys::list_processes()))
        std::ranges::copy(list_devices(pid).value_or(std::vector<Device>{}), std::back_inserter(all));
    return all;
}

std::optional<mounts::MountEntry> find_mount(std::span<const pid_t> pids, uint32_t connection) {
    for (const pid_t pid : pids) {
        for (const pid_t thread : threads_of(pid)) {
            for (const auto& entry :
                 mounts::parse_mount_table(sys::read_proc_file(thread, "mountinfo").value_or(""))) {
                if (entry.is_on_fuse_connection(connection)) return entry;
            }
        }
    }
    return std::nullopt;
}

// In a container, a server may run where /proc does not show it.
bool sees_every_process() {
    constexpr ino_t initial_pid_namespace = 0xEFFFFFFC;
    struct stat status {};
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == initial_pid_namespace;
}

enum class Owner { this_step, another, unknown };

struct Suspect {
    mounts::FuseConnection connection;
    std::optional<mounts::MountEntry> mount;
};

Owner find_owner(const Suspect& suspect, const state::Lease& lease, std::span<const pid_t> dying,
                 std::span<const Device> devices) {
    const bool kernel_tells =
        std::ranges::any_of(devices, [](const Device& device) { return device.connection.has_value(); });
    bool is_held_here = false;
    bool may_be_held_elsewhere = false;
    for (const Device& device : devices) {
        if (device.is_unread) return Owner::unknown;
        if (kernel_tells && device.connection != suspect.connection.id) continue;
        (std::ranges::count(dying, device.holder) != 0 ? is_held_here : may_be_held_elsewhere) = true;
    }
    if (kernel_tells && may_be_held_elsewhere) return Owner::another;
    if (kernel_tells && is_held_here) return Owner::this_step;

    // It was mounted while the step ran, and no process is left that could answer.
    if (!suspect.mount || suspect.connection.made < lease.created) return Owner::another;
    const bool is_unserved =
        !may_be_held_elsewhere && (sees_every_process() || !suspect.mount->is_propagated);
    return is_unserved ? Owner::this_step : Owner::unknown;
}

std::string describe(const Suspect& suspect) {
    return sys::format("FUSE connection {}{}", suspect.connection.id,
                       suspect.mount ? " of " + diagnose::describe(suspect.mount->mount) : "");
}

}  // namespace

Result<OwnConnections> abort_own_connections(const state::Lease& lease) {
    OwnConnections outcome;
    std::vector<mounts::FuseConnection> connections = mounts::list_fuse_connections(lease.user);
    std::erase_if(connections,
                  [](const auto& connection) { return connection.is_dead || !connection.has_waiters; });
    if (connections.empty()) return outcome;
    std::vector<pid_t> dying = keep_dying(TRY(find_remains(lease)).pids);
    std::erase_if(dying, std::not_fn(may_hold_device));
    if (dying.empty()) return outcome;

    // Twice, since one pass can miss a server that is just forking or being handed its descriptor.
    std::vector<Device> devices = TRY(list_all_devices());
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    std::ranges::copy(TRY(list_all_devices()), std::back_inserter(devices));

    for (const mounts::FuseConnection& connection : connections) {
        const Suspect suspect{connection, find_mount(dying, connection.id)};
        const Owner owner = find_owner(suspect, lease, dying, devices);
        if (owner == Owner::unknown) {
            outcome.unproved.push_back(sys::format(
                "this kernel does not tell who serves {}; if the job did, run: echo 1 >{}/{}/abort",
                describe(suspect), mounts::fuse_control, connection.id));
        } else if (owner == Owner::this_step) {
            TRY(mounts::abort_fuse_connection(connection.id));
            outcome.aborted.push_back(describe(suspect));
        }
    }
    return outcome;
}

}  // namespace cleanstep::sweep
