#pragma once

#include <optional>

#include "common/state/lease.h"

// When a step needs a sweep, and when the next one is due.
namespace cleanstep::state {

using Duration = sys::Clock::duration;

// How long the phase may last; zero if it has no deadline.
Duration timeout_of(const Lease& lease);

// It has had SIGTERM or SIGKILL, and its tasks may not be gone.
inline bool has_been_signalled(const Lease& lease) {
    return lease.phase == Phase::killing || (lease.phase == Phase::running && lease.deadline);
}

// When a step has been in its phase for too long.
std::optional<sys::Deadline> attention_time(const Lease& lease);

// Slurm's timer fires within a second of the deadline, and Slurm drains the node a second after that. Acting
// just after the drain saves writing the reason twice.
inline constexpr Duration from_hook_to_drain = std::chrono::milliseconds(1100);

// On a large job slurmd waits its turn before it reports a failed epilog.
inline constexpr std::chrono::milliseconds slowest_failure_report = std::chrono::seconds(30);

// How often a sweep looks whether a job with containers has ended without the epilog hook's word.
inline constexpr std::chrono::seconds container_job_poll(60);

// Its wait for a turn, ResumeCheck and a few slow messages fit well within this.
inline constexpr std::chrono::seconds longest_sweep = std::chrono::minutes(5);

// From half of `wait` to all of it, so that nodes that hung together drift apart.
Duration jittered(Duration wait);

}  // namespace cleanstep::state
