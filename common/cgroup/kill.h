#pragma once

#include <span>

#include "common/cgroup/tree.h"
#include "common/sys/clock.h"
#include "common/sys/proc.h"

// Ending the processes of a tree. The calling process is never among them, even if it is a member.
namespace cleanstep::cgroup {

// SIGKILL cuts a core file short, and so does a freeze.
enum class CoreDumps { spare, kill };

// Signals a process only if it is a member once its pid is pinned.
Result<> signal_member(const Tree& tree, pid_t pid, int signal);

// Leaves every member with SIGKILL pending and thawed, however fast they fork. Does not wait. Those that it
// has met are added to `met`.
Result<> kill_members(const Tree& tree, CoreDumps core_dumps, std::vector<sys::Sighted>* met = nullptr);

Result<std::vector<pid_t>> list_others(const Tree& tree);

// True once no member is left, false at the deadline.
Result<bool> await_empty(const Tree& tree, sys::Deadline deadline);

// True once all of these have exited, false at the deadline.
Result<bool> await_exits(std::span<const pid_t> pids, sys::Deadline deadline);

bool is_dumping_core(pid_t pid);

}  // namespace cleanstep::cgroup
