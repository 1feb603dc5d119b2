#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/sys/result.h"

namespace cleanstep::sys {

// /proc/PID/stat. Reading it blocks while the process is stuck late in execve.
struct ProcStat {
    std::string name;  // hostile text
    char state;
    pid_t parent;
    pid_t group;
    pid_t session;
    uint32_t flags;
    uint64_t cpu_ticks;           // user and system
    uint64_t children_cpu_ticks;  // of the children it has waited for
    uint64_t start_ticks;         // since boot; with the pid, names one process for good

    [[nodiscard]] bool is_exiting() const { return (flags & 0x4) != 0; }  // PF_EXITING
};

// /proc/PID/status, which never blocks.
struct ProcStatus {
    std::string name;  // hostile text, in which the kernel has escaped line breaks
    char state = '?';
    pid_t parent = 0;
    pid_t group = 0;
    pid_t tracer = 0;
    uid_t user = 0;  // real
    uint32_t threads = 0;
    bool has_sigkill_pending = false;
    bool dumping_core = false;
    bool has_descriptors = false;
    std::optional<uint64_t> resident_kib;  // none once it has let go of its memory
    uint64_t anonymous_kib = 0;
    uint64_t context_switches = 0;
    std::string cpus;          // that it may run on: "0-3,8"
    std::string memory_nodes;  // that it may allocate from

    [[nodiscard]] bool has_thread_exited() const { return state == 'Z' || state == 'X'; }
    // A zombie leader can have live threads.
    [[nodiscard]] bool has_process_exited() const { return has_thread_exited() && threads <= 1; }
};

// A process as it was just before it was killed.
struct Sighted {
    pid_t pid;
    ProcStatus status;
};

Result<ProcStat> parse_stat(std::string_view text);
Result<ProcStatus> parse_status(std::string_view text);

// Both also take the id of a thread.
Result<ProcStat> read_stat(pid_t pid);
Result<ProcStatus> read_status(pid_t pid);
// Never that of another process which has since been given the id.
Result<ProcStatus> read_status(pid_t pid, pid_t thread);

// A process that cannot be read has a status of all zeros.
std::vector<Sighted> sight(std::span<const pid_t> pids);

Result<std::string> read_proc_file(pid_t pid, std::string_view name);

// Skips the zeros that stand for processes of another pid namespace.
void append_pids(std::string_view text, char separator, std::vector<pid_t>& pids);

Result<std::vector<pid_t>> list_processes();
Result<std::vector<pid_t>> list_threads(pid_t pid);

// The children of one thread: those it forked, and on the first thread the adopted ones too.
Result<std::vector<pid_t>> list_children(pid_t pid, pid_t thread);

// The children of every thread but the first. In slurmstepd those are its own helpers, such as
// UnkillableStepProgram, since the first thread forks the tasks and scripts.
Result<std::vector<pid_t>> list_children_of_other_threads(pid_t pid);

// Hostile text. Unlike the name in stat, reading it never blocks.
Result<std::string> read_name(pid_t pid);

Result<std::string> read_boot_id();

}  // namespace cleanstep::sys
