#pragma once

#include <mutex>
#include <optional>

#include "common/mounts/fuse.h"
#include "common/slurm/private_api.h"
#include "common/state/history.h"
#include "common/state/lease_file.h"

namespace cleanstep::tracker {

// What this slurmstepd keeps in the state directory. A job must run even on a full or broken spool, so
// failures here are logged and go no further.
class StepLease {
public:
    explicit StepLease(const cs_step_facts& step);

    // Fails while the slurmstepd of an earlier run of a requeued job still looks after this step.
    Result<> await_earlier_run() const;

    // Empty if the lock cannot be had; Slurm's own lock then has to do.
    [[nodiscard]] std::optional<sys::Flock> lock_user() const;

    // Under the user's lock. It replaces an earlier run's lease on the same cgroup, and has Slurm's timer run
    // our hook.
    void take(const cgroup::Location& cgroup, state::Phase phase);

    // Phases only move forward.
    void advance(state::Phase phase);

    // After SIGTERM. While a task dumps core Slurm holds SIGKILL back, and 26.05 starts no timer, so the
    // warden must look in by then. If nothing is dumping, the deadline passes without effect.
    void expect_kill();

    // Before each SIGTERM or SIGKILL, to learn which of the user's FUSE mounts the step takes with it.
    void note_fuse_connections();

    // Once its processes are gone. The job's last step on the node measures what is left in shared memory.
    void finish();

    // In the log and the history, and with TellUser in the job's output. `text` is printable.
    void record(state::Deed deed, const std::string& text, uint64_t count = 1, uint64_t kib = 0) const;

    // Removes the lease of a step that has left nothing behind.
    Result<> remove();

    // Leaves the lease on disk for the sweep.
    void release();

private:
    void detach_dead_mounts();
    [[nodiscard]] bool are_other_steps_ending() const;
    void begin(state::Phase phase);
    Result<> take_and_link_hook();
    [[nodiscard]] std::vector<state::FoundLease> find_earlier_runs() const;

    std::optional<state::Directory> directory_;
    std::mutex mutex_;  // for the phase and what follows; the rest of the lease is fixed once it is taken
    state::Lease lease_;
    std::optional<state::HeldLease> held_;
    std::optional<std::vector<mounts::FuseConnection>> at_first_signal_;
};

}  // namespace cleanstep::tracker
