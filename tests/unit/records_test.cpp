// The records of the sweep, its report and its ResumeCheck.
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "common/clients/json.h"
#include "common/state/history.h"
#include "common/state/sweep_report.h"
#include "common/state/timing.h"
#include "common/state/upkeep.h"
#include "common/sys/file.h"
#include "tests/testbed/must.h"
#include "tools/cleanstep/state/incident.h"
#include "tools/cleanstep/state/node_records.h"
#include "tools/cleanstep/sweep/machine.h"

namespace cleanstep {
namespace {

using namespace std::chrono_literals;
using testbed::code_of;
using testbed::must;

// Files as releases have written them. They are never edited: a new format gets a new sample.
std::string sample(const std::string& name) {
    return must(sys::read_file(AT_FDCWD, SOURCE_DIR "/tests/unit/samples/" + name));
}

class InFolder : public testing::Test {
protected:
    ~InFolder() override { std::filesystem::remove_all(path); }

    static std::string make_folder() {
        std::string pattern = testing::TempDir() + "records.XXXXXX";
        return mkdtemp(pattern.data());
    }

    Result<> check(const std::string& script, sys::Clock::duration patience = 60s) {
        must(sys::replace_file(state.fd(), "check", "#!/bin/sh\n" + script, 0700));
        return sweep::run_check({path + "/check"}, "n7", sys::from_now(patience));
    }

    std::string path = make_folder();
    state::Directory state = must(state::Directory::open(path));
};

TEST(Samples, AnIncidentOfFormatOneOpens) {
    const state::Incident incident = must(state::parse_incident(sample("incident-1.json")));
    EXPECT_EQ(incident.trouble, state::Trouble::unkillable);
    EXPECT_EQ(incident.lease.id(), "1.batch");
    EXPECT_EQ(incident.outcome, "returned to service");
    EXPECT_EQ(incident.timeline.front().text, "SIGKILL was sent");
    EXPECT_EQ(incident.processes.at(0).threads.at(0).wait_channel, "request_wait_answer");
    EXPECT_EQ(must(state::parse_incident(to_json(incident))), incident);
}

TEST(Samples, AnIncidentAboutContainersOpens) {
    const std::string text = sample("incident-2-containers.json");
    const state::Incident incident = must(state::parse_incident(text));
    EXPECT_EQ(incident.subject(), "Docker for job 5_1");
    EXPECT_EQ(parse_json(to_json(incident)), parse_json(text));
}

TEST(Samples, AHistoryEntryOfFormatOneOpensAndATornOneDoesNot) {
    const std::string text = sample("history-format-1");
    const std::string_view line = std::string_view(text).substr(1);
    const state::HistoryEntry entry = state::parse_history_entry(line).value();
    EXPECT_EQ(std::tie(entry.job, entry.job_name, entry.count, entry.kib), std::tuple(6U, "5_1", 2U, 360U));
    EXPECT_EQ(to_text(entry), text);
    for (size_t size = 0; size < line.size(); ++size)
        EXPECT_FALSE(state::parse_history_entry(line.substr(0, size)));
}

TEST(Samples, AnIncidentOfFormatTwoOpens) {
    const state::Incident incident = must(state::parse_incident(sample("incident-2.json")));
    EXPECT_EQ(incident.trouble, state::Trouble::blocked_script);
    EXPECT_EQ(incident.subject(), "epilog /run/cluster/work/epilog of job 1");
    EXPECT_EQ(incident.lease.id(), "1.epilog");
    EXPECT_EQ(must(state::parse_incident(to_json(incident))), incident);
}

TEST(Samples, CountersOfFormatOneOpen) {
    const state::Counters counters = must(state::parse_counters(sample("counters-1.json")));
    EXPECT_EQ(counters.resumes, 1U);
    EXPECT_EQ(counters.recent_resumes_ms.size(), 1U);
    EXPECT_EQ(must(state::parse_counters(to_json(counters))), counters);
}

TEST(Samples, CustodyOfFormatOneOpens) {
    const state::Custody custody = must(state::parse_custody(sample("custody-1.json")));
    EXPECT_EQ(custody.standing, state::Standing::in_service);
    EXPECT_TRUE(custody.reasons.at(0).ends_with("job 1 [cleanstep]"));
    EXPECT_EQ(must(state::parse_custody(to_json(custody))), custody);
}

TEST(Records, AnAdminsReasonKeepsEveryByte) {
    state::Custody custody;
    for (int byte = 1; byte < 256; ++byte) {
        custody.other_reason += static_cast<char>(byte);
        EXPECT_EQ(must(state::parse_custody(to_json(custody))).other_reason, custody.other_reason);
    }
}

TEST(Records, DamageIsToldFromALaterFormat) {
    const std::string whole = sample("incident-1.json");
    for (size_t size = 0; size < whole.rfind('}'); size += 7) {
        ASSERT_EQ(code_of(state::parse_incident(whole.substr(0, size))), EINVAL);
    }
    EXPECT_EQ(code_of(state::parse_incident(std::string(1000000, '['))), EINVAL);
    EXPECT_EQ(code_of(state::parse_custody(R"({"format": 1})")), EINVAL);
    EXPECT_EQ(code_of(state::parse_custody(R"({"format": 2})")), ENOTSUP);
    EXPECT_EQ(code_of(state::parse_incident(R"({"format": 3})")), ENOTSUP);
}

TEST_F(InFolder, TheHistoryKeepsTheNewestAndNoOpenIncidentIsPruned) {
    state::Incident incident = must(state::parse_incident(sample("incident-1.json")));
    state::Incident open = incident;
    open.closed_ms.reset();
    must(save_incident(state, open));
    const sys::Fd history = must(state.subdirectory(state::history_subdirectory));
    for (size_t count = 0; count <= state::kept_incidents; ++count) {
        ++incident.opened_ms;
        const sys::Fd file = must(sys::open_at(history.get(), incident.id() + ".json", O_WRONLY | O_CREAT));
        must(sys::write_all(file.get(), to_json(incident)));
    }
    ++incident.opened_ms;
    must(save_incident(state, incident));

    auto found = must(read_incidents(state));
    ASSERT_EQ(found.size(), state::kept_incidents + 1);
    EXPECT_EQ(must(std::move(found.front().incident)), open);
    EXPECT_EQ(must(std::move(found.back().incident)), incident);
    EXPECT_TRUE(has_unfinished_business(state));
}

TEST_F(InFolder, ResumeCheckSaysHowItFailed) {
    EXPECT_TRUE(check("[ $SLURMD_NODENAME = n7 ]"));
    EXPECT_EQ(check("seq 100000; printf 'no \\033GPU\\n' >&2; exit 3").error().message,
              "status 3: no \\x1bGPU");
    EXPECT_EQ(check("kill -KILL $$").error().message, "signal 9");
    EXPECT_EQ(code_of(check("sleep 60", 50ms)), ETIMEDOUT);
    EXPECT_EQ(sweep::run_check({path + "/none"}, "n7", sys::from_now(60s)).error().message,
              "status 127: No such file or directory");
}

TEST(Report, TheWardenReadsWhatTheSweepPrints) {
    const std::string text = to_text(state::Notice{state::Level::info, "a\\x0ab"}) + "sh: \033not found\n" +
                             to_text(state::FollowUp{{7, 9}, sys::from_now(1h), true});
    state::FollowUp follow_up;
    std::string notices;
    bool ended = false;
    for (const std::string_view line : sys::split(text, '\n')) {
        ASSERT_FALSE(ended);
        const state::ReadLine read = read_line(line, follow_up);
        if (read.notice) notices += to_text(*read.notice);
        ended = read.is_last;
    }
    EXPECT_TRUE(ended);
    EXPECT_EQ(notices, "info: a\\x0ab\nerror: sh: \\x1bnot found\n");
    EXPECT_EQ(follow_up.watch, (std::vector<pid_t>{7, 9}));
    EXPECT_TRUE(follow_up.retry);
    EXPECT_GT(follow_up.due, sys::from_now(50min));
}

TEST_F(InFolder, OnlyNhcItselfGivesAVerdict) {
    const auto gives_verdict = [&](const std::string& title) {
        must(sys::replace_file(state.fd(), "health", "#!/bin/bash\n#\n# " + title + "\n#\n"));
        return sweep::gives_verdict(path + "/health");
    };
    EXPECT_TRUE(gives_verdict("LBNL Node Health Check Script"));
    EXPECT_FALSE(gives_verdict("Runs the LBNL Node Health Check Script"));
    EXPECT_FALSE(sweep::gives_verdict(path + "/none"));
}

TEST(Samples, LeasesOfBothFormatsOpenAndKeepTheirNames) {
    const state::Lease first = must(state::parse_lease(sample("lease-format-1")));
    const state::Lease second = must(state::parse_lease(sample("lease-format-2")));
    EXPECT_EQ(first.file_name(), "812.batch");
    EXPECT_EQ(second.file_name(), "812.batch@499876");
    EXPECT_EQ(second.unkillable_program, "/etc/slurm/my hook");
    EXPECT_EQ(to_text(first), sample("lease-format-1"));
    EXPECT_EQ(to_text(second), sample("lease-format-2"));
}

TEST(Timing, AKilledStepIsLookedAtAfterSlurmsDrain) {
    state::Lease lease = must(state::parse_lease(sample("lease-format-1")));
    EXPECT_GT(state::attention_time(lease), lease.deadline);
    lease.phase = state::Phase::running;
    EXPECT_EQ(state::attention_time(lease), lease.deadline);
}

}  // namespace
}  // namespace cleanstep
