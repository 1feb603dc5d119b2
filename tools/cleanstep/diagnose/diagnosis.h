#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/mounts/table.h"

// What a process is stuck on. Every string is hostile text, and is empty if it could not be read.
namespace cleanstep::diagnose {

// From the most telling to the least: of several threads, the first in this order speaks for all.
enum class Cause {
    network_file_system,
    fuse,
    gpu_driver,
    network_driver,
    local_file_system,
    core_dump,
    traced,
    frozen,
    freeing_memory,
    lock,  // on a file
    // Of a slurmstepd that the kernel does not hold.
    stopped,
    deadlock,
    plugin,
    slurm,
    unknown,
};

constexpr bool is_mount_or_device(Cause cause) {
    return cause <= Cause::local_file_system;
}

std::string_view name_of(Cause cause);
std::optional<Cause> cause_named(std::string_view name);

// As the stuck process sees them, in its own mount namespace.
using mounts::Mount, mounts::MountEntry, mounts::MountTable;

struct Thread {
    pid_t id = 0;
    uint32_t count = 1;  // of threads, this one included, that wait in the same place for the same mount
    char state = '?';
    std::string wait_channel;
    std::vector<std::string> stack;  // innermost first: "function" or "function [module]"
    std::string system_call;
    std::string file;  // or device
    std::optional<Mount> mount;
    // Other mounts that it may be waiting for. Beside a mount they mean that the file's path enters that
    // mount, where a link could lead on to one of these.
    std::vector<Mount> candidates;
    Cause cause = Cause::unknown;
    std::string subsystem;  // "nfs", "nvidia": what the stack shows even if no mount can be named
    std::vector<std::string> user_stack;  // of a slow slurmstepd, innermost first: "function [file]"

    // A driver also keeps its healthy callers waiting, but lets a signal through.
    [[nodiscard]] bool is_held_by_mount_or_device() const {
        const bool is_driver = cause == Cause::gpu_driver || cause == Cause::network_driver;
        return is_mount_or_device(cause) && (state == 'D' || (!is_driver && (state == 'S' || state == 'I')));
    }

    [[nodiscard]] bool waits_like(const Thread& other) const {
        return state == other.state && wait_channel == other.wait_channel && stack == other.stack &&
               mount == other.mount && user_stack == other.user_stack;
    }

    bool operator==(const Thread&) const = default;
};

struct Diagnosis {
    pid_t pid = 0;
    pid_t parent = 0;
    std::string name;
    uid_t user = 0;
    pid_t tracer = 0;
    bool dumping_core = false;
    uint64_t resident_kib = 0;
    std::string cpus;             // that it may run on: "0-3,8"
    std::string memory_nodes;     // that it may allocate from
    std::vector<Thread> threads;  // the most telling first

    [[nodiscard]] Cause cause() const { return threads.empty() ? Cause::unknown : threads.front().cause; }

    bool operator==(const Diagnosis&) const = default;
};

inline Cause cause_of(std::span<const Diagnosis> processes) {
    return processes.empty() ? Cause::unknown : processes.front().cause();
}

}  // namespace cleanstep::diagnose
