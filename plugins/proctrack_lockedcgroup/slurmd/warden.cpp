#include "plugins/proctrack_lockedcgroup/slurmd/warden.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <memory>

#include "common/mounts/fuse.h"
#include "common/slurm/client_copy.h"
#include "common/slurm/daemon.h"
#include "common/slurm/log.h"
#include "common/slurm/private_api.h"
#include "common/state/timing.h"
#include "common/state/upkeep.h"
#include "common/sys/file.h"
#include "common/sys/process.h"
#include "plugins/proctrack_lockedcgroup/slurmd/container_watch.h"
#include "plugins/proctrack_lockedcgroup/slurmd/lease_watch.h"
#include "plugins/proctrack_lockedcgroup/slurmd/script_watch.h"
#include "plugins/proctrack_lockedcgroup/slurmd/silence_watch.h"
#include "plugins/proctrack_lockedcgroup/slurmd/sweep_run.h"

namespace cleanstep::tracker {
namespace {

using namespace std::chrono_literals;
using state::Duration;

constexpr size_t most_watched = 16;
// Gathers what happens together into one sweep, and bounds what a runaway could cost.
constexpr Duration rest_between_sweeps = 100ms;
constexpr Duration look_without_pidfds = 500ms;
constexpr Duration first_retry = 1s;
constexpr Duration rarest_retry = 60s;

std::atomic<int> stop_event = -1;

struct Orders {
    std::string spool;
    std::string node;
    SweepCommand sweep;
    int stop;  // an eventfd that is never closed
};

// Again before each sweep: SPANK is loaded after us, and up to 23.02 a reconfigure tells no plugin.
void copy_configuration(const state::Directory& state) {
    const std::string text = slurm::make_client_copy();
    if (sys::read_file(state.fd(), slurm::client_copy_file).value_or("") == text) return;
    if (const auto written = sys::replace_file(state.fd(), slurm::client_copy_file, text); !written) {
        slurm::log_error("cannot keep a copy of slurm.conf: {}", written.error().message);
    }
}

class Warden {
public:
    Warden(const Orders& orders, const state::Directory& state, const Inotify& inotify, LeaseWatch leases,
           ScriptWatch scripts, SilenceWatch silences, ContainerWatch containers)
        : orders_(orders),
          state_(state),
          inotify_(inotify),
          leases_(std::move(leases)),
          scripts_(std::move(scripts)),
          silences_(std::move(silences)),
          containers_(std::move(containers)),
          has_news_(state::has_unfinished_business(state)) {}

    // Returns when told to stop.
    Result<> run() {
        for (;;) {
            if (sweep_ && sys::has_passed(given_up_)) retry_after("a sweep has not ended in time");
            if (sys::has_passed(silences_.next_look()) && TRY(silences_.look())) has_news_ = true;
            if (leases_.may_have_fuse_deadlock()) has_news_ = true;
            if (sys::has_passed(next_sweep())) start_sweep();
            // poll() passes over a descriptor of -1.
            std::vector<pollfd> fds{{orders_.stop, POLLIN, 0},
                                    {inotify_.fd(), POLLIN, 0},
                                    {sweep_ ? sweep_->fd() : -1, POLLIN, 0}};
            sys::Deadline wake = std::min({sweep_ ? given_up_ : next_sweep(), silences_.next_look(),
                                           leases_.next_fuse_look(), containers_.ask_for_epilog_hook()});
            for (const sys::Process& process : watched_) {
                fds.push_back({process.pidfd(), POLLIN, 0});
                if (process.pidfd() < 0) wake = std::min(wake, sys::from_now(look_without_pidfds));
            }
            TRY(sys::poll_until(fds, wake));
            // POLLNVAL: slurmd is closing every descriptor, to execute itself anew.
            const auto is_closed = [](const pollfd& fd) { return (fd.revents & POLLNVAL) != 0; };
            if (fds[0].revents != 0 || std::ranges::any_of(fds, is_closed)) return {};

            if (fds[1].revents != 0) TRY(take_in_changes());
            if (const auto follow_up = fds[2].revents != 0 ? sweep_->take_in_output() : std::nullopt)
                follow(*follow_up);
            if (std::erase_if(watched_, has_exited) != 0) due_ = {};
        }
    }

private:
    static bool has_exited(const sys::Process& process) { return process.await_exit({}).value_or(true); }

    Result<> take_in_changes() {
        const std::vector<Inotify::Event> events = TRY(inotify_.read());
        TRY(leases_.take_in(events));
        TRY(scripts_.take_in(events));
        TRY(containers_.take_in(events));
        return silences_.take_in(events);
    }

    [[nodiscard]] sys::Deadline next_sweep() const {
        if (sweep_) return sys::Deadline::max();
        return has_news_ ? rested_
                         : std::max(rested_, std::min({due_, leases_.next_sweep(), scripts_.next_sweep(),
                                                       containers_.next_sweep()}));
    }

    void start_sweep() {
        copy_configuration(state_);
        leases_.hand_over();
        scripts_.hand_over();
        containers_.hand_over();
        has_news_ = false;
        given_up_ = sys::from_now(state::longest_sweep);
        watched_.clear();
        if (auto started = SweepRun::start(orders_.sweep)) {
            sweep_ = std::move(*started);
        } else {
            retry_after(started.error().message);
        }
    }

    void retry_after(const std::string& trouble) {
        slurm::log_error("{}", trouble);
        follow({.watch = {}, .due = {}, .retry = true});
    }

    void follow(const state::FollowUp& follow_up) {
        sweep_.reset();
        rested_ = sys::from_now(rest_between_sweeps);
        retry_ = follow_up.retry ? std::clamp(2 * retry_, first_retry, rarest_retry) : 0s;
        due_ = follow_up.due.value_or(sys::Deadline::max());
        if (follow_up.retry) due_ = std::min(due_, sys::from_now(state::jittered(retry_)));
        for (const pid_t pid : follow_up.watch) {
            if (watched_.size() == most_watched) break;
            if (auto process = sys::Process::open(pid)) {
                watched_.push_back(std::move(*process));
            } else {
                due_ = std::min(due_, sys::from_now(process.error().is_gone() ? 0s : first_retry));
            }
        }
    }

    const Orders& orders_;
    const state::Directory& state_;
    const Inotify& inotify_;
    LeaseWatch leases_;
    ScriptWatch scripts_;
    SilenceWatch silences_;
    ContainerWatch containers_;
    bool has_news_;  // that a sweep which is running may have missed
    std::optional<SweepRun> sweep_;
    std::vector<sys::Process> watched_;
    sys::Deadline due_ = sys::Deadline::max();
    sys::Deadline rested_;
    sys::Deadline given_up_;  // on the running sweep, whose program may lie on a dead mount
    Duration retry_{};
};

Result<> keep_watch(const Orders& orders) {
    const state::Directory state = TRY(state::Directory::create(orders.spool, orders.node));
    const Inotify inotify = TRY(Inotify::open());
    LeaseWatch leases = TRY(LeaseWatch::open(state, inotify));
    ScriptWatch scripts = TRY(ScriptWatch::open(state, inotify));
    SilenceWatch silences = TRY(SilenceWatch::open(state, inotify, orders.spool));
    ContainerWatch containers = TRY(ContainerWatch::open(state, inotify));
    mounts::mount_fuse_control();
    copy_configuration(state);
    const sys::Fd announcement = TRY(state::announce_warden(state));
    return Warden(orders, state, inotify, std::move(leases), std::move(scripts), std::move(silences),
                  std::move(containers))
        .run();
}

// A spool that is full, or was wiped, may well be in order again later.
Result<> keep_trying(const Orders& orders) {
    for (Duration pause = first_retry;; pause = std::min(2 * pause, 10 * rarest_retry)) {
        const Result<> outcome = keep_watch(orders);
        if (outcome || outcome.error().code == EBADF) return {};
        slurm::log_error("cannot watch for stuck steps, and will try again: {}", outcome.error().message);
        if (TRY(sys::poll_until(orders.stop, POLLIN, sys::from_now(pause)))) return {};
    }
}

SweepCommand sweep_command(const std::string& spool, const std::string& node) {
    SweepCommand command;
    const std::string program = CLEANSTEP_BINDIR "/cleanstep";
    command.arguments = {program, "sweep",       "--node",
                         node,    "--state-dir", state::Directory::path_for(spool, node)};
    if (cs_slurm_conf_path() != nullptr)
        command.arguments.insert(command.arguments.end(), {"--file", cs_slurm_conf_path()});
    // Copied now, since other threads may change it later.
    for (char** variable = environ; *variable != nullptr; ++variable)
        command.environment.emplace_back(*variable);
    return command;
}

}  // namespace

Result<> start_warden() {
    stop_warden();
    const int stop = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (stop < 0) return fail_errno("cannot start the thread that watches for stuck steps");
    stop_event = stop;
    Orders orders{cs_spool_directory(), cs_node_name(), sweep_command(cs_spool_directory(), cs_node_name()),
                  stop};
    return slurm::start_slurmd_thread("warden", [orders = std::move(orders)] { return keep_trying(orders); });
}

void stop_warden() {
    if (const int stop = stop_event.exchange(-1); stop >= 0) eventfd_write(stop, 1);
}

}  // namespace cleanstep::tracker
