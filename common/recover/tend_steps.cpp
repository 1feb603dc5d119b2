// Pairs leases with incidents, and deals with those that are damaged or out of date.
#include <algorithm>

#include "common/recover/incidents.h"
#include "common/recover/remains.h"
#include "common/recover/tend_step.h"
#include "common/sys/proc.h"

namespace cleanstep::recover {
namespace {

bool is_same_run(const state::Lease& left, const state::Lease& right) {
    return left.boot_id == right.boot_id && left.manager == right.manager &&
           left.manager_start_ticks == right.manager_start_ticks;
}

class Survey {
public:
    Survey(Pass& pass, std::string boot_id)
        : pass_(pass), ledger_(pass.ledger), boot_id_(std::move(boot_id)) {
        for (state::Incident& incident : ledger_.incidents) {
            if (incident.cleared_ms) continue;
            if (incident.lease.boot_id == boot_id_) {
                unpaired_.push_back(&incident);
            } else {
                clear_incident(pass_, incident, "the node has rebooted");
            }
        }
    }

    Result<> run() {
        for (const state::FoundLease& found : TRY(state::read_leases(ledger_.directory()))) {
            state::Incident* const incident = take_incident(found.id);
            carry_on(found.lease ? tend(*found.lease, found.held, incident) : tend_damaged(found, incident),
                     incident);
        }
        for (state::Incident* const incident : unpaired_) {
            carry_on(tend_step(pass_, incident->lease, Tenure::removed, incident), incident);
        }
        return {};
    }

private:
    state::Incident* take_incident(const std::string& id) {
        const auto found =
            std::ranges::find(unpaired_, id, [](const auto* incident) { return incident->lease.id(); });
        if (found == unpaired_.end()) return nullptr;
        state::Incident* const incident = *found;
        unpaired_.erase(found);
        return incident;
    }

    // One step's failure must not keep the others waiting, nor let the node return.
    void carry_on(const Result<>& outcome, state::Incident* incident) {
        if (outcome) return;
        if (incident != nullptr && incident->trouble != state::Trouble::abandoned) {
            pass_.stage = std::max(pass_.stage, Stage::unsettled);
        }
        pass_.follow_up.retry = true;
        if (outcome.error().code == ESTALE) return;
        if (outcome.error().code != ECANCELED) ledger_.error(outcome.error().message);
        if (incident != nullptr) Ledger::append(*incident, outcome.error().message);
    }

    Result<> tend(const state::Lease& lease, bool held, state::Incident* incident) {
        if (lease.boot_id != boot_id_) {
            return ledger_.is_dry_run() ? Result<>{} : forget_lease(ledger_.directory(), lease);
        }
        if (incident != nullptr && !is_same_run(incident->lease, lease)) {
            // Its survivors can no longer be told from the new processes.
            ledger_.has_lost_track |= incident->trouble != state::Trouble::abandoned;
            clear_incident(pass_, *std::exchange(incident, nullptr),
                           "a new run of the job has taken over its cgroup");
        }
        return tend_step(pass_, lease, held ? Tenure::held : Tenure::free, incident);
    }

    Result<> tend_damaged(const state::FoundLease& found, state::Incident* incident) {
        const Error error{found.lease.error().code,
                          sys::format("lease {}: {}", sys::printable(found.id), found.lease.error().message)};
        // Its holder rewrites it at the next phase, and may be doing so just now.
        if (found.held && incident != nullptr)
            return tend_step(pass_, incident->lease, Tenure::held, incident);
        if (found.held) return {};

        ledger_.reject(sys::format("{}/{}", state::leases_subdirectory, found.id), error);
        if (incident == nullptr) {
            ledger_.has_lost_track = true;
            return {};
        }
        if (!ledger_.is_dry_run()) TRY(restore_lease(incident->lease));
        return tend_step(pass_, incident->lease, Tenure::free, incident);
    }

    Result<> restore_lease(const state::Lease& lease) {
        const sys::Flock lock =
            TRY(ledger_.directory().lock_user(lease.user, sys::from_now(std::chrono::seconds(10))));
        if (state::read_lease(ledger_.directory(), lease.id())) return fail(ESTALE, "there is another lease");
        TRY(state::HeldLease::take(ledger_.directory(), lease));
        return {};
    }

    Pass& pass_;
    Ledger& ledger_;
    std::string boot_id_;
    std::vector<state::Incident*> unpaired_;
};

}  // namespace

Result<> tend_steps(Pass& pass) {
    return Survey(pass, TRY(sys::read_boot_id())).run();
}

}  // namespace cleanstep::recover
