#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/cgroup/location.h"
#include "common/state/container_record.h"
#include "common/state/lease_file.h"
#include "common/state/leftovers.h"
#include "common/state/script_log.h"
#include "common/state/settings.h"
#include "tools/cleanstep/diagnose/diagnosis.h"

// All that a sweep learns from this machine or does to it, but for its records. Nothing here can hang on a
// mount.
namespace cleanstep::sweep {

struct Boot {
    std::string id;
    int64_t time_ms;  // since 1970
};

Result<Boot> read_boot();

// Nothing if cleanstep.conf does not answer.
std::optional<state::Settings> read_settings();

// What is left of a step: its tasks, whatever else below its slurmstepd is dying, and once that is gone,
// the descendants that have left its cgroup. Never slurmstepd itself.
struct Remains {
    std::vector<pid_t> pids;
    bool is_populated = false;  // by the kernel's word, which can know of more

    [[nodiscard]] bool any() const { return is_populated || !pids.empty(); }
};

Result<Remains> find_remains(const state::Lease& lease);

state::Leftovers survey_leftovers(std::span<const pid_t> pids);

// With the members of the process groups that they lead, and all that is below either.
std::vector<pid_t> list_family(std::vector<pid_t> family);

// These keep those of the processes that are so.
std::vector<pid_t> keep_dumping_core(std::vector<pid_t> pids);
std::vector<pid_t> keep_dying(std::vector<pid_t> pids);

// Those of the slurmstepds that still exist, and have a thread that does not move in the kernel.
std::vector<pid_t> find_blocked_managers(std::span<const state::Lease> leases);

// A process of any step on the node, with or without a lease, that has been killed or has exited and is not
// gone.
struct Straggler {
    pid_t pid;
    std::string name;        // hostile text
    std::string membership;  // empty where cgroup v1 no longer tells
};

// Those in the cgroups of the `known` steps are left out. With no version, the one that is mounted counts.
Result<std::vector<Straggler>> find_stragglers(const std::string& node,
                                               std::optional<cgroup::Version> version,
                                               std::span<const state::Lease> known);

// Whether the daemon that began that run of scripts is still there.
bool is_running(const state::ScriptRun& run);

Result<> await_exits(std::span<const pid_t> pids, sys::Deadline deadline);
Result<std::vector<diagnose::Diagnosis>> examine(std::span<const pid_t> pids, sys::Deadline deadline);

// For processes that may only be slow. The one that the others wait for comes first, and a slurmstepd has its
// user-space stack.
Result<std::vector<diagnose::Diagnosis>> examine_slow(std::span<const pid_t> pids, sys::Deadline deadline);

// How often the thread has left a CPU.
uint64_t count_wakeups(pid_t thread);

// What Slurm waits for in a job's `whole` prolog or epilog, of which `script` is running, if any is. None if
// its daemon has died and nothing of it is left.
std::vector<pid_t> find_script_processes(const state::Directory& state, const state::ScriptRun& whole,
                                         const state::ScriptRun* script);

enum class ManagerState { gone, stopped, alive };

ManagerState find_manager_state(const state::Lease& lease);
Result<> signal_manager(const state::Lease& lease, int signal);

// In place of a slurmstepd that does not answer.
Result<> kill_tasks(const state::Lease& lease);

// FUSE connections on which the step's dying processes wait for each other. Both are printable.
struct OwnConnections {
    std::vector<std::string> aborted;
    std::vector<std::string> unproved;  // what an admin can run
};

Result<OwnConnections> abort_own_connections(const state::Lease& lease);

struct KilledContainer {
    std::string id;
    std::string name;  // hostile text
    uint64_t kib;
};

struct ContainerOutcome {
    std::vector<KilledContainer> killed;
    // Both are empty once all are gone.
    std::string obstacle;          // printable
    std::vector<pid_t> processes;  // that will not die
    std::string details;           // of dockerd's failure; printable
};

Result<ContainerOutcome> kill_containers(const state::Claims& claims, sys::Deadline deadline);

// Whether the HealthCheckProgram's exit status is a verdict. False if it does not answer.
bool gives_verdict(const std::string& health_check);

// Runs it as slurmd runs HealthCheckProgram. The error says how it failed, with its last line of output. At
// the deadline its process group is killed and not waited for, since it may be on a dead mount.
Result<> run_check(const std::vector<std::string>& command, const std::string& node, sys::Deadline deadline);

// The rest is for a lease that was found free. Each checks that again under the user's lock, and fails
// with ESTALE if the lease is held or has changed.

// Yields the lease as it is now: the first kill starts the clock of one that was starting or running.
Result<state::Lease> kill_remains(const state::Directory& state, const state::Lease& lease,
                                  std::chrono::seconds unkillable_timeout);

// The cgroups, once they are empty, and then the lease.
Result<> remove_remains(const state::Directory& state, const state::Lease& lease);

// For a lease of an earlier boot, whose cgroup and pids now mean something else.
Result<> forget_lease(const state::Directory& state, const state::Lease& lease);

// In place of one that was damaged.
Result<> restore_lease(const state::Directory& state, const state::Lease& lease);

}  // namespace cleanstep::sweep
