// Slurm's cgroup layer, on real cgroups and with its real weaknesses: it removes only what it made, and on
// v2 it claims to have moved a process that it has not. Like the releases that had the creation race, it
// takes no lock.
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "common/sys/file.h"
#include "tests/mock_slurmd/host.h"
#include "tests/testbed/cgroups.h"

namespace cleanstep::mock {
namespace {

using testbed::on_v2;
using testbed::test_cgroups;

std::atomic<int> calls_under_way = 0;
std::atomic<bool> step_exists = false;

int serve(std::string_view name, bool (*work)(pid_t), pid_t pid = 0) {
    const testbed::Unintercepted unintercepted;
    const std::shared_ptr<void> at_end(nullptr, [](void*) { --calls_under_way; });
    const int others = calls_under_way++;
    const InSlurm call(name);
    // Slurm's layer keeps its state in globals, with no mutex.
    EXPECT_TRUE(others == 0 || name != "cgroup_g_step_destroy") << "frees what another call is using";
    const bool done = call.answer() == Answer::pretend || (call.answer() == Answer::proceed && work(pid));
    return done ? SLURM_SUCCESS : SLURM_ERROR;
}

std::string parent_of(const std::string& path) {
    return path.substr(0, path.rfind('/'));
}

std::string outside_steps() {
    return on_v2() ? test_cgroups() + "/system" : testbed::cgroup_mount();
}

bool make(const std::string& path) {
    return mkdir(path.c_str(), 0755) == 0 || errno == EEXIST;
}

bool remove(const std::string& path) {
    return rmdir(path.c_str()) == 0 || errno == ENOENT;
}

bool move(pid_t pid, const std::string& cgroup) {
    return sys::write_file(AT_FDCWD, cgroup + "/cgroup.procs", std::to_string(pid)).has_value();
}

// Parents first.
std::vector<std::string> directories_of(const Step& step) {
    if (!on_v2()) return {parent_of(step.job_cgroup()), step.job_cgroup(), step.cgroup()};
    return {step.job_cgroup(), step.cgroup(), step.cgroup() + "/user", step.manager_cgroup()};
}

bool initialize(pid_t /*unused*/) {
    return make(test_cgroups()) && (!on_v2() || (make(outside_steps()) && move(getpid(), outside_steps())));
}

bool create_step(pid_t /*unused*/) {
    for (const std::string& directory : directories_of(host().step)) {
        if (InSlurm("mkdir").answer() == Answer::fail || !make(directory)) return false;
    }
    step_exists = !on_v2() || move(getpid(), host().step.manager_cgroup());
    return step_exists;
}

bool add_to_step(pid_t pid) {
    const Step& step = host().step;
    if (!step_exists) return false;
    if (!on_v2()) return move(pid, pid == getpid() ? step.manager_cgroup() : step.tasks_cgroup());
    if (pid != getpid() && make(step.tasks_cgroup())) move(pid, step.tasks_cgroup());
    return true;
}

bool destroy_step(pid_t /*unused*/) {
    const Step& step = host().step;
    if (!step_exists.exchange(false) || !move(getpid(), outside_steps())) return false;
    if (on_v2()) remove(step.tasks_cgroup());
    for (auto directories = directories_of(step); !directories.empty(); directories.pop_back()) {
        // The job's and the user's may well be in use.
        if (!remove(directories.back())) return !directories.back().starts_with(step.cgroup());
    }
    return true;
}

}  // namespace

std::string Step::name() const {
    if (number == SLURM_BATCH_SCRIPT) return "batch";
    return number == SLURM_EXTERN_CONT ? "extern" : std::to_string(number);
}

std::string Step::job_cgroup() const {
    return sys::format("{}{}/job_{}", test_cgroups(), on_v2() ? "" : sys::format("/uid_{}", user), job);
}

std::string Step::cgroup() const {
    return job_cgroup() + "/step_" + name();
}

std::string Step::tasks_cgroup() const {
    return on_v2() ? cgroup() + "/user/task_special" : cgroup();
}

std::string Step::manager_cgroup() const {
    return on_v2() ? cgroup() + "/slurm" : job_cgroup();
}

extern "C" {

int cgroup_g_initialize(int /*controller*/) {
    return serve("cgroup_g_initialize", initialize);
}

// One process plays many slurmstepds here, each of which would begin with the site's settings.
void mock_forget_hook();

int cgroup_g_step_create(int /*controller*/, mock_step* /*record*/) {
    mock_forget_hook();
    return serve("cgroup_g_step_create", create_step);
}

int cgroup_g_step_addto(int /*controller*/, const pid_t* pids, int count) {
    EXPECT_EQ(count, 1);
    return serve("cgroup_g_step_addto", add_to_step, *pids);
}

int cgroup_g_step_destroy(int /*controller*/) {
    return serve("cgroup_g_step_destroy", destroy_step);
}

}  // extern "C"

}  // namespace cleanstep::mock
