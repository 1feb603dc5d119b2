// Stands in for the clock, the records on disk and sweep/machine.h. The linker takes these, and so
// leaves the real ones in the library.
#include "tests/simulation/node.h"

#include <sys/random.h>

#include <ctime>

#include "common/mounts/dead_mounts.h"
#include "common/state/history.h"
#include "common/state/silence.h"
#include "common/state/upkeep.h"
#include "tools/cleanstep/state/node_records.h"
#include "tools/cleanstep/sweep/machine.h"

namespace cleanstep::simulation {

Node* current_node = nullptr;

void Node::interrupt(Ms delay) {
    time.pass(delay + time.between(0, 1));
    if (std::exchange(must_kill_sweep, false) || (sweep_kill_odds != 0 && time.one_in(sweep_kill_odds))) {
        throw SweepKilled{};
    }
}

namespace {

Node& node(Ms delay = 0) {
    current_node->interrupt(delay);
    return *current_node;
}

Node& disk() {
    return node(current_node->has_slow_disk ? current_node->time.between(0, 400) : 0);
}

Step& step_of(const state::Lease& lease) {
    return *std::ranges::find(node().steps, lease.job, [](const Step& step) { return step.lease.job; });
}

}  // namespace
}  // namespace cleanstep::simulation

using namespace cleanstep::simulation;

extern "C" int clock_gettime(clockid_t /*clock*/, timespec* time) noexcept {
    const Ms now = current_node != nullptr ? current_node->time.now() : Timeline::beginning;
    *time = {now / second, now % second * 1'000'000};
    return 0;
}

extern "C" ssize_t getrandom(void* bytes, size_t count, unsigned /*flags*/) {
    std::generate_n(static_cast<uint8_t*>(bytes), count,
                    [] { return current_node != nullptr ? current_node->time.between(0, 255) : 0; });
    return static_cast<ssize_t>(count);
}

namespace cleanstep::state {

void remove_unfinished_records(const Directory& /*state*/) {}

Result<> set_aside(const Directory& /*state*/, const std::string& path) {
    return fail(EINVAL, "{} is not damaged", path);
}

Result<Counters> read_counters(const Directory& /*state*/) {
    return node().counters;
}

Result<> save_counters(const Directory& /*state*/, const Counters& counters) {
    disk().counters = counters;
    return {};
}

Result<Custody> read_custody(const Directory& /*state*/) {
    if (const auto custody = node().custody) return *custody;
    return fail(ENOENT, "none");
}

Result<> save_custody(const Directory& /*state*/, const Custody& custody) {
    disk().custody = custody;
    return {};
}

Result<> remove_custody(const Directory& /*state*/) {
    node().custody.reset();
    return {};
}

Result<std::vector<FoundIncident>> read_open_incidents(const Directory& /*state*/) {
    std::vector<FoundIncident> found;
    for (const auto& [id, incident] : node().open_incidents)
        found.push_back({"open/" + id + ".json", incident});
    return found;
}

Result<> save_incident(const Directory& /*state*/, const Incident& incident) {
    disk().open_incidents[incident.id()] = incident;
    if (incident.closed_ms) node().open_incidents.erase(incident.id());
    return {};
}

Result<std::vector<FoundLease>> read_leases(const Directory& /*state*/) {
    std::vector<FoundLease> found;
    for (const Step& step : node().steps) {
        if (step.has_lease) found.push_back({step.lease.file_name(), step.lease, step.has_slurmstepd});
    }
    return found;
}

Result<std::vector<FiredTimer>> read_fired_timers(const Directory& /*state*/) {
    return node().timers;
}

Result<> remove_fired_timer(const Directory& /*state*/, const std::string& lease_name) {
    std::erase_if(node().timers, [&](const FiredTimer& timer) { return timer.lease_name == lease_name; });
    return {};
}

Result<std::vector<ScriptRun>> read_script_runs(const Directory& /*state*/) {
    return node().script_runs;
}

Result<std::vector<OpenScript>> read_open_scripts(const Directory& /*state*/) {
    return node().open_scripts;
}

Result<> remove_open_script(const Directory& /*state*/, const OpenScript& script) {
    std::erase_if(node().open_scripts,
                  [&](const OpenScript& open) { return open.file_name() == script.file_name(); });
    return {};
}

Result<std::vector<ContainerRecord>> list_container_records(const Directory& /*state*/) {
    return std::vector<ContainerRecord>{};
}

Result<Claims> read_own_claims(const Directory& /*state*/, const ContainerRecord& /*record*/) {
    throw std::logic_error("no job calls Docker");
}

Result<ContainerRecord> advance_container_record(const Directory& /*state*/,
                                                 const ContainerRecord& /*record*/,
                                                 ContainerRecord::Stage /*stage*/) {
    throw std::logic_error("no job calls Docker");
}

Result<> mark_claim_killed(const Directory& /*state*/, const ContainerRecord& /*record*/,
                           std::string_view /*container*/, Claim /*claim*/) {
    throw std::logic_error("no job calls Docker");
}

Result<> remove_container_record(const Directory& /*state*/, const ContainerRecord& /*record*/) {
    throw std::logic_error("no job calls Docker");
}

Result<> append_history(const Directory& /*state*/, const HistoryEntry& /*entry*/) {
    return {};
}

Result<> save_kept_out(const Directory& /*state*/, const std::string& /*why*/) {
    return {};
}

Silences read_silences(const Directory& /*state*/) {
    return {};
}

}  // namespace cleanstep::state

std::vector<cleanstep::mounts::FuseConnection> cleanstep::mounts::list_fuse_connections(uid_t /*user*/) {
    return {};
}

namespace cleanstep::sweep {

Result<Boot> read_boot() {
    const Node& now = node();
    return Boot{std::to_string(now.boots), now.boot_ms};
}

std::optional<state::Settings> read_settings() {
    return node().settings;
}

Result<Remains> find_remains(const state::Lease& lease) {
    const Step& step = step_of(lease);
    if (current_node->time.one_in(300)) return fail(EMFILE, "cannot list");
    if (!step.is_stuck || step.hang == Step::Hang::slurmstepd) return Remains{};
    return Remains{step.hang == Step::Hang::invisible ? std::vector<pid_t>{} : std::vector{step.stuck_pid()},
                   true};
}

std::vector<pid_t> keep_dumping_core(std::vector<pid_t> pids) {
    pids.clear();
    return pids;
}

std::vector<pid_t> keep_dying(std::vector<pid_t> pids) {
    return pids;
}

std::vector<pid_t> find_blocked_managers(std::span<const state::Lease> leases) {
    if (!leases.empty()) node(500);
    std::vector<pid_t> blocked;
    for (const state::Lease& lease : leases) {
        const Step& step = step_of(lease);
        if (step.is_stuck && step.hang == Step::Hang::slurmstepd) blocked.push_back(lease.manager);
    }
    return blocked;
}

Result<std::vector<Straggler>> find_stragglers(const std::string& /*node*/,
                                               std::optional<cgroup::Version> /*version*/,
                                               std::span<const state::Lease> known) {
    std::vector<Straggler> found;
    for (const Step& step : node(current_node->time.between(1, 200)).steps) {
        if (std::ranges::count(known, step.lease.job, &state::Lease::job) != 0) continue;
        if (step.is_stuck && (step.hang == Step::Hang::listed || step.hang == Step::Hang::in_exit)) {
            found.push_back({step.stuck_pid(), "a'$(b)", step.lease.cgroup.membership});
        }
    }
    return found;
}

bool is_running(const state::ScriptRun& run) {
    return run.pid == node().slurmd;
}

Result<> await_exits(std::span<const pid_t> /*pids*/, sys::Deadline deadline) {
    node((deadline - sys::Clock::now()) / std::chrono::milliseconds(1));
    return {};
}

Result<std::vector<diagnose::Diagnosis>> examine(std::span<const pid_t> /*pids*/,
                                                 sys::Deadline /*deadline*/) {
    node(current_node->time.between(1, 600));
    return std::vector<diagnose::Diagnosis>{};
}

Result<std::vector<diagnose::Diagnosis>> examine_slow(std::span<const pid_t> pids, sys::Deadline deadline) {
    return examine(pids, deadline);
}

uint64_t count_wakeups(pid_t /*thread*/) {
    return 0;
}

std::vector<pid_t> find_script_processes(const state::Directory& /*state*/, const state::ScriptRun& whole,
                                         const state::ScriptRun* /*script*/) {
    return is_running(whole) ? std::vector{whole.pid} : std::vector<pid_t>{};
}

ManagerState find_manager_state(const state::Lease& lease) {
    return step_of(lease).has_slurmstepd ? ManagerState::alive : ManagerState::gone;
}

Result<> signal_manager(const state::Lease& /*lease*/, int /*signal*/) {
    throw std::logic_error("no slurmstepd is stopped or deadlocked");
}

Result<> kill_tasks(const state::Lease& /*lease*/) {
    throw std::logic_error("every slurmstepd answers");
}

Result<ContainerOutcome> kill_containers(const state::Claims& /*claims*/, sys::Deadline /*deadline*/) {
    throw std::logic_error("no job calls Docker");
}

state::Leftovers survey_leftovers(std::span<const pid_t> /*pids*/) {
    return {};
}

Result<OwnConnections> abort_own_connections(const state::Lease& /*lease*/) {
    return OwnConnections{};
}

bool gives_verdict(const std::string& /*health_check*/) {
    return node().health_check == HealthCheck::nhc;
}

Result<> run_check(const std::vector<std::string>& command, const std::string& /*node*/,
                   sys::Deadline /*deadline*/) {
    const Node& checked = node(current_node->time.between(1, 5 * second));
    const bool is_blind = command.front() == "/health" && checked.health_check == HealthCheck::always_passing;
    return checked.is_sick && !is_blind ? fail(EINVAL, "status 1") : Result<>{};
}

Result<state::Lease> kill_remains(const state::Directory& /*state*/, const state::Lease& lease,
                                  std::chrono::seconds unkillable_timeout) {
    Step& step = step_of(lease);
    if (step.lease.phase < state::Phase::killing) {
        step.lease.phase = state::Phase::killing;
        step.lease.phase_began = sys::Clock::now();
        step.lease.deadline = sys::from_now(unkillable_timeout);
    }
    return step.lease;
}

// A recent kernel removes a cgroup whose processes are all exiting.
Result<> remove_remains(const state::Directory& /*state*/, const state::Lease& lease) {
    Step& step = step_of(lease);
    if (current_node->time.one_in(20)) return fail(EBUSY, "cannot remove");
    step.has_lease = false;
    return {};
}

Result<> forget_lease(const state::Directory& /*state*/, const state::Lease& lease) {
    step_of(lease).has_lease = false;
    return {};
}

Result<> restore_lease(const state::Directory& /*state*/, const state::Lease& /*lease*/) {
    return fail(EINVAL, "no lease is damaged");
}

}  // namespace cleanstep::sweep

namespace cleanstep::mounts {

Result<std::vector<Unmount>> detach_dead_mounts(const state::Directory& /*state*/,
                                                const state::Lease& /*lease*/,
                                                std::span<const mounts::FuseConnection> /*at_first_signal*/) {
    return std::vector<Unmount>{};
}

}  // namespace cleanstep::mounts
