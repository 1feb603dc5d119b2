// Who is in a step, and who gets which signal.
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "tests/mock_slurmd/slurmstepd.h"

namespace cleanstep::mock {
namespace {

// A running step with one process of each kind, beside others that are none of its business.
struct Family {
    explicit Family(const mock_config& config = default_config()) : stepd({}, config) {
        stepd.start();
        auto& children = shared<std::array<pid_t, 2>>();
        prctl(PR_SET_CHILD_SUBREAPER, 1);  // a child of slurmstepd need not be a task
        task = stepd.launch([&] {
            prctl(PR_SET_NAME, "my) S 1 (\n%s\xff");
            children = {spawn(), spawn_orphan()};
        });
        child = children[0];
        orphan = children[1];
        move_to(make_cgroup(stepd.step.tasks_cgroup() + "/container"), child);
        EXPECT_EQ(parent_of(orphan), getpid());
        EXPECT_EQ(stepd.add(login), SLURM_SUCCESS);
    }
    Family(const Family&) = delete;
    ~Family() { EXPECT_TRUE(std::ranges::all_of(bystanders, is_untouched)); }

    [[nodiscard]] std::vector<pid_t> members() const { return {login, task, child, orphan}; }

    [[nodiscard]] std::vector<pid_t> recipients_of(int signal) const {
        EXPECT_EQ(stepd.signal(signal), SLURM_SUCCESS);
        std::vector<pid_t> recipients = members();
        std::erase_if(recipients, [&](pid_t pid) { return !was_sent(pid, signal); });
        return recipients;
    }

    // Among them a step and a job whose names begin like ours.
    const std::vector<pid_t> bystanders{spawn(become_job_user), spawn_in(Step{}.cgroup() + "1"),
                                        spawn_in(Step{.job = 77}.tasks_cgroup())};
    const pid_t login = spawn_orphan();
    const Slurmstepd stepd;
    pid_t task;
    pid_t child;
    pid_t orphan;
};

ISOLATED_TEST(Queries, AllSeeTheSameSubtree) {
    const Family family;
    EXPECT_EQ(family.stepd.pids(), family.members());
    for (const pid_t member : family.members()) {
        EXPECT_TRUE(family.stepd.has_pid(member));
        EXPECT_EQ(family.stepd.find(member), family.stepd.id());
    }
    std::vector<pid_t> strangers = family.bystanders;
    strangers.insert(strangers.end(), {-1, 0, 1, 30000});
    for (const pid_t stranger : strangers) {
        EXPECT_FALSE(family.stepd.has_pid(stranger)) << stranger;
        EXPECT_EQ(family.stepd.find(stranger), 0U) << stranger;
    }
    family.stepd.kill_and_wait();
    EXPECT_TRUE(family.stepd.pids().empty());
    EXPECT_NO_ERRORS();
}

void expect_stock_recipients() {
    const Family family;
    for (const int signal : {SIGTERM, SIGUSR1, SIGTSTP, SIGCONT, SIGRTMIN}) {
        EXPECT_EQ(family.recipients_of(signal), std::vector{family.task}) << signal;
    }
    family.stepd.end();
    EXPECT_TRUE(std::ranges::none_of(family.members(), is_alive));
    EXPECT_NO_ERRORS();
}

ISOLATED_TEST(Signals, GoToTasksAloneAndSigkillToAll) {
    expect_stock_recipients();
}

ISOLATED_TEST(Signals, GoTheSameWayOnAnOldKernel) {
    host().on_system_call = old_kernel;
    expect_stock_recipients();
}

ISOLATED_TEST(Signals, SignalChildrenProcessesWidensThemInReleasesThatHaveIt) {
    mock_config config = default_config();
    config.signal_children = true;
    const Family family(config);
    EXPECT_EQ(family.recipients_of(SIGUSR1),
              slurm_is_at_least(23, 11) ? family.members() : std::vector{family.task});
}

ISOLATED_TEST(Signals, StopFreezesTheWholeSubtreeAndContinueThawsIt) {
    const Family family;
    const std::string nested = cgroup_of(family.child);
    EXPECT_EQ(family.stepd.signal(SIGSTOP), SLURM_SUCCESS);
    EXPECT_TRUE(eventually([&] { return is_frozen(cgroup_of(family.task)) && is_frozen(nested); }));
    EXPECT_EQ(family.stepd.pids(), family.members());
    EXPECT_EQ(family.stepd.signal(SIGCONT), SLURM_SUCCESS);
    EXPECT_TRUE(eventually([&] { return is_thawed(nested); }));
}

ISOLATED_TEST(Signals, ContinueKeepsAFreezeThatTheJobMade) {
    const Family family;
    freeze(cgroup_of(family.child));
    family.stepd.signal(SIGSTOP);
    family.stepd.signal(SIGCONT);
    EXPECT_FALSE(is_thawed(cgroup_of(family.child)));
}

ISOLATED_TEST(Signals, ASuspendedStepCanBeKilled) {
    const Family family;
    family.stepd.signal(SIGSTOP);
    ASSERT_TRUE(eventually([&] { return is_frozen(cgroup_of(family.task)); }));
    family.stepd.signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return std::ranges::none_of(family.members(), is_alive); }));
}

ISOLATED_TEST(Signals, ABadNumberIsAnError) {
    const Family family;
    EXPECT_EQ(family.stepd.signal(1000), SLURM_ERROR);
    EXPECT_EQ(errno, EINVAL);
    EXPECT_TRUE(std::ranges::all_of(family.members(), is_untouched));
}

ISOLATED_TEST(Signals, TheNextOwnerOfATasksPidIsSpared) {
    const Slurmstepd stepd;
    stepd.start();
    const pid_t task = stepd.launch();
    usleep(20'000);  // start times count in ticks of 10 ms
    const pid_t successor = reuse_pid(task);
    move_to(make_cgroup(test_cgroups() + "/system"), successor);
    stepd.signal(SIGUSR1);
    stepd.end();
    EXPECT_TRUE(is_untouched(successor));
}

ISOLATED_TEST(Signals, ALoginThatAnotherJobHasAdoptedSinceIsSpared) {
    const Family family;
    move_to(Step{.job = 77}.tasks_cgroup(), family.login);
    family.stepd.end();
    EXPECT_TRUE(is_untouched(family.login));
}

}  // namespace
}  // namespace cleanstep::mock
