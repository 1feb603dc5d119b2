#pragma once

#include <span>

#include "tools/cleanstep/diagnose/diagnosis.h"

// What a stack says. It is the kernel's, but for the last three functions.
namespace cleanstep::diagnose {

using Stack = std::vector<std::string>;

// /proc/PID/stack, without addresses, offsets and the compiler's suffixes.
Stack parse_stack(std::string_view text);

// A part of the kernel that can hold a process. The lists are words between spaces.
struct Subsystem {
    std::string_view name;
    Cause cause;
    std::string_view modules;
    std::string_view prefixes;  // of functions, for a kernel that has it built in
    std::string_view mount_types;

    [[nodiscard]] bool serves(const Mount& mount) const;
};

// The innermost one in the stack, which is the one that waits. Null if there is none.
const Subsystem* waiting_subsystem(const Stack& stack);

// Null for file systems of the kernel's own and ones that we do not know.
const Subsystem* subsystem_of(const Mount& mount);

// Whether a link on this mount can be read without waiting for a server or for anything in the stack.
bool is_safe_to_read(const Mount& mount, const Stack& stack);

// Whether a server on another machine stands behind it, which covers some FUSE mounts too.
bool is_remote(const Mount& mount);

bool is_writing_core(const Stack& stack);

// False if /proc/PID/syscall shows a call that is over, or a 32-bit one, whose numbers differ.
bool is_in_its_system_call(const Stack& stack);

// False if the call has strayed to other files than those it was given, as in a page fault.
bool waits_for_its_arguments(const Stack& stack);

struct Frame {
    std::string function;  // empty if the file has no name for it
    std::string file;
};

// Where slurmstepd has called into a plugin, such as a SPANK hook.
std::optional<Frame> find_plugin_call(const Stack& user_stack);

// The innermost function of Slurm's own that has a name.
std::optional<Frame> find_slurm_call(const Stack& user_stack);

bool was_started_by_slurm(const Stack& user_stack);

}  // namespace cleanstep::diagnose
