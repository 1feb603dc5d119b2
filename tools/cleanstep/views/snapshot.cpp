#include "tools/cleanstep/views/snapshot.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/state/lease_file.h"
#include "common/state/upkeep.h"
#include "common/sys/disposable.h"
#include "common/sys/file.h"
#include "tools/cleanstep/state/node_records.h"
#include "tools/cleanstep/sweep/machine.h"
#include "tools/cleanstep/sweep/standing.h"

namespace cleanstep::tool {
namespace {

Result<WardenState> find_warden(const Node& node) {
    if (TRY(state::is_warden_running(node.state))) return WardenState::running;
    const bool has_had_steps = faccessat(node.state.fd(), state::leases_subdirectory, F_OK, 0) == 0;
    if (!node.has_our_tracker.value_or(has_had_steps)) return WardenState::unused;
    // slurmd runs the health check as it starts, and executes itself anew on a reconfigure.
    sys::Backoff backoff(sys::from_now(std::chrono::seconds(1)));
    while (backoff.pause()) {
        if (TRY(state::is_warden_running(node.state))) return WardenState::running;
    }
    return WardenState::missing;
}

StepState state_of(const state::Lease& lease, bool held, const std::vector<state::Incident>& incidents) {
    const auto holds_it = [&](const state::Incident& incident) {
        return is_stuck(incident) && incident.lease.cgroup == lease.cgroup;
    };
    if (std::ranges::any_of(incidents, holds_it)) return StepState::stuck;
    if (!held) return StepState::abandoned;
    if (sweep::find_manager_state(lease) == sweep::ManagerState::stopped) return StepState::stopped;
    if (lease.phase != state::Phase::running && lease.deadline && sys::has_passed(*lease.deadline))
        return StepState::overdue;
    switch (lease.phase) {
        case state::Phase::starting:
            return StepState::starting;
        case state::Phase::running:
            return StepState::running;
        case state::Phase::killing:
            return StepState::killing;
        case state::Phase::ending:
            break;
    }
    return StepState::ending;
}

void note_damage(Snapshot& snapshot, std::string_view path, std::string_view what) {
    snapshot.damaged.push_back(
        sys::format("{}: {}", sys::printable(sys::format("{}/{}", snapshot.directory, path)), what));
}

Result<> add_steps(const state::Directory& directory, Snapshot& snapshot) {
    for (state::FoundLease& found : TRY(state::read_leases(directory))) {
        if (!found.lease) {
            note_damage(snapshot, sys::format("{}/{}", state::leases_subdirectory, found.name),
                        found.lease.error().message);
            continue;
        }
        const StepState state = state_of(*found.lease, found.held, snapshot.open_incidents);
        snapshot.steps.push_back({*std::move(found.lease), state});
    }
    std::ranges::stable_sort(snapshot.steps, {},
                             [](const Step& step) { return std::pair(step.lease.job, step.lease.created); });
    return {};
}

// A controller that does not answer changes nothing.
std::string find_why_kept_out(const Node& node) {
    const auto why = state::read_kept_out(node.state);
    if (!why) return "";
    const auto was_resumed = [&] {
        const auto view = slurm::make_controller(node.state.path(), "", node.name)->look();
        return view && !(view->drained && sweep::looks_like_ours(view->reason));
    };
    if (!sys::ask_disposable(was_resumed, std::chrono::seconds(2)).value_or(false)) return *why;
    std::ignore = state::remove_kept_out(node.state);
    return "";
}

std::vector<BlockedStep> find_blocked_among(const std::vector<Step>& steps) {
    std::vector<state::Lease> running;
    for (const Step& step : steps) {
        if (step.state == StepState::running) running.push_back(step.lease);
    }
    return find_blocked(running);
}

bool is_full(const state::Directory& directory) {
    struct statvfs space {};
    if (fstatvfs(directory.fd(), &space) != 0) return false;
    return (space.f_blocks > 0 && space.f_bavail == 0) || (space.f_files > 0 && space.f_ffree == 0);
}

}  // namespace

std::string_view name_of(StepState state) {
    constexpr std::array<std::string_view, 8> names{"starting", "running",   "killing", "ending",
                                                    "overdue",  "abandoned", "stuck",   "stopped"};
    return names.at(static_cast<size_t>(state));
}

std::string_view name_of(WardenState state) {
    constexpr std::array<std::string_view, 3> names{"running", "missing", "unused"};
    return names.at(static_cast<size_t>(state));
}

Result<Snapshot> take_snapshot(const Node& node) {
    Snapshot snapshot;
    snapshot.node = node.name;
    snapshot.directory = node.state.path();
    snapshot.warden = TRY(find_warden(node));
    for (state::FoundIncident& found : TRY(state::read_open_incidents(node.state))) {
        if (!found.incident) {
            note_damage(snapshot, found.path, found.incident.error().message);
        } else if (found.incident->trouble != state::Trouble::slow) {
            snapshot.open_incidents.push_back(*std::move(found.incident));
        } else if (!found.incident->timeline.empty() &&
                   !(found.incident->script && found.incident->script->has_failed())) {
            snapshot.slow.push_back(*std::move(found.incident));
        }
    }
    TRY(add_steps(node.state, snapshot));
    snapshot.blocked = find_blocked_among(snapshot.steps);
    // A later incident has the node in its care again.
    if (std::ranges::none_of(snapshot.open_incidents, &state::Incident::drained))
        snapshot.kept_out = find_why_kept_out(node);
    snapshot.deeds = state::read_deed_totals(node.state);
    snapshot.held_scripts = TRY(state::read_held_scripts(node.state));
    snapshot.script_runs = TRY(state::read_script_runs(node.state));
    snapshot.settings = state::load_settings();
    if (const auto counters = state::read_counters(node.state)) {
        snapshot.counters = *counters;
    } else {
        note_damage(snapshot, state::counters_file, counters.error().message);
    }
    for (const std::string& name : TRY(state::list_set_aside(node.state))) {
        note_damage(snapshot, "damaged/" + name,
                    "it could not be read; remove it once you have looked at it");
    }
    snapshot.spool_is_full = is_full(node.state);
    return snapshot;
}

bool stays_drained(const Snapshot& snapshot) {
    const auto& open = snapshot.open_incidents;
    return !snapshot.kept_out.empty() ||
           (std::ranges::any_of(open, &state::Incident::drained) && std::ranges::none_of(open, is_stuck));
}

bool is_stuck(const state::Incident& incident) {
    return concerns_node(incident.trouble) && !incident.cleared_ms && !incident.closed_ms;
}

}  // namespace cleanstep::tool
