#pragma once

#include "common/recover/decide.h"
#include "common/recover/sweep.h"
#include "common/recover/timing.h"
#include "common/state/settings.h"

// One pass of a sweep: first the steps, then the node.
namespace cleanstep::recover {

// A diagnosis that may have run out of time.
struct Hurried {
    state::Incident* incident;
    std::vector<pid_t> pids;
};

struct Pass {
    Ledger& ledger;
    slurm::Controller& controller;
    const SweepOptions& options;
    // Read anew: an admin may forbid the return while the sweep waits for its turn or for ResumeCheck.
    state::Settings settings = state::load_settings();
    FollowUp follow_up{};
    std::vector<Hurried> hurried{};

    // What the steps mean for the node.
    Stage stage = Stage::clear;
    std::string cause{};               // of the first step that raised the stage
    std::vector<std::string> steps{};  // all that raised it
    std::vector<state::Incident*> stuck{};
    bool has_news = false;              // an incident has opened or cleared
    bool slurms_timer_is_late = false;  // it may fire at any moment, so looks must stay fresh
    bool slurms_program_is_running = false;
};

Result<> tend_steps(Pass& pass);

// `check` is the outcome of ResumeCheck, if this sweep has run it. Yields true to have it run.
Result<bool> tend_node(Pass& pass, std::optional<bool> check);

// Empty if there is none.
std::string resume_check_of(const Pass& pass);

}  // namespace cleanstep::recover
