// Creating and destroying a step, in Slurm's order and in every other.
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "common/state/lease_file.h"
#include "common/sys/file.h"
#include "common/sys/proc.h"
#include "tests/mock_slurmd/slurmstepd.h"

namespace cleanstep::mock {
namespace {

using state::Phase;

void expect_refusal(const Slurmstepd& stepd, const char* cause) {
    EXPECT_EQ(stepd.create(), SLURM_ERROR);
    EXPECT_EQ(stepd.id(), 0U);
    EXPECT_EQ(logged("error: ").size(), 1U);
    EXPECT_LOGGED(cause);
    EXPECT_EQ(stepd.add(spawn()), SLURM_ERROR);
    EXPECT_EQ(stepd.destroy(), SLURM_SUCCESS);
    EXPECT_NO_REMAINS();
}

ISOLATED_TEST(Lifecycle, EachKindOfStepRunsAndLeavesNothing) {
    for (const uint32_t number : {0U, 12U, SLURM_BATCH_SCRIPT, SLURM_EXTERN_CONT}) {
        in_branch([&] {
            const Slurmstepd stepd({.number = number});
            stepd.start();
            EXPECT_EQ(stepd.id(), static_cast<uint64_t>(getpid()));
            EXPECT_EQ(cgroup_of(getpid()), stepd.step.manager_cgroup());
            EXPECT_EQ(cgroup_of(stepd.launch()), stepd.step.tasks_cgroup());
            stepd.end();
            EXPECT_NO_REMAINS();
            EXPECT_NO_ERRORS();
        });
    }
}

ISOLATED_TEST(Lifecycle, CallsWithNoStepDoNothing) {
    const Slurmstepd stepd;
    const pid_t bystander = spawn();
    host().on_slurm_call = [](std::string_view call) {
        ADD_FAILURE() << "called " << call;
        return Answer::fail;
    };
    for (const uint64_t id : {0, 1, getpid(), bystander}) {
        EXPECT_EQ(stepd.tracker.call("proctrack_p_signal", id, SIGKILL), SLURM_SUCCESS);
        EXPECT_EQ(stepd.tracker.call("proctrack_p_wait", id), SLURM_SUCCESS);
        EXPECT_EQ(stepd.tracker.call("proctrack_p_destroy", id), SLURM_SUCCESS);
        EXPECT_FALSE(stepd.tracker.call<bool>("proctrack_p_has_pid", id, bystander));
    }
    EXPECT_TRUE(stepd.pids().empty());
    EXPECT_TRUE(is_untouched(bystander));
}

ISOLATED_TEST(Lifecycle, AnotherIdLeavesTheStepAlone) {
    const Slurmstepd stepd;
    stepd.start();
    const pid_t task = stepd.launch();
    for (const uint64_t id : {uint64_t{0}, stepd.id() + 1}) {
        stepd.tracker.call("proctrack_p_signal", id, SIGKILL);
        stepd.tracker.call("proctrack_p_destroy", id);
    }
    EXPECT_TRUE(is_untouched(task));
    EXPECT_TRUE(stepd.has_pid(task));
}

ISOLATED_TEST(Lifecycle, SlurmsLayerIsToldOnceHoweverOftenCreateAndDestroyCome) {
    const Slurmstepd stepd;
    std::map<std::string, int> calls;
    host().on_slurm_call = [&](std::string_view call) {
        ++calls[std::string(call)];
        return Answer::proceed;
    };
    stepd.start();
    const pid_t task = stepd.launch();
    EXPECT_EQ(stepd.create(), SLURM_ERROR);
    EXPECT_TRUE(is_untouched(task));
    stepd.end();
    stepd.end();
    EXPECT_EQ(calls["cgroup_g_step_create"], 1);
    EXPECT_EQ(calls["cgroup_g_step_destroy"], 1);
    EXPECT_NO_REMAINS();
}

ISOLATED_TEST(Lifecycle, DestroyKillsWhatWasNeverWaitedFor) {
    const Slurmstepd stepd;
    stepd.start();
    const pid_t leftover = stepd.launch_leftover();
    EXPECT_EQ(stepd.destroy(), SLURM_SUCCESS);
    EXPECT_TRUE(eventually([&] { return !is_alive(leftover); }));
}

ISOLATED_TEST(Lifecycle, ALoginAdoptedAfterTheWaitDiesToo) {
    const Slurmstepd stepd({.number = SLURM_EXTERN_CONT});
    const pid_t login = spawn_orphan();
    stepd.start();
    stepd.kill_and_wait();
    ASSERT_EQ(stepd.add(login), SLURM_SUCCESS);
    EXPECT_EQ(stepd.destroy(), SLURM_SUCCESS);
    EXPECT_TRUE(eventually([&] { return !is_alive(login); }));
}

ISOLATED_TEST(Lifecycle, AStepRecordOfAnotherLayoutIsNotWrittenTo) {
    Slurmstepd stepd;
    stepd.record = mock_make_step(7, 0, job_user, getpid() + 1);
    expect_refusal(stepd, "rebuild");
}

ISOLATED_TEST(Lifecycle, CgroupPluginDisabledIsRefused) {
    mock_config config = default_config();
    config.cgroup_plugin = "Disabled";
    const Slurmstepd stepd({}, config);
    expect_refusal(stepd, "CgroupPlugin=disabled");
    host().program = Program::slurmd;
    EXPECT_EQ(stepd.tracker.initialize(), SLURM_ERROR);
}

ISOLATED_TEST(Lifecycle, ALayerThatOnlyPretendsToCreateIsFoundOut) {
    const Slurmstepd stepd;
    host().on_slurm_call = [](std::string_view) { return Answer::pretend; };
    expect_refusal(stepd, "will not run");
}

ISOLATED_TEST(Lifecycle, AFailedCreationLeavesNoHalfBuiltTree) {
    for (int made = 0; made < 3; ++made) {
        in_branch([made] {
            const Slurmstepd stepd;
            host().on_slurm_call = [left = made](std::string_view call) mutable {
                return call == "mkdir" && left-- == 0 ? Answer::fail : Answer::proceed;
            };
            expect_refusal(stepd, "cannot create the cgroup of step 7.0");
        });
    }
}

ISOLATED_TEST(Lifecycle, AnAddThatSilentlyMovesNothingFails) {
    const Slurmstepd stepd;
    stepd.start();
    const pid_t login = spawn_orphan();
    answer("cgroup_g_step_addto", Answer::pretend);
    EXPECT_EQ(stepd.add(login), SLURM_ERROR);
    EXPECT_LOGGED("untracked");
}

ISOLATED_TEST(Lifecycle, AddRefusesPidsThatMeanSomethingElse) {
    const Slurmstepd stepd;
    stepd.start();
    for (const pid_t pid : {-1, 0, 1, getpid(), 30000}) EXPECT_EQ(stepd.add(pid), SLURM_ERROR) << pid;
    EXPECT_TRUE(stepd.pids().empty());
    EXPECT_EQ(cgroup_of(getpid()), stepd.step.manager_cgroup());
}

ISOLATED_TEST(Lifecycle, ARequeuedStepStartsClean) {
    const Step step;
    const pid_t stale = spawn_in(step.tasks_cgroup() + "/container");
    freeze(step.tasks_cgroup());
    const Slurmstepd stepd(step);
    stepd.start();
    EXPECT_TRUE(eventually([&] { return !is_alive(stale); }));
    const pid_t task = stepd.launch();  // would hang in a cgroup that is still frozen
    EXPECT_EQ(stepd.pids(), std::vector{task});
    stepd.end();
    EXPECT_NO_REMAINS();
}

ISOLATED_TEST(Lifecycle, ARequeuedStepSparesAnEarlierRunThatIsStillLookedAfter) {
    const Event running;
    const Event may_end;
    const Branch earlier([&] {
        const Slurmstepd stepd;
        stepd.start();
        const pid_t task = stepd.launch();
        running.post();
        may_end.await();
        EXPECT_TRUE(is_untouched(task));
        stepd.end();
    });
    running.await();
    const Slurmstepd stepd;
    EXPECT_EQ(stepd.create(), SLURM_ERROR);
    EXPECT_LOGGED("earlier run");
    may_end.post();
}

// Slurm 24.11 does so, on another thread, as it ends X11 forwarding.
ISOLATED_TEST(Lifecycle, RootDroppedDuringDestroyLeaksNothing) {
    const Slurmstepd stepd({.number = SLURM_EXTERN_CONT});
    stepd.start();
    stepd.launch();
    stepd.kill_and_wait();
    std::jthread restorer;
    host().on_slurm_call = [&](std::string_view call) {
        if (call != "cgroup_g_step_destroy") return Answer::proceed;
        must_call(seteuid(job_user), "seteuid");
        restorer = std::jthread([] {
            usleep(50'000);
            must_call(seteuid(0), "seteuid");
        });
        return Answer::proceed;
    };
    EXPECT_EQ(stepd.destroy(), SLURM_SUCCESS);
    restorer.join();
    EXPECT_NO_REMAINS();
}

ISOLATED_TEST(Lifecycle, NoDescriptorIsLeakedOrInherited) {
    const Slurmstepd stepd;
    const auto before = open_descriptors();
    stepd.start();
    stepd.launch();
    for (const auto& [fd, target] : open_descriptors()) {
        EXPECT_TRUE(before.contains(fd) || (fcntl(fd, F_GETFD) & FD_CLOEXEC) != 0) << target;
    }
    stepd.end();
    EXPECT_EQ(open_descriptors(), before);
}

ISOLATED_TEST(Lease, FollowsTheStepThroughItsPhases) {
    const Slurmstepd stepd;
    stepd.start();
    EXPECT_EQ(lease_state(stepd.step), (LeaseState{Phase::starting, true, true}));
    stepd.launch();
    stepd.signal(SIGUSR1);
    EXPECT_EQ(lease_state(stepd.step), (LeaseState{Phase::running, true, false}));
    stepd.signal(SIGTERM);
    EXPECT_EQ(lease_state(stepd.step), (LeaseState{Phase::running, true, true}));
    stepd.signal(SIGKILL);
    EXPECT_EQ(lease_state(stepd.step), (LeaseState{Phase::killing, true, true}));
    stepd.wait();
    stepd.signal(SIGKILL);
    EXPECT_EQ(lease_state(stepd.step), (LeaseState{Phase::ending, true, true}));
    stepd.destroy();
    EXPECT_EQ(lease_state(stepd.step), std::nullopt);
}

ISOLATED_TEST(Lease, NamesTheStepItsManagerAndItsCgroup) {
    const Slurmstepd stepd({.job = 812, .number = SLURM_BATCH_SCRIPT});
    stepd.start();
    in_branch([&] {
        const auto lease =
            must(std::move(must(state::read_leases(must(state::Directory::open(state_path())))).at(0).lease));
        EXPECT_EQ(lease.id(), "812.batch");
        struct stat cgroup {};
        must_call(stat(stepd.step.cgroup().c_str(), &cgroup), "stat");
        EXPECT_EQ(lease.user, job_user);
        EXPECT_EQ(lease.manager, getppid());
        EXPECT_EQ(lease.boot_id, must(sys::read_boot_id()));
        EXPECT_EQ(lease.cgroup.directory, stepd.step.cgroup());
        EXPECT_EQ(lease.cgroup.inode, cgroup.st_ino);
        EXPECT_EQ(lease.deadline,
                  lease.phase_began + std::chrono::seconds(default_config().unkillable_timeout));
    });
}

ISOLATED_TEST(Lease, IsFreedByTheManagersDeathThoughItsTasksLive) {
    const Event running;
    auto& task = shared<pid_t>();
    Branch manager([&] {
        const Slurmstepd stepd;
        stepd.start();
        task = stepd.launch();
        running.post();
        pause();
    });
    running.await();
    EXPECT_EQ(lease_state({}), (LeaseState{Phase::running, true, false}));
    manager.kill();
    EXPECT_EQ(lease_state({}), (LeaseState{Phase::running, false, false}));
    EXPECT_TRUE(is_untouched(task));
}

ISOLATED_TEST(Lease, AFullSpoolNeverFailsAJob) {
    must_call(mkdir(spool, 0755), "mkdir");
    // Out of blocks, and then out of inodes at each file that the tracker makes.
    for (const int inodes : {100, 2, 3, 4, 5, 6, 7}) {
        in_branch([&] {
            const std::string options = sys::format("size=4k,nr_inodes={}", inodes);
            must_call(mount("tmpfs", spool, "tmpfs", 0, options.c_str()), "mount");
            must(sys::replace_file(AT_FDCWD, std::string(spool) + "/ballast", "x"));
            const Slurmstepd stepd;
            stepd.start();
            const pid_t leftover = stepd.launch_leftover();
            stepd.end();
            EXPECT_LOGGED("No space left");
            EXPECT_FALSE(is_alive(leftover));
            EXPECT_NO_REMAINS();
        });
    }
}

}  // namespace
}  // namespace cleanstep::mock
