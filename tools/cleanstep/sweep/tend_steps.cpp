// Pairs leases with incidents and timers, and deals with those that are damaged or out of date.
#include <algorithm>

#include "tools/cleanstep/sweep/incidents.h"
#include "tools/cleanstep/sweep/tend_step.h"

namespace cleanstep::sweep {
namespace {

class Survey {
public:
    explicit Survey(Pass& pass) : pass_(pass), ledger_(pass.ledger) {
        for (state::Incident& incident : ledger_.incidents) {
            if (incident.cleared_ms) continue;
            if (incident.lease.boot_id == pass_.boot.id) {
                if (incident.is_of_step()) unpaired_.push_back(&incident);
            } else {
                clear_incident(pass_, incident, "the node has rebooted");
            }
        }
    }

    Result<> run() {
        // Ahead of the leases, so that each timer's own is among them for as long as it is held.
        pass_.timers = TRY(state::read_fired_timers(ledger_.directory()));
        pass_.silences = state::read_silences(ledger_.directory());
        const std::vector<state::FoundLease> leases = TRY(state::read_leases(ledger_.directory()));
        for (const state::FoundLease& found : leases) {
            state::Incident* const incident = take_incident(found.name);
            carry_on(found.lease ? add(*found.lease, found.held, incident) : add_damaged(found, incident),
                     incident);
        }
        for (state::Incident* const incident : unpaired_)
            steps_.push_back({incident->lease, Tenure::removed, incident});
        for (const state::FiredTimer& timer : pass_.timers) add_if_unknown(timer);

        watch_managers();
        for (const FoundStep& step : steps_) carry_on(tend_step(pass_, step), step.incident);
        for (const state::FiredTimer& timer : pass_.timers) sort_out(timer, leases);
        return {};
    }

private:
    state::Incident* take_incident(const std::string& name) {
        const auto found = std::ranges::find(
            unpaired_, name, [](const auto* incident) { return incident->lease.file_name(); });
        if (found == unpaired_.end()) return nullptr;
        state::Incident* const incident = *found;
        unpaired_.erase(found);
        return incident;
    }

    // One step's failure must not keep the others waiting, nor let the node return.
    void carry_on(const Result<>& outcome, state::Incident* incident) {
        if (outcome) return;
        pass_.has_doubt = true;
        pass_.follow_up.retry = true;
        if (outcome.error().code == ESTALE) return;
        if (outcome.error().code != ECANCELED) ledger_.error(outcome.error().message);
        if (incident != nullptr) Ledger::append(*incident, outcome.error().message);
    }

    Result<> add(const state::Lease& lease, bool held, state::Incident* incident) {
        if (lease.boot_id != pass_.boot.id) {
            return ledger_.is_dry_run() ? Result<>{} : forget_lease(ledger_.directory(), lease);
        }
        // In format 1, a later run of the job has the same name.
        if (incident != nullptr && incident->lease.manager_start_ticks != lease.manager_start_ticks) {
            unpaired_.push_back(std::exchange(incident, nullptr));
        }
        pass_.leases.push_back(lease);
        steps_.push_back({lease, held ? Tenure::held : Tenure::free, incident});
        return {};
    }

    Result<> add_damaged(const state::FoundLease& found, state::Incident* incident) {
        // Its holder rewrites it at the next phase, and may be doing so just now.
        if (found.held) return incident != nullptr ? add(incident->lease, true, incident) : Result<>{};

        const Error& error = found.lease.error();
        ledger_.reject(
            sys::format("{}/{}", state::leases_subdirectory, found.name),
            {error.code, sys::format("step record {}: {}", sys::printable(found.name), error.message)});
        if (incident == nullptr) {
            ledger_.has_lost_track = true;
            return {};
        }
        if (!ledger_.is_dry_run()) TRY(restore_lease(ledger_.directory(), incident->lease));
        return add(incident->lease, false, incident);
    }

    void add_if_unknown(const state::FiredTimer& timer) {
        const auto is_its = [&](const auto& known) { return known.lease.file_name() == timer.lease_name; };
        if (!timer.lease || timer.lease->boot_id != pass_.boot.id) return;
        if (std::ranges::none_of(steps_, is_its) && std::ranges::none_of(ledger_.incidents, is_its))
            steps_.push_back({*timer.lease, Tenure::removed, nullptr});
    }

    void watch_managers() {
        std::vector<state::Lease> suspects;
        for (const FoundStep& step : steps_) {
            if (may_have_blocked_manager(pass_, step) && !has_survivors(step)) {
                suspects.push_back(step.tenure == Tenure::held || step.incident == nullptr
                                       ? step.lease
                                       : step.incident->lease);
            }
        }
        pass_.blocked_managers = find_blocked_managers(suspects);
    }

    // Those explain the step, and the watch would only delay the reason.
    static bool has_survivors(const FoundStep& step) {
        return step.lease.phase == state::Phase::killing &&
               find_remains(step.lease).value_or(Remains{}).any();
    }

    // slurmstepd waits for the controller's answer to its drain before it gives up its lease.
    void sort_out(const state::FiredTimer& timer, const std::vector<state::FoundLease>& leases) {
        const auto lease = std::ranges::find(leases, timer.lease_name, &state::FoundLease::name);
        if (timer.is_hook_running || (lease != leases.end() && lease->held)) {
            pass_.stage = std::max(pass_.stage, Stage::unsettled);
        } else {
            pass_.spent_timers.push_back(timer.lease_name);
        }
    }

    Pass& pass_;
    Ledger& ledger_;
    std::vector<state::Incident*> unpaired_;
    std::vector<FoundStep> steps_;
};

}  // namespace

Result<> tend_steps(Pass& pass) {
    return Survey(pass).run();
}

}  // namespace cleanstep::sweep
