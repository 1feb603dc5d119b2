#pragma once

#include "common/clients/fired_timer.h"
#include "common/state/history.h"
#include "common/state/open_script.h"
#include "common/state/silence.h"
#include "common/state/timing.h"
#include "tools/cleanstep/sweep/decide.h"
#include "tools/cleanstep/sweep/machine.h"
#include "tools/cleanstep/sweep/sweep.h"

// One pass of a sweep: first the steps, scripts and containers, then the node.
namespace cleanstep::sweep {

// A diagnosis that may have run out of time.
struct Hurried {
    state::Incident* incident;
    std::vector<pid_t> pids;
};

struct FailedScript {
    state::OpenScript script;
    int64_t ended_ms;
    std::string words;          // printable
    state::Incident* incident;  // if it was slow before
};

// For the history. Its texts are printable.
struct Done {
    state::Deed deed;
    uint32_t job;
    std::string step;
    std::optional<uid_t> user;
    std::string text;
    uint64_t count = 1;
    uint64_t kib = 0;
};

struct Pass {
    Ledger& ledger;
    slurm::Controller& controller;
    const SweepOptions& options;
    Boot boot;
    // Read anew: an admin may forbid the return while the sweep waits for its turn or for ResumeCheck.
    std::optional<state::Settings> settings_if_read = read_settings();
    state::Settings settings = settings_if_read.value_or(state::Settings{});
    FollowUp follow_up{};
    std::vector<Hurried> hurried{};
    Duration spent_on_slow{};

    // As the steps were found.
    std::vector<state::Lease> leases{};
    std::vector<state::FiredTimer> timers{};
    std::vector<pid_t> blocked_managers{};
    state::Silences silences{};
    std::vector<state::OpenScript> scripts{};  // those that are running
    std::vector<FailedScript> failed_scripts{};
    std::vector<state::ContainerRecord> stuck_containers{};

    // What the steps mean for the node.
    Stage stage = Stage::clear;
    std::vector<state::Incident*> stuck{};
    std::vector<std::string> spent_timers{};  // Slurm has sent their drain, or never will
    bool has_news = false;                    // an incident has opened or cleared
    bool has_doubt = false;                   // a step could not be listed, killed or removed

    // What has come of it.
    std::vector<Done> done{};
    bool is_node_out = false;
    bool has_returned_node = false;
    std::string kept_out{};  // why the node now waits for an admin

    void report_stuck(state::Incident& incident) {
        stage = Stage::stuck;
        stuck.push_back(&incident);
    }

    [[nodiscard]] bool has_timer_fired(const state::Lease& lease) const {
        return std::ranges::count(timers, lease.file_name(), &state::FiredTimer::lease_name) != 0;
    }
};

Result<> tend_steps(Pass& pass);
Result<> tend_scripts(Pass& pass);
Result<> tend_containers(Pass& pass);

// `checked` is the outcome of the site's check, if this sweep has run it. Yields true to have it run.
Result<bool> tend_node(Pass& pass, std::optional<bool> checked);

// Lets the jobs whose containers are stuck complete, once the node is out of service.
Result<> release_epilogs(const Pass& pass);

void write_history(Pass& pass);

// Adds the cause to Slurm's "Prolog error" or "Epilog error".
Result<> explain_script_failures(Pass& pass);

}  // namespace cleanstep::sweep
