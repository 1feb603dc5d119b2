#include "plugins/proctrack_lockedcgroup/slurmstepd/step_lease.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "common/cgroup/step_layout.h"
#include "common/mounts/dead_mounts.h"
#include "common/slurm/daemon.h"
#include "common/slurm/log.h"
#include "common/state/settings.h"
#include "common/sys/proc.h"

namespace cleanstep::tracker {
namespace {

constexpr auto lock_patience = std::chrono::seconds(30);
// Slurm gives a launch MessageTimeout, 10 s by default.
constexpr auto earlier_run_patience = std::chrono::seconds(5);

Result<> describe_manager(state::Lease& lease) {
    lease.manager_start_ticks = TRY(sys::read_stat(getpid())).start_ticks;
    lease.boot_id = TRY(sys::read_boot_id());
    lease.created = std::time(nullptr);
    lease.unkillable_program = cs_unkillable_program() != nullptr ? cs_unkillable_program() : "";
    // In a job's own pid namespace, which the leader of our session is outside of, pids are not the host's.
    if (getsid(0) == 0) return {};
    lease.manager = getpid();
    const pid_t reaper = slurm::find_own_reaper().value_or(0);
    if (const auto stat = sys::read_stat(reaper)) {
        lease.reaper = reaper;
        lease.reaper_start_ticks = stat->start_ticks;
    }
    return {};
}

// From 26.05 each run of a job has a cgroup of its own, unless the site has asked for job ids there.
bool shares_cgroup_with_later_runs(const state::Lease& lease) {
    return lease.cgroup.parent().name().starts_with("job_");
}

void report_untended(const Error& error) {
    slurm::log_error("a hang in this step would leave the node drained, as on stock Slurm: {}",
                     error.message);
}

}  // namespace

StepLease::StepLease(const cs_step_facts& step) {
    lease_.job = step.job;
    lease_.job_name = step.job_name;
    lease_.step = step.name;
    lease_.user = step.user;
    if (auto directory = state::Directory::create(cs_spool_directory(), cs_node_name())) {
        directory_ = std::move(*directory);
    } else {
        report_untended(directory.error());
    }
}

std::vector<state::FoundLease> StepLease::find_earlier_runs() const {
    std::vector<state::FoundLease> earlier;
    if (!directory_) return earlier;
    const std::string id = lease_.id();
    for (const std::string& name :
         directory_->list(state::leases_subdirectory).value_or(std::vector<std::string>{})) {
        if (std::string_view(name).substr(0, name.find('@')) != id) continue;
        auto found = state::read_lease(*directory_, name);
        if (found && (!found->lease || shares_cgroup_with_later_runs(*found->lease)))
            earlier.push_back(std::move(*found));
    }
    return earlier;
}

Result<> StepLease::await_earlier_run() const {
    sys::Backoff backoff(sys::from_now(earlier_run_patience));
    while (std::ranges::any_of(find_earlier_runs(), &state::FoundLease::held)) {
        if (!backoff.pause())
            return fail(EBUSY, "an earlier run of step {} has not ended on this node", lease_.id());
    }
    return {};
}

std::optional<sys::Flock> StepLease::lock_user() const {
    if (!directory_) return std::nullopt;
    auto lock = directory_->lock_user(lease_.user, sys::from_now(lock_patience));
    if (lock) return std::move(*lock);
    slurm::log_info("going on without the lock of user {}: {}", lease_.user, lock.error().message);
    return std::nullopt;
}

void StepLease::begin(state::Phase phase) {
    lease_.phase = phase;
    lease_.phase_began = sys::Clock::now();
    lease_.deadline = lease_.phase_began + std::chrono::seconds(cs_unkillable_timeout());
    if (phase == state::Phase::running) lease_.deadline.reset();
}

void StepLease::take(const cgroup::Location& cgroup, state::Phase phase) {
    if (!directory_) return;
    const std::lock_guard lock(mutex_);
    lease_.cgroup = cgroup;
    begin(phase);
    if (const auto taken = take_and_link_hook(); !taken) report_untended(taken.error());
}

Result<> StepLease::take_and_link_hook() {
    // A sweep would otherwise kill this run in that one's name.
    for (const state::FoundLease& earlier : find_earlier_runs())
        TRY(state::remove_lease(*directory_, earlier.name));
    TRY(describe_manager(lease_));
    held_ = TRY(state::HeldLease::take(*directory_, lease_));
    if (access(slurm::timer_hook_path, X_OK) != 0) return fail_errno("cannot run {}", slurm::timer_hook_path);
    cs_set_unkillable_program(TRY(held_->link_hook(*directory_, slurm::timer_hook_path)).c_str());
    return {};
}

void StepLease::advance(state::Phase phase) {
    const std::lock_guard lock(mutex_);
    if (!held_ || phase <= lease_.phase) return;
    begin(phase);
    if (const auto updated = held_->update(lease_); !updated) slurm::log_error("{}", updated.error().message);
}

void StepLease::expect_kill() {
    const std::lock_guard lock(mutex_);
    if (!held_ || lease_.phase != state::Phase::running) return;
    // slurmd waits at least 5 s between SIGTERM and SIGKILL.
    lease_.phase_began = sys::Clock::now();
    lease_.deadline =
        lease_.phase_began + std::chrono::seconds(std::max(cs_kill_wait(), 5U) + cs_unkillable_timeout());
    if (const auto updated = held_->update(lease_); !updated) slurm::log_error("{}", updated.error().message);
}

void StepLease::note_fuse_connections() {
    const std::lock_guard lock(mutex_);
    if (!at_first_signal_) at_first_signal_ = mounts::list_fuse_connections(lease_.user);
}

void StepLease::detach_dead_mounts() {
    std::unique_lock lock(mutex_);
    if (!held_ || !at_first_signal_) return;
    const state::Lease lease = lease_;
    lock.unlock();
    const auto account = mounts::detach_dead_mounts(*directory_, lease, *at_first_signal_);
    if (!account) return slurm::log_info("cannot detach dead mounts: {}", account.error().message);
    for (const auto& [words, is_done] : *account) {
        if (is_done) record(state::Deed::mount_detached, words);
        if (!is_done) slurm::log_info("step {}: {}", lease.shown_id(), words);
    }
}

// Its own lease stays unread, since closing it would free it.
bool StepLease::are_other_steps_ending() const {
    const auto is_at_work = [&](const std::string& name) {
        if (name == lease_.file_name() || !name.starts_with(sys::format("{}.", lease_.job))) return false;
        const auto other = state::read_lease(*directory_, name);
        return other && other->held && other->lease && other->lease->phase != state::Phase::ending;
    };
    return std::ranges::none_of(
        directory_->list(state::leases_subdirectory).value_or(std::vector<std::string>{}), is_at_work);
}

void StepLease::finish() {
    // Slurm removes a private /dev/shm with the job.
    const bool may_have_left =
        directory_ && !cs_jobs_have_private_shm() && cgroup::measure_shared_kib(lease_.cgroup) != 0;
    // Of steps that end together, one must find itself the last.
    auto lock = may_have_left ? lock_user() : std::nullopt;
    advance(state::Phase::ending);
    const bool is_last = may_have_left && are_other_steps_ending();
    lock.reset();
    if (const uint64_t kib = is_last ? cgroup::measure_shared_kib(lease_.cgroup) : 0) {
        record(state::Deed::shared_memory,
               sys::format("the job has left {} in shared memory, such as /dev/shm", sys::size_in_words(kib)),
               1, kib);
    }
    detach_dead_mounts();
}

void StepLease::record(state::Deed deed, const std::string& text, uint64_t count, uint64_t kib) const {
    const auto level = state::load_settings().tell_user.value ? slurm::LogLevel::user : slurm::LogLevel::info;
    slurm::write_log(level, sys::format("step {}: {}", lease_.shown_id(), text).c_str());
    if (!directory_) return;
    slurm::await_root();
    const state::HistoryEntry entry{deed,        lease_.job, lease_.job_name, lease_.step,
                                    lease_.user, text,       count,           kib};
    if (const auto appended = append_history(*directory_, entry); !appended)
        slurm::log_info("cannot add to the history: {}", appended.error().message);
}

Result<> StepLease::remove() {
    const std::lock_guard lock(mutex_);
    if (held_) TRY(held_->remove());
    held_.reset();
    return {};
}

void StepLease::release() {
    const std::lock_guard lock(mutex_);
    held_.reset();
}

}  // namespace cleanstep::tracker
