#include "tools/cleanstep/diagnose/stack.h"

#include <algorithm>
#include <array>

#include "common/sys/text.h"

namespace cleanstep::diagnose {
namespace {

using enum Cause;

constexpr std::string_view core_writers = "do_coredump vfs_coredump elf_core_dump";

constexpr auto subsystems = std::to_array<Subsystem>({
    {"nfs", network_file_system, "nfs nfsv2 nfsv3 nfsv4 lockd sunrpc", "nfs_ nfs3_ nfs4_ rpc_ __rpc_",
     "nfs nfs4"},
    {"lustre", network_file_system, "lustre ptlrpc obdclass osc mdc lov lmv", "", "lustre"},
    {"gpfs", network_file_system, "mmfslinux mmfs26", "cxiWaitEvent gpfs_", "gpfs"},
    {"beegfs", network_file_system, "beegfs", "", "beegfs"},
    {"weka", network_file_system, "wekafsio wekafsgw", "wekafs_", "wekafs"},
    {"autofs", network_file_system, "autofs4 autofs", "autofs_ autofs4_", "autofs"},
    {"ceph", network_file_system, "ceph", "ceph_", "ceph"},
    {"cifs", network_file_system, "cifs", "cifs_", "cifs smb3"},
    {"9p", network_file_system, "9p 9pnet", "v9fs_ p9_", "9p"},
    {"fuse", fuse, "fuse", "fuse_ request_wait_answer", "fuse fuseblk virtiofs"},
    {"nvidia", gpu_driver, "nvidia nvidia_uvm nvidia_modeset nvidia_drm", "", ""},
    {"amdgpu", gpu_driver, "amdgpu", "", ""},
    {"i915", gpu_driver, "i915", "", ""},
    {"xe", gpu_driver, "xe", "", ""},
    {"mlx5_ib", network_driver, "mlx5_ib mlx5_core", "", ""},
    {"ib_uverbs", network_driver, "ib_uverbs ib_core rdma_ucm rdma_cm", "ib_uverbs_ uverbs_", ""},
    {"ext4", local_file_system, "ext4", "ext4_", "ext2 ext3 ext4"},
    {"xfs", local_file_system, "xfs", "xfs_ xlog_", "xfs"},
    {"btrfs", local_file_system, "btrfs", "btrfs_", "btrfs"},
    {"zfs", local_file_system, "zfs", "", "zfs"},
    {"squashfs", local_file_system, "squashfs", "squashfs_", "squashfs"},
    {"overlay", local_file_system, "overlay", "ovl_", "overlay"},
    {"", core_dump, "", core_writers, ""},
    {"", traced, "", "ptrace_stop", ""},
    {"", frozen, "", "__refrigerator do_freezer_trap", ""},
    {"", freeing_memory, "", "exit_mmap", ""},
});

bool lists(std::string_view words, std::string_view word) {
    const auto all = sys::split(words, ' ');
    return std::ranges::find(all, word) != all.end();
}

bool starts_with_any(std::string_view frame, std::string_view prefixes) {
    return std::ranges::any_of(sys::split(prefixes, ' '),
                               [&](std::string_view prefix) { return frame.starts_with(prefix); });
}

bool has_frame(const Stack& stack, std::string_view prefixes) {
    return std::ranges::any_of(stack,
                               [&](const std::string& frame) { return starts_with_any(frame, prefixes); });
}

// "[nfs]", or "[nfs 0123abcd]" with a build id.
std::string_view module_of(std::string_view frame) {
    const size_t bracket = frame.find(" [");
    if (bracket == std::string_view::npos) return {};
    frame.remove_prefix(bracket + 2);
    return frame.substr(0, frame.find_first_of(" ]"));
}

bool belongs_to(std::string_view frame, const Subsystem& subsystem) {
    return lists(subsystem.modules, module_of(frame)) || starts_with_any(frame, subsystem.prefixes);
}

bool is_in_c_library(const std::string& frame) {
    return starts_with_any(module_of(frame), "libc. libc- libpthread ld- [vdso");
}

// The tracker stands in for a part of Slurm.
bool is_in_slurm(const std::string& frame) {
    return starts_with_any(module_of(frame), "slurmstepd libslurm proctrack_lockedcgroup");
}

Frame split_frame(const std::string& frame) {
    return {frame.starts_with("0x") ? "" : frame.substr(0, frame.find(" [")), std::string(module_of(frame))};
}

}  // namespace

Stack parse_stack(std::string_view text) {
    Stack stack;
    for (std::string_view line : sys::split(text, '\n')) {
        const size_t address_end = line.find(">] ");
        if (address_end == std::string_view::npos) continue;
        line.remove_prefix(address_end + 3);
        const std::string_view function = line.substr(0, line.find_first_of(".+ "));
        const std::string_view module = module_of(line);
        if (function.empty() || function.starts_with("0x")) continue;
        stack.push_back(module.empty() ? std::string(function) : sys::format("{} [{}]", function, module));
    }
    return stack;
}

bool Subsystem::serves(const Mount& mount) const {
    return lists(mount_types, std::string_view(mount.type).substr(0, mount.type.find('.')));  // "fuse.sshfs"
}

const Subsystem* waiting_subsystem(const Stack& stack) {
    // A FUSE server that waits for its next request is idle.
    if (has_frame(stack, "fuse_dev_do_read fuse_dev_read fuse_dev_splice_read")) return nullptr;
    for (const std::string& frame : stack) {
        for (const Subsystem& subsystem : subsystems) {
            if (belongs_to(frame, subsystem)) return &subsystem;
        }
    }
    return nullptr;
}

const Subsystem* subsystem_of(const Mount& mount) {
    const auto* found =
        std::ranges::find_if(subsystems, [&](const Subsystem& one) { return one.serves(mount); });
    return found == subsystems.end() ? nullptr : found;
}

bool is_safe_to_read(const Mount& mount, const Stack& stack) {
    if (lists("tmpfs devtmpfs ramfs rootfs", mount.type)) return true;
    // A thread that waits for a lock shows no subsystem, and the lock may be this mount's.
    const Subsystem* const owner = subsystem_of(mount);
    return owner != nullptr && owner->cause == local_file_system && waiting_subsystem(stack) != nullptr &&
           std::ranges::none_of(stack, [&](const std::string& frame) { return belongs_to(frame, *owner); });
}

bool is_remote(const Mount& mount) {
    constexpr std::string_view fuse_clients =
        "fuse.sshfs fuse.glusterfs fuse.ceph fuse.ceph-fuse fuse.daos fuse.mfs fuse.juicefs fuse.s3fs "
        "fuse.gcsfuse "
        "fuse.rclone fuse.quobyte fuse.eos cvmfs2 mountpoint-s3 blobfuse2 virtiofs";
    const Subsystem* const owner = subsystem_of(mount);
    return (owner != nullptr && owner->cause == network_file_system) || lists(fuse_clients, mount.type) ||
           lists(fuse_clients, mount.source);
}

bool is_writing_core(const Stack& stack) {
    return has_frame(stack, core_writers);
}

bool is_in_its_system_call(const Stack& stack) {
    return !has_frame(stack, "do_exit get_signal task_work_run") &&
           !has_frame(stack, "__ia32_ do_int80 do_fast_syscall_32 el0_svc_compat");
}

bool waits_for_its_arguments(const Stack& stack) {
    return !has_frame(stack, "handle_mm_fault filp_close filp_flush __fput begin_new_exec try_to_free_");
}

std::optional<Frame> find_plugin_call(const Stack& user_stack) {
    const auto found = std::find_if(user_stack.rbegin(), user_stack.rend(), [](const std::string& frame) {
        return !is_in_c_library(frame) && !is_in_slurm(frame);
    });
    return found == user_stack.rend() ? std::nullopt : std::optional(split_frame(*found));
}

std::optional<Frame> find_slurm_call(const Stack& user_stack) {
    const auto found = std::ranges::find_if(user_stack, [](const std::string& frame) {
        return starts_with_any(module_of(frame), "slurmstepd libslurm") && !frame.starts_with("0x");
    });
    return found == user_stack.end() ? std::nullopt : std::optional(split_frame(*found));
}

bool was_started_by_slurm(const Stack& user_stack) {
    const auto outermost = std::find_if_not(user_stack.rbegin(), user_stack.rend(), is_in_c_library);
    return outermost != user_stack.rend() && is_in_slurm(*outermost);
}

}  // namespace cleanstep::diagnose
