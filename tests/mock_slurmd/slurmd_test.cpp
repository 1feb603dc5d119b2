// The plugins in slurmd: the warden, and the reaper's place above each slurmstepd.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "common/slurm/programs.h"
#include "common/sys/file.h"
#include "common/sys/proc.h"
#include "tests/mock_slurmd/fault.h"
#include "tests/mock_slurmd/slurmstepd.h"

namespace cleanstep::mock {
namespace {

Plugin load_in_slurmd(const char* type) {
    const mock_config config = default_config();
    mock_configure(&config);
    host().program = Program::slurmd;
    return Plugin(type);
}

void write_script(const std::string& path, const std::string& body) {
    must(sys::replace_file(AT_FDCWD, path, "#!/bin/sh\n" + body + "\n", 0755));
}

size_t count_threads_named(const std::string& name) {
    size_t count = 0;
    for (const pid_t thread : must(sys::list_threads(getpid()))) {
        count += sys::read_proc_file(thread, "comm").value_or("") == name + "\n" ? 1 : 0;
    }
    return count;
}

bool has_logged(const char* part) {
    return eventually([&] { return !logged(part).empty(); });
}

// The sandbox keeps changes to /usr to itself.
bool replace_sweep(const std::string& body) {
    const std::string folder = CLEANSTEP_BINDIR;
    if (!folder.starts_with("/usr/") || !exists(folder)) return false;
    write_script(folder + "/cleanstep", body);
    return true;
}

// Forked before the test becomes slurmd. Once released, it starts a step.
Gated prepare_slurmstepd() {
    return Gated([] { Slurmstepd().start(); });
}

ISOLATED_TEST(Warden, StartsASweepWhenASlurmstepdDiesAndNotBefore) {
    if (!replace_sweep("echo \"info: $*\"; echo next: none")) GTEST_SKIP() << "the prefix is not below /usr";
    const Gated stepd = prepare_slurmstepd();
    ASSERT_EQ(load_in_slurmd(tracker_type).initialize(), SLURM_SUCCESS);
    stepd.release();
    usleep(200'000);
    EXPECT_EQ(logged("sweep"), std::vector<std::string>{});

    kill(stepd.pid(), SIGKILL);
    EXPECT_TRUE(has_logged("sweep --node n1"));
    EXPECT_NO_ERRORS();
}

ISOLATED_TEST(Warden, TriesAgainAfterASweepThatCrashed) {
    if (!replace_sweep("mkdir /run/once 2>/dev/null && kill -KILL $$; echo info: again; echo next: none")) {
        GTEST_SKIP() << "the prefix is not below /usr";
    }
    const Gated stepd = prepare_slurmstepd();
    stepd.release();
    kill(stepd.pid(), SIGKILL);
    waitpid(stepd.pid(), nullptr, 0);
    ASSERT_EQ(load_in_slurmd(tracker_type).initialize(), SLURM_SUCCESS);
    EXPECT_TRUE(has_logged("info: cleanstep: again"));
    EXPECT_EQ(logged("error: ").size(), 1U);
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "slurmd would never reap this child";
}

ISOLATED_TEST(Warden, EndsWithFini) {
    const Plugin tracker = load_in_slurmd(tracker_type);
    ASSERT_EQ(tracker.initialize(), SLURM_SUCCESS);
    EXPECT_TRUE(eventually([] { return count_threads_named("warden") == 1; }));
    tracker.finish();
    EXPECT_TRUE(eventually([] { return count_threads_named("warden") == 0; }));
    EXPECT_NO_ERRORS();
}

struct Launched {
    pid_t first_child;
    pid_t parent;
    bool is_subreaper;
    bool keeps_leaked_descriptor;
};

// Forks twice, as slurmd does for a step if there is a new session in between.
Launched launch(bool in_new_session) {
    auto& launched = shared<Launched>();
    const int leaked = fcntl(STDERR_FILENO, F_DUPFD, 300);
    const Event seen;
    if (fork() == 0) {
        launched.first_child = getpid();
        if (in_new_session) setsid();
        if (fork() != 0) pause();
        int flag = 0;
        prctl(PR_GET_CHILD_SUBREAPER, &flag);
        launched = {launched.first_child, getppid(), flag != 0, fcntl(leaked, F_GETFD) == 0};
        seen.post();
        pause();
    }
    seen.await();
    return launched;
}

ISOLATED_TEST(Reaper, ComesBetweenSlurmdAndALaunchAndNoOtherFork) {
    if (!std::string_view(slurm::reaper_path).starts_with("/usr/"))
        GTEST_SKIP() << "the prefix is not below /usr";
    std::filesystem::create_directories(CLEANSTEP_LIBEXECDIR);
    write_script(slurm::reaper_path, "exec sleep 600");
    ASSERT_EQ(load_in_slurmd("task/reaper").initialize(), SLURM_SUCCESS);

    const Launched step = launch(true);
    EXPECT_NE(step.parent, step.first_child);
    EXPECT_TRUE(eventually([&] { return sys::read_name(step.parent).value_or("") == "sleep"; }));
    EXPECT_FALSE(step.is_subreaper);
    EXPECT_FALSE(step.keeps_leaked_descriptor);

    const Launched other = launch(false);
    EXPECT_EQ(other.parent, other.first_child);
    EXPECT_TRUE(other.keeps_leaked_descriptor);
    EXPECT_NO_ERRORS();
}

// The tracker may refuse to start, but then it says why.
void start_in_spite_of(const Action& inject) {
    const Plugin tracker = load_in_slurmd(tracker_type);
    const Plugin reaper = load_in_slurmd("task/reaper");
    inject();
    if (tracker.initialize() != SLURM_SUCCESS) {
        EXPECT_LOGGED("error: ");
    }
    EXPECT_EQ(reaper.initialize(), SLURM_SUCCESS);
    tracker.finish();
}

TEST(SlurmdFaults, EachSystemCall) {
    fail_each_system_call(start_in_spite_of);
}

TEST(SlurmdFaults, EachSlurmCallFails) {
    answer_each_slurm_call(start_in_spite_of, [] { return Answer::fail; });
}

}  // namespace
}  // namespace cleanstep::mock
