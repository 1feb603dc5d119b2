#include "common/state/settings.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "common/state/held_script.h"
#include "common/state/script_log.h"
#include "common/state/site_check.h"
#include "common/sys/file.h"
#include "common/sys/proc.h"

namespace cleanstep::state {
namespace {

using Lines = std::vector<std::string>;

Lines values_of(const Settings& settings) {
    Lines lines;
    for (const SettingText& setting : list_settings(settings)) lines.push_back(setting.value);
    return lines;
}

Lines problems_of(const Settings& settings) {
    Lines lines;
    for (const SettingProblem& problem : settings.problems) lines.push_back(problem.describe());
    return lines;
}

Lines defaults() {
    return {"300", "10", "yes", "3", "", "", "0", "yes", "no"};
}

TEST(Settings, ReadAsPeopleTypeThem) {
    for (const char* text : {
             "ScriptIdleGrace=60\nDaemonGrace=0\nAutoResume=no\nMaxResumesPerDay=1\nResumeCheck=/a "
             "b\nIgnoreRules=x,y",
             "\xEF\xBB\xBF# ours\r\n scriptidlegrace = 60 # "
             "why\r\n\r\nDAEMONGRACE\t=\t0\r\nAutoResume=False\r\n"
             "MaxResumesPerDay=\"1\"\r\nResumeCheck=\"/a b\"\r\nIgnoreRules=X, Y,\r\n",
             "ScriptIdleGrace=60 DaemonGrace = 0 AutoResume=OFF\rResumeCheck=/a b MaxResumesPerDay=1\r"
             "IgnoreRules=x\rIgnoreRules=y\rDaemonGrace=0\r",
         }) {
        const Settings settings = parse_settings(text, "f");
        EXPECT_EQ(problems_of(settings), Lines{}) << text;
        EXPECT_EQ(values_of(settings), (Lines{"60", "0", "no", "1", "/a b", "x,y", "0", "yes", "no"}))
            << text;
    }
}

TEST(Settings, KnowWhereEachValueCameFrom) {
    const Settings settings = parse_settings("# first\r\n\r\nDaemonGrace=10\r\n", "f");
    EXPECT_EQ(settings.daemon_grace.source.describe(), "f:3");
    EXPECT_EQ(settings.script_idle_grace.source.describe(), "default");
}

TEST(Settings, ReportEveryProblemAndKeepTheGoodLines) {
    const Settings settings = parse_settings(
        "deamongrace=5\nScriptIdleGrace=5m\nAutoResume=\x1b[0m\nMaxResumesPerDay=-1\nResumeCheck=check\n"
        "DaemonGrace 5\nDaemonGrace=7\nDaemonGrace=8\n",
        "f");
    EXPECT_EQ(
        problems_of(settings),
        (Lines{
            R"(f:1: unknown key "deamongrace"; the nearest is DaemonGrace)",
            R"(f:2: ScriptIdleGrace must be a whole number of seconds, or 0 to wait for ever, not "5m")",
            R"(f:3: AutoResume must be yes or no, not "\x1b[0m")",
            R"(f:4: MaxResumesPerDay must be a whole number from 0 to 4294967295, not "-1")",
            R"(f:5: ResumeCheck must be the absolute path of a program, not "check")",
            R"(f:6: expected Key=Value, not "DaemonGrace 5")",
            R"(f:8: DaemonGrace has another value on line 7; keep one)",
        }));
    EXPECT_EQ(values_of(settings), (Lines{"300", "7", "yes", "3", "", "", "0", "yes", "no"}));
}

class InFolder : public testing::Test {
protected:
    void SetUp() override { ASSERT_NE(mkdtemp(folder.data()), nullptr); }
    void TearDown() override { std::filesystem::remove_all(folder); }

    std::string write(std::string_view text, mode_t mode = 0644) {
        EXPECT_TRUE(sys::replace_file(AT_FDCWD, folder + "/conf", text, mode));
        return folder + "/conf";
    }

    std::string folder = testing::TempDir() + "cleanstep-XXXXXX";
};

using SettingsFile = InFolder;

void expect_refused(const std::string& path, const std::string& why) {
    const Settings settings = load_settings(path);
    EXPECT_EQ(values_of(settings), defaults());
    ASSERT_EQ(settings.problems.size(), 1U) << why;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, why, settings.problems[0].describe());
}

TEST_F(SettingsFile, IsOptional) {
    const Settings settings = load_settings(folder + "/missing");
    EXPECT_EQ(values_of(settings), defaults());
    EXPECT_EQ(problems_of(settings), Lines{});
}

TEST_F(SettingsFile, IsRefusedIfOthersCanWriteIt) {
    EXPECT_EQ(load_settings(write("DaemonGrace=1")).daemon_grace.value.count(), 1);
    expect_refused(write("DaemonGrace=1", 0664), "others than root can write");
    expect_refused(write("DaemonGrace=1", 0646), "others than root can write");
}

TEST_F(SettingsFile, IsRefusedIfAnotherUserOwnsIt) {
    const std::string path = write("DaemonGrace=1");
    if (chown(path.c_str(), getuid() + 1, getgid()) != 0) GTEST_SKIP() << "only root can give a file away";
    expect_refused(path, "others than root can write");
}

TEST_F(SettingsFile, IsRefusedIfItIsNotSmallPlainText) {
    expect_refused(write(std::string(65537, '#')), "larger than the limit");
    expect_refused(write(std::string("D\0a\0", 4)), "not plain text");
    ASSERT_EQ(mkfifo((folder + "/fifo").c_str(), 0600), 0);
    expect_refused(folder + "/fifo", "not a regular file");
    ASSERT_EQ(symlink("nowhere", (folder + "/link").c_str()), 0);
    expect_refused(folder + "/link", "No such file");
}

TEST(Settings, ResumeCheckTakesArguments) {
    const Settings settings =
        parse_settings("ResumeCheck = \"/usr/sbin/nhc -c '/a b' X=1\" AutoResume=no", "f");
    EXPECT_EQ(split_command(settings.resume_check.value).value(),
              (Lines{"/usr/sbin/nhc", "-c", "/a b", "X=1"}));
    EXPECT_FALSE(settings.auto_resume.value);
    for (const char* const line :
         {"ResumeCheck=/a; /b", "ResumeCheck=/a $(b)", "ResumeCheck=/a 'b", "ResumeCheck=/a X=1"}) {
        EXPECT_EQ(parse_settings(line, "f").problems.size(), 1U) << line;
    }
}

using ScriptLog = InFolder;

TEST_F(ScriptLog, KeepsEachRunOnceThroughHostileTextAndATornLine) {
    const Directory state = Directory::create(folder, "n1").value();
    ScriptRun first{.job = 7, .name = "/a\tb\n", .pid = 5, .started_ms = 1};
    const ScriptRun second{.job = 8, .kind = ScriptKind::epilog, .name = "all", .pid = 6, .started_ms = 2};
    ASSERT_TRUE(append_script_run(state, first));
    ASSERT_TRUE(append_script_run(state, second));
    const std::string torn = to_text({.job = 9, .name = "/torn", .last_line = "a line"});
    ASSERT_TRUE(sys::write_all(sys::open_at(state.fd(), "scripts.log", O_WRONLY | O_APPEND)->get(),
                               torn.substr(0, torn.size() - 4)));
    first.ended_ms = 3;
    first.status = 768;
    first.last_line = "\xff]\t.";
    ASSERT_TRUE(append_script_run(state, first));
    EXPECT_EQ(read_script_runs(state).value(), (std::vector{first, second}));
}

TEST_F(ScriptLog, IsBoundedAndForgetsTheOldestFirst) {
    const Directory state = Directory::create(folder, "n1").value();
    constexpr uint32_t jobs = 5000;
    const std::string name(1000, 'x');
    for (uint32_t job = 1; job <= jobs; ++job)
        ASSERT_TRUE(append_script_run(state, {.job = job, .name = name}));
    const std::vector<ScriptRun> runs = read_script_runs(state).value();
    EXPECT_GT(runs.size(), 1000U);
    EXPECT_LT(runs.size(), 2100U);
    EXPECT_EQ(runs.front().job + runs.size() - 1, jobs);
}

using HeldScripts = InFolder;

TEST_F(HeldScripts, AreReadBackOnlyWhileTheirProcessExists) {
    const Directory state = Directory::create(folder, "n1").value();
    const HeldScript current{
        .job = 7,
        .kind = "epilog",
        .name = "/a b\nJob=8",
        .pid = getpid(),
        .start_ticks = sys::read_stat(getpid()).value().start_ticks,
        .boot_id = sys::read_boot_id().value(),
        .since = 100,
        .reason = HoldReason::daemon,
        .ends = 110,
        .holder = 9,
        .holder_name = " \xff=",
        .holder_count = 2,
    };
    HeldScript of_reused_pid = current;
    of_reused_pid.pid = getppid();
    of_reused_pid.start_ticks = current.start_ticks + 1;
    ASSERT_TRUE(write_held_script(state, current));
    ASSERT_TRUE(write_held_script(state, of_reused_pid));
    ASSERT_TRUE(sys::replace_file(state.fd(), "scripts/4194305", "damaged"));
    EXPECT_EQ(read_held_scripts(state).value(), std::vector{current});

    ASSERT_TRUE(prune_held_scripts(state));
    EXPECT_EQ(sys::list_directory(state.fd(), "scripts").value(), Lines{std::to_string(getpid())});
}

}  // namespace
}  // namespace cleanstep::state
