#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/syscall.h>

#include <map>

#include "tools/cleanstep/diagnose/classify.h"
#include "tools/cleanstep/diagnose/summary.h"
#include "tools/cleanstep/diagnose/system_call.h"

namespace cleanstep::diagnose {
namespace {

const MountTable mounts = mounts::parse_mount_table(
    "20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
    "21 20 0:30 / /tmp rw - tmpfs tmpfs rw\n"
    "22 20 0:31 / /home rw - autofs auto.home rw\n"
    "23 22 0:40 / /home/ada rw - nfs4 filer:/home/ada rw\n"
    "24 20 0:41 / /data rw - nfs4 filer:/vol rw\n"
    "25 20 0:42 / /scratch rw - lustre 10.0.0.1@o2ib:/fs rw\n"
    "26 20 0:42 /sub /bound rw - lustre 10.0.0.1@o2ib:/fs rw\n"
    "27 20 0:43 / /gpfs rw - gpfs fs0 rw\n");

// Frames between commas, innermost first, written out as /proc/PID/stack has them.
Stack stack_of(std::string_view frames) {
    std::string text;
    for (const std::string_view listed : sys::split(frames, ',')) {
        const std::string_view frame = sys::trim(listed);
        const size_t end = std::min(frame.find(' '), frame.size());
        text += sys::format("[<0>] {}+0x4d/0x1e0{}\n", frame.substr(0, end), frame.substr(end));
    }
    return parse_stack(text);
}

// Call chains of Lustre 2.17 and of NVIDIA's open driver 595, as their source has them.
constexpr std::string_view lustre_lookup =
    "ptlrpc_set_wait [ptlrpc], ptlrpc_queue_wait [ptlrpc], ldlm_cli_enqueue [ptlrpc], mdc_enqueue_base [mdc],"
    "mdc_intent_lock [mdc], lmv_intent_lookup [lmv], lmv_intent_lock [lmv], ll_lookup_it.constprop.0 "
    "[lustre],"
    "ll_lookup_nd [lustre], __lookup_slow, walk_component, path_lookupat";
constexpr std::string_view lustre_read =
    "cl_sync_io_wait [obdclass], ll_io_read_page [lustre], ll_readpage [lustre], filemap_read, vfs_read";
constexpr std::string_view nvidia_close =
    "os_acquire_rwlock_write [nvidia], portSyncRwLockAcquireWrite [nvidia], rmapiLockAcquire [nvidia],"
    "rm_cleanup_file_private [nvidia], nvidia_close_callback [nvidia], nvidia_close [nvidia], __fput, "
    "do_exit";
constexpr std::string_view nvidia_unmap =
    "uvm_vm_close_managed [nvidia_uvm], remove_vma, exit_mmap, mmput, do_exit";
// GPFS has no public source. These names are from its users' reports.
constexpr std::string_view gpfs_fault =
    "cxiWaitEventWait [mmfslinux], gpfs_filemap_fault [mmfslinux], handle_mm_fault";
constexpr std::string_view gpfs_io = "cxiWaitIO [mmfslinux], kxLocalIO [mmfs26]";
constexpr std::string_view nfs_lookup =
    "rpc_wait_bit_killable [sunrpc], nfs4_proc_lookup [nfsv4], __lookup_slow";

Evidence waiting_in(std::string_view frames, std::vector<Target> targets = {}) {
    Evidence evidence;
    evidence.status.state = 'D';
    evidence.stack = stack_of(frames);
    evidence.mounts = mounts;
    evidence.targets = std::move(targets);
    return evidence;
}

Target descriptor(const std::string& file) {
    return {file, {*mount_holding(mounts, file)}};
}

Evidence looking_up(const std::string& path, std::string_view frames) {
    const std::map<std::string, std::string> links{
        {"/tmp/link", "../opt/far"}, {"/opt/far", "/scratch"}, {"/tmp/loop", "loop"}};
    const auto read_link = [&](const std::string& at) -> std::optional<std::string> {
        const std::string type = mount_holding(mounts, at)->mount.type;
        EXPECT_TRUE(type == "ext4" || type == "tmpfs") << "touched " << at;
        return links.contains(at) ? std::optional(links.at(at)) : std::nullopt;
    };
    return waiting_in(frames, {walk_path(path, mounts, stack_of(frames), read_link)});
}

std::string summary_of(const Evidence& evidence) {
    Diagnosis process;
    process.name = "solver";
    process.dumping_core = evidence.status.dumping_core;
    process.threads = {classify(evidence)};
    return summarize({&process, 1});
}

TEST(Classify, NamesLustreByDescriptorOrPath) {
    const std::string words = "/scratch (lustre 10.0.0.1@o2ib:/fs) blocks solver";
    EXPECT_EQ(summary_of(waiting_in(lustre_read, {descriptor("/scratch/in")})), words);
    EXPECT_EQ(summary_of(looking_up("/scratch/a/b", lustre_lookup)), words);  // /bound is the same one
    EXPECT_EQ(summary_of(looking_up("/tmp/./link/a", lustre_lookup)), words);
    EXPECT_EQ(classify(looking_up("/tmp/link/a", lustre_lookup)).file, "/scratch/a");
}

TEST(Classify, NamesGpfs) {
    EXPECT_EQ(summary_of(waiting_in(gpfs_io, {descriptor("/gpfs/in")})), "/gpfs (gpfs fs0) blocks solver");
    EXPECT_EQ(summary_of(waiting_in(gpfs_fault)), "an unknown gpfs mount blocks solver");
    EXPECT_FALSE(waits_for_its_arguments(stack_of(gpfs_fault)));
}

TEST(Classify, NamesTheGpuDriverEvenWhileMemoryIsFreed) {
    EXPECT_EQ(summary_of(waiting_in(nvidia_close)), "the GPU driver (nvidia) blocks solver");
    EXPECT_EQ(summary_of(waiting_in(nvidia_unmap)), "the GPU driver (nvidia) blocks solver");
    EXPECT_FALSE(is_in_its_system_call(stack_of(nvidia_close)));
}

TEST(Classify, NamesWekaAutofsAndTheInfiniBandDrivers) {
    EXPECT_EQ(summary_of(waiting_in("wait_for_reply [wekafsio], wekafs_read [wekafsio], vfs_read")),
              "an unknown weka mount blocks solver");
    EXPECT_EQ(summary_of(waiting_in("autofs_wait, autofs_mount_wait, autofs_d_automount, __traverse_mounts")),
              "an unknown autofs mount blocks solver");
    EXPECT_EQ(
        summary_of(waiting_in("uverbs_destroy_ufile_hw [ib_uverbs], ib_uverbs_close [ib_uverbs], __fput")),
        "the InfiniBand driver (ib_uverbs) blocks solver");
    EXPECT_EQ(summary_of(waiting_in("mlx5_ib_dereg_mr [mlx5_ib], uverbs_free_mr [ib_uverbs], __fput")),
              "the InfiniBand driver (mlx5_ib) blocks solver");
}

TEST(Classify, DoesNotBlameAMountThatOnlyLinksToTheOneThatHangs) {
    const Thread thread = classify(looking_up("/home/ada/scratch/in", lustre_lookup));
    EXPECT_EQ(thread.mount, std::nullopt);
    EXPECT_EQ(thread.subsystem, "lustre");
    ASSERT_EQ(thread.candidates.size(), 1U);
    EXPECT_EQ(thread.candidates[0].point, "/scratch");
}

TEST(Classify, SaysWhenALinkCouldLeadToAnotherMountOfTheType) {
    EXPECT_EQ(summary_of(looking_up("/home/ada/in", nfs_lookup)),
              "a path through /home/ada (nfs4 filer:/home/ada) blocks solver");
    EXPECT_EQ(summary_of(looking_up("/data/", nfs_lookup)), "/data (nfs4 filer:/vol) blocks solver");
    EXPECT_EQ(summary_of(looking_up("/tmp/loop", nfs_lookup)), "an unknown nfs mount blocks solver");
}

TEST(Classify, ChoosesBetweenTwoFilesOnlyIfTheStackDoes) {
    EXPECT_EQ(classify(waiting_in(lustre_read, {descriptor("/data/a"), descriptor("/scratch/b")})).file,
              "/scratch/b");
    const Thread thread =
        classify(waiting_in(nfs_lookup, {descriptor("/data/a"), descriptor("/home/ada/b")}));
    EXPECT_EQ(thread.mount, std::nullopt);
    EXPECT_EQ(thread.candidates.size(), 2U);
}

TEST(Classify, GoesByTheInnermostFileSystem) {
    const std::string journal = "jbd2_log_wait_commit [jbd2], ext4_sync_file [ext4]";
    EXPECT_EQ(summary_of(waiting_in(journal, {descriptor("/var/out")})), "/ (ext4 /dev/sda1) blocks solver");
    const std::string reclaim = "nfs_wait_on_request [nfs], shrink_folio_list, ext4_file_write_iter";
    EXPECT_EQ(summary_of(waiting_in(reclaim, {descriptor("/var/out")})),
              "an unknown nfs mount blocks solver");
}

TEST(Classify, TrustsADescriptorButNotAPathWhenTheStackShowsOnlyALock) {
    EXPECT_EQ(summary_of(waiting_in("folio_wait_bit_common, filemap_read", {descriptor("/data/in")})),
              "/data (nfs4 filer:/vol) blocks solver");
    Evidence evidence = looking_up("/data/in", "d_alloc_parallel, __lookup_slow");
    evidence.wait_channel = "d_alloc_parallel";
    EXPECT_EQ(summary_of(evidence), "cause unknown, solver waits in d_alloc_parallel for /data/in");
}

TEST(Classify, FallsBackOnTheWaitChannel) {
    Evidence evidence = waiting_in("", {descriptor("/data/in")});
    evidence.status.state = 'S';
    EXPECT_EQ(summary_of(evidence), "cause unknown, solver is in state S");
    evidence.wait_channel = "rpc_wait_bit_killable";
    EXPECT_EQ(summary_of(evidence), "/data (nfs4 filer:/vol) blocks solver");
}

TEST(Classify, KnowsWaitsThatAreNoFileSystems) {
    EXPECT_EQ(summary_of(waiting_in("__refrigerator, get_signal")), "a frozen cgroup holds solver");
    EXPECT_EQ(summary_of(waiting_in("unmap_vmas, exit_mmap, do_exit")), "freeing memory holds solver");

    Evidence running = waiting_in("");
    running.status.state = 'R';
    EXPECT_EQ(classify(running).cause, Cause::unknown);  // past closing its files
    running.status.has_descriptors = true;
    EXPECT_EQ(classify(running).cause, Cause::freeing_memory);
    running.status.resident_kib = 100;
    EXPECT_EQ(classify(running).cause, Cause::unknown);

    Evidence dumping = waiting_in("balance_dirty_pages, ext4_file_write_iter, elf_core_dump, do_coredump");
    dumping.status.dumping_core = true;
    EXPECT_EQ(summary_of(dumping), "a core dump holds solver");
}

TEST(MountTable, ReadsEscapesAndPassesOverHiddenMounts) {
    const MountTable table = mounts::parse_mount_table(
        "1 1 0:1 / / rw - rootfs rootfs rw\n"
        "2 1 0:2 / /a/b rw - nfs4 hidden:/ rw\n"
        "3 1 0:3 / /a rw - tmpfs under rw\n"
        "nonsense\n"
        "4 3 0:4 / /a rw - tmpfs  rw\n"
        "5 4 0:5 / /a/x\\040-\\040y\\012 rw - fuse.s a\\134b rw\n");
    EXPECT_EQ(mount_holding(table, "/a/b/c")->mount, (Mount{"/a", "tmpfs", ""}));
    EXPECT_EQ(mount_holding(table, "/ab")->id, 1);
    EXPECT_EQ(mount_holding(table, "/a/x - y\n/z")->mount, (Mount{"/a/x - y\n", "fuse.s", "a\\b"}));
}

TEST(SystemCall, NamesTheFilesOfACall) {
    using Files = std::vector<FileArgument>;
    EXPECT_EQ(interpret({SYS_renameat2, {0xffffff9c, 0x1000, 5, 0x2000}, 0, 0}).files,
              (Files{{AT_FDCWD, 0x1000}, {5, 0x2000}}));
    EXPECT_EQ(interpret({SYS_copy_file_range, {3, 0, 1}, 0, 0}).files, (Files{{3, 0}, {1, 0}}));
    EXPECT_EQ(interpret({SYS_close, {3}, 0, 0}).files, Files{});
    EXPECT_EQ(interpret({9999, {3}, 0, 0}).name, "9999");
}

TEST(Locks, AWaitForOneOnAFileServerIsNotBlamedOnTheServer) {
    Evidence evidence =
        waiting_in("nfs4_retry_setlk [nfsv4], nfs_flock [nfs]", {{"/data/lock", {mounts.at(4)}}});
    evidence.system_call = "flock";
    EXPECT_EQ(classify(evidence).cause, Cause::network_file_system);
    evidence.status.state = 'S';
    EXPECT_EQ(classify(evidence).cause, Cause::lock);
    EXPECT_EQ(classify(evidence).file, "/data/lock");
}

TEST(UserStacks, NameThePluginThatSlurmCalledAndNotItsLibraries) {
    const Stack in_hook{
        "poll [libc.so.6]",        "curl_easy_perform [libcurl.so.4]", "slurm_spank_exit [stage.so]",
        "0x1f2 [libslurmfull.so]", "job_manager [slurmstepd]",         "__libc_start_main [libc.so.6]"};
    EXPECT_EQ(find_plugin_call(in_hook).value().file, "stage.so");
    EXPECT_EQ(find_slurm_call(in_hook).value().function, "job_manager");
    EXPECT_FALSE(find_plugin_call({"wait4 [libc.so.6]", "job_manager [slurmstepd]"}));
    EXPECT_TRUE(
        was_started_by_slurm({"epoll_wait [libc.so.6]", "0x12 [libslurmfull.so]", "clone [libc.so.6]"}));
    EXPECT_FALSE(
        was_started_by_slurm({"slurm_info [libslurmfull.so]", "0x12 [stage.so]", "clone [libc.so.6]"}));
    EXPECT_FALSE(was_started_by_slurm({"read [libc.so.6]"}));
}

TEST(Mounts, ThoseOfAFileServerAreToldFromLocalOnes) {
    for (const Mount& mount :
         {Mount{"/a", "nfs4", "f:/v"}, {"/a", "fuse.sshfs", "h:"}, {"/a", "fuse", "cvmfs2"}})
        EXPECT_TRUE(is_remote(mount)) << mount.type;
    for (const Mount& mount : {Mount{"/a", "xfs", "/dev/sda"}, {"/a", "fuse.squashfuse", ""}})
        EXPECT_FALSE(is_remote(mount)) << mount.type;
}

}  // namespace
}  // namespace cleanstep::diagnose
