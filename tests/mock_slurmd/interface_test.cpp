// What each plugin shows to Slurm's loader, and the guard's verdict as slurmd gets it.
#include <cstdio>

#include "common/sys/file.h"
#include "tests/mock_slurmd/fault.h"
#include "tests/mock_slurmd/slurmstepd.h"

namespace cleanstep::mock {
namespace {

using Names = std::set<std::string>;

constexpr const char* guard_type = "spank/x11guard";

std::string inspect(const char* tool, const std::string& type) {
    const std::string command = sys::format("{} '{}'", tool, Plugin::path_of(type));
    FILE* const pipe = popen(command.c_str(), "re");
    std::string output = must(sys::read_all(fileno(pipe)));
    EXPECT_EQ(pclose(pipe), 0) << command;
    return output;
}

// `further` are the optional symbols, and those that only other releases look up.
void expect_exports(const std::string& type, Names further) {
    const Plugin loads(type);
    further.merge(Plugin::required_symbols(type));
    const std::string listing = inspect("nm --dynamic --defined-only --format=just-symbols", type);
    Names exported;
    for (const std::string_view name : sys::split(listing, '\n')) exported.emplace(name);
    EXPECT_EQ(exported, further);
}

ISOLATED_TEST(Exports, OfTheTracker) {
    expect_exports(tracker_type, {"init", "fini", "proctrack_p_wait_for_any_task"});
}

ISOLATED_TEST(Exports, OfTheReaper) {
    expect_exports("task/reaper",
                   {"init", "fini", "task_p_slurmd_suspend_job", "task_p_slurmd_resume_job",
                    "task_p_pre_set_affinity", "task_p_set_affinity", "task_p_post_set_affinity",
                    "task_p_pre_launch_priv", "task_p_update_mem_limit"});
}

ISOLATED_TEST(Exports, OfTheGuard) {
    expect_exports(guard_type, {"spank_plugin_version", "slurm_spank_init"});
}

// Each one adds to the start of every step.
TEST(Tracker, NeedsNoLibraryOfTheCommands) {
    const std::string dynamic_section = inspect("readelf --dynamic", "proctrack/lockedcgroup");
    EXPECT_NE(dynamic_section.find("libc.so"), std::string::npos);
    for (const char* const library : {"libcgroup", "libdw", "libhwloc", "libstdc++"}) {
        EXPECT_EQ(dynamic_section.find(library), std::string::npos) << library;
    }
}

// A required plugin that fails to load stops every srun on a login host.
TEST(Guard, NeedsNoLibraryThatALoginHostMayLack) {
    const std::string dynamic_section = inspect("readelf --dynamic", guard_type);
    EXPECT_NE(dynamic_section.find("libc.so"), std::string::npos);
    for (const char* const library : {"libcgroup", "libhwloc", "libfmt", "libstdc++", "libslurm"}) {
        EXPECT_EQ(dynamic_section.find(library), std::string::npos) << library;
    }
}

Plugin load_guard(Program program, const char* tracker) {
    mock_config config = default_config();
    config.proctrack_type = tracker;
    config.contain = true;
    mock_configure(&config);
    host().program = program;
    must(sys::replace_file(AT_FDCWD, "/etc/slurm/slurm.conf",
                           sys::format("PrologFlags=Contain\nProctrackType={}\n", tracker)));
    return Plugin(guard_type);
}

int verdict_of(const Plugin& guard) {
    return guard.call("slurm_spank_init", static_cast<void*>(nullptr), 0, static_cast<char**>(nullptr));
}

ISOLATED_TEST(Guard, LetsASoundConfigurationStart) {
    EXPECT_EQ(verdict_of(load_guard(Program::slurmd, tracker_type)), SLURM_SUCCESS);
    EXPECT_NO_ERRORS();
}

// Up to 24.11 slurmd stops only for a negative result.
ISOLATED_TEST(Guard, RefusesWithMinusOneAndNamesTheLine) {
    EXPECT_EQ(verdict_of(load_guard(Program::slurmd, "proctrack/pgid")), -1);
    EXPECT_LOGGED("/etc/slurm/slurm.conf:2");
    EXPECT_LOGGED("ProctrackType=proctrack/lockedcgroup");
}

ISOLATED_TEST(Guard, DoesNothingOutsideSlurmd) {
    for (const Program program : {Program::srun, Program::slurmstepd}) {
        const Plugin guard = load_guard(program, "proctrack/pgid");
        host().on_system_call = [](const SystemCall& call) {
            ADD_FAILURE() << "made system call " << call.number;
            return 0;
        };
        EXPECT_EQ(verdict_of(guard), SLURM_SUCCESS);
        EXPECT_EQ(logged(), std::vector<std::string>{});
    }
}

void refuse_in_spite_of(const Action& inject) {
    const Plugin guard = load_guard(Program::slurmd, "proctrack/pgid");
    const auto descriptors = open_descriptors();
    inject();
    EXPECT_EQ(verdict_of(guard), -1);
    EXPECT_EQ(open_descriptors(), descriptors);
}

TEST(GuardFaults, EachSystemCall) {
    fail_each_system_call(refuse_in_spite_of);
}

#if MOCK_OWNS_MALLOC
TEST(GuardFaults, EachAllocation) {
    fail_each_allocation(refuse_in_spite_of);
}
#endif

}  // namespace
}  // namespace cleanstep::mock
