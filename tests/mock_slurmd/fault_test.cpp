// One step's whole life, again and again, with each thing that can fail failing in turn.
#include "tests/mock_slurmd/fault.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "tests/mock_slurmd/slurmstepd.h"

namespace cleanstep::mock {
namespace {

// Slurm tries an add five times.
void add_with_retry(const Slurmstepd& stepd, pid_t pid) {
    if (stepd.add(pid) != SLURM_SUCCESS) {
        ASSERT_EQ(stepd.add(pid), SLURM_SUCCESS);
    }
    EXPECT_EQ(cgroup_of(pid), stepd.step.tasks_cgroup()) << "an untracked task";
}

void run_tasks(const Slurmstepd& stepd) {
    const std::string elsewhere = make_cgroup(Step{.job = 8, .user = 0}.tasks_cgroup());
    auto& leftover = shared<pid_t>();
    const Gated task([&] { leftover = spawn_orphan(); });
    add_with_retry(stepd, task.pid());
    task.release();
    move_to(make_cgroup(stepd.step.tasks_cgroup() + "/container"), leftover);

    // Not ours to kill: a login that another job has taken over, and UnkillableStepProgram.
    const pid_t login = spawn_orphan();
    add_with_retry(stepd, login);
    move_to(elsewhere, login);
    std::atomic<pid_t> program = 0;
    const Event may_exit;
    const std::jthread monitor([&] {
        program = spawn([] { setpgid(0, 0); });
        may_exit.await();
    });
    EXPECT_TRUE(eventually([&] { return program != 0; }));

    std::ignore = stepd.pids();
    EXPECT_FALSE(stepd.has_pid(login));
    for (const int signal : {SIGUSR1, SIGSTOP, SIGCONT, SIGSTOP}) stepd.signal(signal);
    EXPECT_FALSE(was_sent(leftover, SIGUSR1));
    stepd.signal(SIGKILL);
    if (stepd.wait() == SLURM_SUCCESS) {
        EXPECT_FALSE(is_alive(task.pid()) || is_alive(leftover)) << "the wait ended before the step had";
    }
    stepd.destroy();

    EXPECT_TRUE(eventually([&] { return !is_alive(task.pid()) && !is_alive(leftover); }));
    EXPECT_TRUE(is_untouched(login));
    EXPECT_TRUE(is_untouched(program));
    may_exit.post();
}

void live_with(const Action& inject) {
    // A job of root's, since then no process is spared merely for its owner.
    const Slurmstepd stepd({.user = 0});
    const auto descriptors = open_descriptors();
    inject();
    if (stepd.create() == SLURM_SUCCESS) {
        run_tasks(stepd);
    } else {
        EXPECT_LOGGED("error: ");
        EXPECT_EQ(stepd.id(), 0U);
        stepd.destroy();
    }
    EXPECT_EQ(open_descriptors(), descriptors);
    // A cgroup may stay only with a free lease, by which the sweep finds it.
    const auto lease = lease_state(stepd.step);
    EXPECT_FALSE(lease ? lease->held : exists(stepd.step.job_cgroup()));
}

// An exception that left the tracker would end the test, as it would slurmstepd. One that is caught may
// leave cgroups behind, so less is asked here.
void live_with_exception(const Action& inject) {
    const Slurmstepd stepd;
    const pid_t task = spawn();
    inject();
    const bool added = stepd.create() == SLURM_SUCCESS && stepd.add(task) == SLURM_SUCCESS;
    std::ignore = stepd.pids();
    stepd.find(task);
    for (const int signal : {SIGUSR1, SIGSTOP, SIGCONT, SIGKILL}) stepd.signal(signal);
    stepd.wait();
    stepd.destroy();
    EXPECT_TRUE(!added || eventually([&] { return !is_alive(task); }));
}

TEST(TrackerFaults, EachSystemCall) {
    fail_each_system_call(live_with);
}

TEST(TrackerFaults, EachSystemCallOfAnOldKernel) {
    const auto without_pidfds = [](const Action& inject) {
        disable_system_call(SYS_pidfd_open, ENOSYS);
        live_with(inject);
    };
    fail_each_system_call(without_pidfds, old_kernel);
}

TEST(TrackerFaults, EachSlurmCallFails) {
    answer_each_slurm_call(live_with, [] { return Answer::fail; });
}

TEST(TrackerFaults, EachSlurmCallOnlyPretends) {
    answer_each_slurm_call(live_with, [] { return Answer::pretend; });
}

TEST(TrackerFaults, EachSlurmCallThrows) {
    answer_each_slurm_call(live_with_exception, []() -> Answer { throw std::runtime_error("thrown"); });
}

#if MOCK_OWNS_MALLOC
TEST(TrackerFaults, EachAllocation) {
    fail_each_allocation(live_with_exception);
}

TEST(TrackerFaults, NoFailedAllocationLeavesAStepFrozen) {
    fail_each_allocation([](const Action& inject) {
        const Slurmstepd stepd;
        ASSERT_EQ(stepd.create(), SLURM_SUCCESS);
        // Only a step with several cgroups is frozen.
        make_cgroup(stepd.step.tasks_cgroup() + "/container");
        inject();
        stepd.signal(SIGKILL);
        EXPECT_TRUE(is_thawed(stepd.step.tasks_cgroup()));
        stepd.wait();
        EXPECT_TRUE(is_thawed(stepd.step.tasks_cgroup()));
    });
}
#endif

}  // namespace
}  // namespace cleanstep::mock
