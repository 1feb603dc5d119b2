#pragma once

#include <list>
#include <optional>

#include "common/clients/fired_timer.h"
#include "common/state/open_script.h"
#include "common/state/settings.h"
#include "tests/simulation/timeline.h"
#include "tools/cleanstep/state/incident.h"
#include "tools/cleanstep/state/node_records.h"

// What the sweep finds on the node. node.cpp answers its calls from this.
namespace cleanstep::simulation {

struct Step {
    enum class Hang {
        listed,
        in_exit,     // only /proc shows it
        invisible,   // only "populated" does
        slurmstepd,  // on the job's output
    };

    state::Lease lease;
    Hang hang = Hang::listed;
    bool is_from_before_rollout = false;
    bool has_lease = false;
    bool has_slurmstepd = true;
    bool is_stuck = false;
    bool is_timer_at_work = false;
    bool has_job_ended = false;

    [[nodiscard]] pid_t stuck_pid() const { return lease.manager + (hang == Hang::slurmstepd ? 0 : 1); }
};

enum class HealthCheck { none, nhc, always_passing };

struct SweepKilled {};

struct Node {
    explicit Node(Timeline& timeline) : time(timeline) {}

    // Between any two things that a sweep does, time passes and the sweep may be killed.
    void interrupt(Ms delay = 0);

    Timeline& time;
    std::list<Step> steps;
    unsigned boots = 1;
    Ms boot_ms = Timeline::beginning - 60 * minute;
    pid_t slurmd = 10;  // 0 while it is away
    state::Settings settings;
    HealthCheck health_check = HealthCheck::none;
    bool is_sick = false;
    bool has_slow_disk = false;
    Ms sweep_kill_odds = 0;  // one in so many calls
    bool must_kill_sweep = false;

    state::Counters counters;
    std::optional<state::Custody> custody;
    std::map<std::string, state::Incident> open_incidents;
    std::vector<state::FiredTimer> timers;
    std::vector<state::ScriptRun> script_runs;
    std::vector<state::OpenScript> open_scripts;
};

// The one that the sweep is running on.
extern Node* current_node;

}  // namespace cleanstep::simulation
