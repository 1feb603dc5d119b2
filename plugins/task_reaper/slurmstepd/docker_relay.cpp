#include "plugins/task_reaper/slurmstepd/docker_relay.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <thread>

#include "common/slurm/daemon.h"
#include "common/slurm/dialect.h"
#include "common/slurm/log.h"
#include "common/slurm/programs.h"
#include "common/state/container_record.h"
#include "common/state/docker_sockets.h"
#include "common/state/settings.h"
#include "common/sys/line_reader.h"
#include "common/sys/program.h"

namespace cleanstep::reaper {
namespace {

using namespace std::chrono_literals;

// Names the socket for the steps that a task starts, which get no DOCKER_HOST from it.
constexpr const char* socket_variable = "CLEANSTEP_DOCKER_RELAY";
constexpr size_t most_logged_lines = 20;

struct Relay {
    uint32_t job;
    uid_t user;
    std::string path;
    sys::Fd listener;
    std::vector<std::string> arguments;
    pid_t manager = getpid();
    std::atomic<bool> is_closed = false;
};

// Never destroyed, since its thread runs on.
Relay* relay = nullptr;

std::string_view variable(cs_step* step, const char* name) {
    const char* const value = cs_step_variable(step, name);
    return value != nullptr ? value : "";
}

void copy_variable(cs_step* step, const char* from, const char* to) {
    const std::string value(variable(step, from));
    cs_step_set_variable(step, to, value.empty() ? nullptr : value.c_str());
}

bool is_wanted() {
    // Without our tracker there is no sweep to kill the containers.
    if (access(docker::daemon_socket, F_OK) != 0 || !slurm::is_our_tracker(cs_tracker_name())) return false;
    const state::Settings settings = state::load_settings();
    return settings.containers.value &&
           (settings.problems.empty() || !settings.containers.source.is_default());
}

Result<sys::Fd> open_record() {
    slurm::await_root();
    return open_container_record(TRY(state::Directory::create(cs_spool_directory(), cs_node_name())),
                                 relay->job, relay->user);
}

// Returns when it has exited.
Result<> run_relay(size_t& logged_lines) {
    const auto record = open_record();
    if (!record) slurm::log_info("the job's containers may outlive it: {}", record.error().message);
    sys::Pipe words = TRY(sys::make_pipe());
    const sys::Program program(slurm::relay_path, relay->arguments, {},
                               {relay->listener.get(), record ? record->get() : -1, words.write_end.get()});
    // Slurm's wait for the tasks may take the status of the process in between.
    std::ignore = program.start_as_orphan(sys::Program::Session::own);
    words.write_end = sys::Fd();
    for (sys::LineReader said(std::move(words.read_end)); said.fd() >= 0;) {
        for (const std::string& line : said.read()) {
            if (++logged_lines <= most_logged_lines) slurm::log_info("{}: {}", slurm::relay_name, line);
        }
    }
    return {};
}

// The job's user can kill the relay, and the next call then starts another.
Result<> run_relay_on_demand() {
    size_t logged_lines = 0;
    while (TRY(sys::poll_until(relay->listener.get(), POLLIN, sys::Deadline::max())) && !relay->is_closed) {
        const sys::Deadline next_try = sys::from_now(200ms);
        if (const auto ran = run_relay(logged_lines); !ran && ++logged_lines <= most_logged_lines)
            slurm::log_info("cannot start the Docker relay: {}", ran.error().message);
        std::this_thread::sleep_until(next_try);
    }
    return {};
}

// Some MPI launchers hand their own environment to the ranks on every node.
void answer_for_parent_step(cs_step* step) {
    const std::string parent(variable(step, socket_variable));
    const std::string of_job = sys::format("{}{}.", docker::relay_prefix, relay->job);
    if (parent.starts_with(of_job) && parent.find('/', of_job.size()) == std::string::npos)
        std::ignore = symlink(relay->path.c_str(), parent.c_str());
}

// A context that is chosen in a file is left to the relay, since that file may lie on a dead mount.
bool would_use_local_daemon(cs_step* step) {
    const auto is_set = [&](const char* name) { return !variable(step, name).empty(); };
    // An OCI container has a /run of its own.
    if (std::ranges::any_of(std::array{"DOCKER_TLS", "DOCKER_TLS_VERIFY", "SLURM_CONTAINER"}, is_set))
        return false;
    const std::string_view host = variable(step, docker::host_variable);
    if (!host.empty()) return host == "unix:///var/run/docker.sock" || host == "unix:///run/docker.sock";
    const std::string_view context = variable(step, "DOCKER_CONTEXT");
    return context.empty() || context == "default";
}

}  // namespace

Result<> open_relay(cs_step* step) {
    if (!cs_step_is_ours(step) || relay != nullptr) return {};
    // That of a step on another node, or of another job.
    if (docker::names_relay(variable(step, docker::host_variable)))
        copy_variable(step, docker::replaced_host_variable, docker::host_variable);
    const cs_step_facts facts = cs_step_describe(step);
    if (facts.is_extern || !is_wanted()) return {};
    if (access(slurm::relay_path, X_OK) != 0) return fail_errno("cannot run {}", slurm::relay_path);

    std::vector<std::string> arguments{slurm::relay_name, std::to_string(facts.job),
                                       std::to_string(facts.user)};
    const cs_groups groups = cs_step_groups(step);
    arguments.push_back(std::to_string(groups.primary));
    for (const gid_t group : std::span(groups.others, groups.count))
        arguments.push_back(std::to_string(group));
    const std::string path =
        docker::relay_socket(sys::format("{}.{}", facts.job, facts.name), cs_node_name());
    sys::Fd listener = TRY(docker::listen_for(facts.user, path));
    relay = new Relay{facts.job, facts.user, path, std::move(listener), std::move(arguments)};
    answer_for_parent_step(step);
    Result<> started = slurm::start_thread("docker", run_relay_on_demand);
    if (!started) TRY(close_relay());
    return started;
}

Result<> offer_relay(cs_step* step) {
    const auto can_connect = [](const char* path) { return access(path, W_OK) == 0; };
    if (relay == nullptr || !can_connect(docker::daemon_socket) || !can_connect(relay->path.c_str()) ||
        !would_use_local_daemon(step))
        return {};
    copy_variable(step, docker::host_variable, docker::replaced_host_variable);
    cs_step_set_variable(step, docker::host_variable,
                         (std::string(docker::host_scheme) + relay->path).c_str());
    cs_step_set_variable(step, socket_variable, relay->path.c_str());
    return {};
}

Result<> close_relay() {
    if (relay == nullptr || relay->manager != getpid() || relay->is_closed.exchange(true)) return {};
    docker::remove_relay_socket(relay->path);
    shutdown(relay->listener.get(), SHUT_RDWR);
    return {};
}

}  // namespace cleanstep::reaper
