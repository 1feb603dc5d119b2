// Text as the kernel and earlier releases write it.
#include <gtest/gtest.h>

#include "common/cgroup/location.h"
#include "common/cgroup/step_layout.h"
#include "common/state/lease.h"
#include "common/sys/file.h"
#include "common/sys/proc.h"
#include "tests/testbed/must.h"

namespace cleanstep {
namespace {

using namespace std::chrono_literals;
using cgroup::Version;
using testbed::code_of;
using testbed::must;

TEST(Text, PrintableEscapesAllThatCouldFoolALogOrATerminal) {
    EXPECT_EQ(sys::printable("my solver %s"), "my solver %s");
    EXPECT_EQ(sys::printable(std::string("a\n\x1b[2J\\\x7f\xff\0", 10)), R"(a\x0a\x1b[2J\\\x7f\xff\x00)");
}

TEST(Text, ANumberMustBeWholeAndInRange) {
    EXPECT_EQ(sys::parse_number<int>("-12"), -12);
    EXPECT_EQ(sys::parse_number<uint8_t>("ff", 16), 255);
    for (const char* const text : {"", " 1", "1 ", "1x", "+1", "-1", "256", "0x1"}) {
        EXPECT_EQ(sys::parse_number<uint8_t>(text), std::nullopt) << text;
    }
}

TEST(Text, AFieldStartsALine) {
    EXPECT_EQ(sys::find_field("PPid:\t1\nPid:\t2\r\nPid:\t3", "Pid:"), "2");
    EXPECT_EQ(sys::find_field("Name:\tPid: 9\n", "Pid:"), std::nullopt);
    EXPECT_EQ(sys::find_field("Pid:", "Pid:"), "");
}

TEST(Text, CaseIsIgnoredButLengthIsNot) {
    EXPECT_TRUE(sys::equal_ignoring_case("Disabled", "dISABLED"));
    EXPECT_TRUE(sys::equal_ignoring_case({}, ""));
    EXPECT_FALSE(sys::equal_ignoring_case("disable", "disabled"));
}

TEST(Proc, AStatFileMayHoldAnyName) {
    const auto stat =
        must(sys::parse_stat("77 (a) Z 9 (\n) D 5 6 7 0 -1 4194308 0 0 0 0 10 20 300 400 20 0 1 0 98765 0 0 "
                             "18446744073709551615\n"));
    EXPECT_EQ(stat.name, "a) Z 9 (\n");
    EXPECT_EQ(stat.state, 'D');
    EXPECT_EQ(std::tie(stat.parent, stat.group, stat.session), std::tuple(5, 6, 7));
    EXPECT_EQ(stat.flags, 4194308U);
    EXPECT_EQ(stat.cpu_ticks, 30U);
    EXPECT_EQ(stat.children_cpu_ticks, 700U);
    EXPECT_EQ(stat.start_ticks, 98765U);
    for (const char* const text : {"", "77 (a", "77 )a( S", "77 (a)", "77 (a) S 5 6 7"}) {
        EXPECT_EQ(code_of(sys::parse_stat(text)), EINVAL) << text;
    }
}

TEST(Proc, AStatusFileGivesTheRealUserAndTheOutermostGroup) {
    const auto status =
        must(sys::parse_status("Name:\tPPid: 9\nPPid:\t5\nUid:\t61001\t0\t0\t0\nNSpgid:\t40\t1\nRssAnon:\t   "
                               "12 kB\nCoreDumping:\t1\n"));
    EXPECT_EQ(std::tie(status.parent, status.group, status.user), std::tuple(5, 40, 61001U));
    EXPECT_EQ(status.anonymous_kib, 12U);
    EXPECT_TRUE(status.dumping_core);
    EXPECT_FALSE(must(sys::parse_status("PPid:\t5\nUid:\t0\n")).dumping_core);
    EXPECT_EQ(code_of(sys::parse_status("PPid:\t5\n")), EINVAL);

    const auto dying = must(
        sys::parse_status("State:\tZ (zombie)\nPPid:\t5\nUid:\t0\nThreads:\t2\nSigPnd:\t0100\n"
                          "ShdPnd:\t0000\nvoluntary_ctxt_switches:\t3\nnonvoluntary_ctxt_switches:\t4\n"));
    EXPECT_TRUE(dying.has_sigkill_pending && dying.has_thread_exited());
    EXPECT_FALSE(dying.has_process_exited() || dying.resident_kib);
    EXPECT_EQ(dying.context_switches, 7U);
}

// kill(0) would hit our own process group, and kill(-1) everything.
TEST(Proc, OnlyRealPidsAreListed) {
    std::vector<pid_t> pids{3};
    sys::append_pids("0\n12\n-1\n\nx\n99999999999\n7", '\n', pids);
    EXPECT_EQ(pids, (std::vector{3, 12, 7}));
}

TEST(Membership, IsTheFreezersOnV1AndTheUnifiedOneOnV2) {
    const char* const text = "9:name=freezer:/named\n6:cpuacct,freezer:/slurm/a:b\n10::/ten\n0::/unified\n";
    EXPECT_EQ(must(cgroup::parse_membership(text, Version::v1)), "/slurm/a:b");
    EXPECT_EQ(must(cgroup::parse_membership(text, Version::v2)), "/unified");
    EXPECT_EQ(code_of(cgroup::parse_membership("0::/freezer\n", Version::v1)), EINVAL);
    EXPECT_EQ(code_of(cgroup::parse_membership("6:freezer:/\n", Version::v2)), EINVAL);
}

TEST(StepLayout, DiffersByVersion) {
    const cgroup::Location v1{{Version::v1, "/m"}, "/m/job_1/step_0", "/outer/job_1/step_0"};
    EXPECT_EQ(cgroup::tasks_of(v1), v1);
    EXPECT_EQ(cgroup::manager_home_of(v1), (cgroup::Location{v1.hierarchy, "/m/job_1", "/outer/job_1"}));
    const cgroup::Location v2{{Version::v2, "/m"}, "/m/job_1/step_0", "/job_1/step_0", 5};
    EXPECT_EQ(cgroup::tasks_of(v2),
              (cgroup::Location{v2.hierarchy, "/m/job_1/step_0/user", "/job_1/step_0/user"}));
    EXPECT_EQ(cgroup::manager_home_of(v2).name(), "slurm");
}

// Running steps outlive an upgrade, so this file must stay readable and must never be edited.
std::string sample_lease() {
    return must(sys::read_file(AT_FDCWD, SOURCE_DIR "/tests/unit/samples/lease-format-1"));
}

TEST(LeaseText, FormatOneIsReadAndWritten) {
    const std::string step = "/system.slice/slurmstepd.scope/job_812/step_batch";
    const state::Lease lease{
        .format = 1,
        .job = 812,
        .job_name = "",
        .step = "batch",
        .user = 61001,
        .manager = 4242,
        .manager_start_ticks = 499876,
        .unkillable_program = "",
        .boot_id = "0f3c5a1e-7b52-4d09-9c61-2e8d4b7a6f10",
        .created = 1767225600,
        .cgroup = {{Version::v2, "/sys/fs/cgroup"}, "/sys/fs/cgroup" + step, step, 90210},
        .phase = state::Phase::killing,
        .phase_began = sys::Deadline(5000123ms),
        .deadline = sys::Deadline(5060123ms),
    };
    EXPECT_TRUE(must(state::parse_lease(sample_lease())) == lease);
    EXPECT_EQ(state::to_text(lease), sample_lease());
    EXPECT_TRUE(must(state::parse_lease(sample_lease() + "LaterKey=1\n")) == lease);
    EXPECT_EQ(lease.file_name(), "812.batch");
}

TEST(LeaseText, ALaterFormatIsToldFromDamage) {
    EXPECT_EQ(code_of(state::parse_lease("Format=3\n" + sample_lease())), ENOTSUP);
}

// The first line with a key counts, so each of these replaces the sample's.
TEST(LeaseText, DamageNeverPointsASweepElsewhere) {
    for (const std::string line : {"CgroupDirectory=/sys/fs/cgroup", "CgroupMembership=/", "CgroupInode=0",
                                   "CgroupVersion=3", "Step=0", "Step=", "Job=-1", "User=x", "Phase=resting",
                                   "DeadlineMs=-1", "DeadlineMs=9223372036854775807"}) {
        EXPECT_EQ(code_of(state::parse_lease(line + "\n" + sample_lease())), EINVAL) << line;
    }
}

TEST(LeaseText, NoTruncatedLeaseIsTakenForWhole) {
    const std::string text = sample_lease();
    for (size_t size = 0; size + 1 < text.size(); ++size) {
        EXPECT_FALSE(state::parse_lease(text.substr(0, size))) << size;
    }
}

}  // namespace
}  // namespace cleanstep
