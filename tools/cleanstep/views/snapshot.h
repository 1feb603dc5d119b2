#pragma once

#include "common/state/held_script.h"
#include "common/state/history.h"
#include "common/state/script_log.h"
#include "common/state/settings.h"
#include "tools/cleanstep/node.h"
#include "tools/cleanstep/state/incident.h"
#include "tools/cleanstep/state/node_records.h"
#include "tools/cleanstep/views/blocked.h"

namespace cleanstep::tool {

// A lease's phase, unless something more is to be said of the step.
enum class StepState { starting, running, killing, ending, overdue, abandoned, stuck, stopped };
enum class WardenState { running, missing, unused };

std::string_view name_of(StepState state);
std::string_view name_of(WardenState state);

struct Step {
    state::Lease lease;
    StepState state;
};

// The node as its records show it. `status` and `metrics` are two views of this.
struct Snapshot {
    std::string node;
    std::string directory;
    WardenState warden = WardenState::unused;
    std::vector<Step> steps;  // by job, then by age
    std::vector<state::Incident> open_incidents;
    std::vector<state::Incident> slow;
    std::vector<BlockedStep> blocked;
    std::string kept_out;  // why the node waits for an admin, if it does; printable
    state::DeedTotals deeds;
    std::vector<state::HeldScript> held_scripts;
    std::vector<state::ScriptRun> script_runs;  // oldest first
    state::Settings settings;
    std::optional<state::Counters> counters;  // none if damaged
    std::vector<std::string> damaged;         // printable: "PATH: what is wrong"
    bool spool_is_full = false;
};

Result<Snapshot> take_snapshot(const Node& node);

// Whether the node is out of service for an incident of ours that is over.
bool stays_drained(const Snapshot& snapshot);

// Whether the incident's step or script still keeps its job from ending.
bool is_stuck(const state::Incident& incident);

}  // namespace cleanstep::tool
