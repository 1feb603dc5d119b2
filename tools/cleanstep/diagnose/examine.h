#pragma once

#include <span>

#include "common/sys/clock.h"
#include "common/sys/result.h"
#include "tools/cleanstep/diagnose/diagnosis.h"

// Looks at live processes. Nothing here touches a mount or signals a process, and each read that can
// block is made in a disposable process.
namespace cleanstep::diagnose {

inline constexpr size_t max_diagnoses = 64;

// Returns by the deadline with what it has; a second is ample. The most telling diagnosis is first.
// Processes that are gone are left out, and so are the least telling beyond max_diagnoses.
Result<std::vector<Diagnosis>> examine(std::span<const pid_t> pids, sys::Deadline deadline);

// Those with a thread that sits in a file system or an uninterruptible wait, and does not run once while they
// are watched. Waiting for a socket, a child or a timer is not that. Returns at once if no thread is in such
// a wait, and else after the watch, or 2 s if /proc itself blocks.
Result<std::vector<pid_t>> find_blocked_in_kernel(std::span<const pid_t> pids, sys::Clock::duration watch);

}  // namespace cleanstep::diagnose
