#include "tests/mock_slurmd/slurmstepd.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/state/lease_file.h"
#include "common/sys/file.h"

extern "C" void slurm_xfree(void** pointer);

namespace cleanstep::mock {
namespace {

void must_succeed(int returned, const char* call) {
    if (returned == SLURM_SUCCESS) return;
    ADD_FAILURE() << call << " failed";
    throw std::runtime_error("the test cannot go on");
}

}  // namespace

Slurmstepd::Slurmstepd(const Step& of, const mock_config& config)
    : step(of), record(mock_make_step(of.job, of.number, of.user, getpid())) {
    host().step = step;
    mock_configure(&config);
    must_succeed(tracker.initialize(), "init");
}

Slurmstepd::~Slurmstepd() {
    if (count_failures() == earlier_failures_) return;
    for (const std::string& line : logged()) printf("  slurmstepd %d: %s\n", getpid(), line.c_str());
}

std::vector<pid_t> Slurmstepd::pids() const {
    pid_t* array = nullptr;
    int count = 0;
    if (tracker.call("proctrack_p_get_pids", id(), &array, &count) != SLURM_SUCCESS) return {};
    std::vector<pid_t> members(array, array + count);
    slurm_xfree(reinterpret_cast<void**>(&array));
    std::erase(members, getpid());
    std::ranges::sort(members);
    return members;
}

void Slurmstepd::start() const {
    must_succeed(create(), "create");
}

pid_t Slurmstepd::launch(const Action& work) const {
    const Gated task(work);
    must_succeed(add(task.pid()), "add");
    task.release();
    return task.pid();
}

pid_t Slurmstepd::launch_leftover() const {
    auto& leftover = shared<pid_t>();
    launch([&] { leftover = spawn_orphan(); });
    return leftover;
}

void Slurmstepd::kill_and_wait() const {
    must_succeed(signal(SIGKILL), "signal");
    must_succeed(wait(), "wait");
}

void Slurmstepd::end() const {
    kill_and_wait();
    must_succeed(destroy(), "destroy");
}

std::string state_path() {
    return sys::format("{}/cleanstep/{}", spool, node_name);
}

// From another process, since the holder would free the lease by closing it.
std::optional<LeaseState> lease_state(const Step& step) {
    const std::string id = sys::format("{}.{}", step.job, step.name());
    const auto names =
        sys::list_directory(AT_FDCWD, state_path() + "/leases").value_or(std::vector<std::string>{});
    const auto name =
        std::ranges::find_if(names, [&](const std::string& one) { return one.starts_with(id + '@'); });
    if (name == names.end()) return std::nullopt;
    auto& seen = shared<LeaseState>();
    in_branch([&] {
        auto found = must(state::read_lease(must(state::Directory::open(state_path())), *name));
        const state::Lease lease = must(std::move(found.lease));
        seen = {lease.phase, found.held, lease.deadline.has_value()};
    });
    return seen;
}

std::vector<std::string> remains() {
    auto names = sys::list_directory(AT_FDCWD, state_path() + "/leases").value_or(std::vector<std::string>{});
    for (const std::string& cgroup : children_of(test_cgroups())) {
        if (cgroup != "system") names.push_back(cgroup);
    }
    return names;
}

void become_job_user() {
    must_call(setresuid(job_user, job_user, job_user), "setresuid");
}

}  // namespace cleanstep::mock
