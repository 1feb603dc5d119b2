// Kills the containers of the jobs that have ended, and keeps the node out while one may live.
#include <algorithm>

#include "common/state/leftovers.h"
#include "tools/cleanstep/sweep/incidents.h"

namespace cleanstep::sweep {
namespace {

using namespace std::chrono_literals;
using state::ContainerRecord;
using state::Trouble;
using std::chrono::milliseconds;

// A request to start a container may still be on its way through dockerd when the job ends.
constexpr milliseconds for_last_starts = 2s;
constexpr milliseconds least_patience = 1s;
constexpr milliseconds most_patience = 10s;

bool is_about(const state::Incident& incident, const ContainerRecord& record) {
    return incident.trouble == Trouble::containers && !incident.cleared_ms &&
           incident.lease.job == record.job;
}

// The epilog hook says so first, unless slurmd was away or the extern step had died.
Result<bool> has_ended_unannounced(Pass& pass, uint32_t job) {
    pass.follow_up.again_within(state::jittered(state::container_job_poll));
    const auto has_lost_step = [&](const state::Incident& incident) {
        return incident.lease.job == job && incident.trouble == Trouble::abandoned;
    };
    if (std::ranges::count(pass.leases, job, &state::Lease::job) != 0 &&
        std::ranges::none_of(pass.ledger.incidents, has_lost_step))
        return false;
    return pass.controller.has_job_ended(job);
}

class EndedJob {
public:
    EndedJob(Pass& pass, const ContainerRecord& record, std::optional<ContainerOutcome>& silence)
        : pass_(pass), record_(record), silence_(silence) {
        for (state::Incident& incident : pass.ledger.incidents) {
            if (is_about(incident, record)) incident_ = &incident;
        }
    }

    Result<> tend() {
        const state::Claims claims = TRY(read_own_claims(pass_.ledger.directory(), record_));
        if (pass_.ledger.is_dry_run()) {
            pass_.ledger.info(sys::format("would kill the containers of job {}", record_.job));
            if (incident_ != nullptr) pass_.report_stuck(*incident_);
            pass_.has_doubt = pass_.has_doubt || incident_ == nullptr;
            return {};
        }
        const ContainerOutcome outcome = claims.empty() ? ContainerOutcome{} : TRY(kill(claims));
        const bool may_yet_start =
            age() < for_last_starts &&
            std::ranges::any_of(claims, [](const auto& claim) { return !claim.second.is_answered; });
        if (outcome.obstacle.empty() && outcome.processes.empty() && !may_yet_start) {
            if (incident_ != nullptr) clear_incident(pass_, *incident_, "its containers are gone");
            return remove_container_record(pass_.ledger.directory(), record_);
        }

        Duration wait = state::jittered(std::clamp<Duration>(age() / 2, 100ms, state::container_job_poll));
        if (time_left() > 0s) wait = std::min(wait, time_left());
        pass_.follow_up.again_within(wait);
        if (!outcome.processes.empty()) pass_.follow_up.watch.push_back(outcome.processes.front());
        if (may_yet_start || (incident_ == nullptr && time_left() > 0s)) {
            pass_.has_doubt = true;
            return {};
        }
        if (incident_ == nullptr) incident_ = &record_stuck_containers(pass_, record_, outcome);
        pass_.report_stuck(*incident_);
        pass_.stuck_containers.push_back(record_);
        return {};
    }

private:
    // The clock may have been set back.
    [[nodiscard]] milliseconds age() const { return milliseconds(std::abs(now_ms() - record_.ended_ms)); }

    [[nodiscard]] Duration time_left() const { return pass_.controller.policy().unkillable_timeout - age(); }

    // Other steps wait meanwhile, and so does the drain. A dockerd that is only slow gets more time later.
    [[nodiscard]] Duration patience() const {
        const Duration usual = std::clamp<Duration>(age(), least_patience, most_patience);
        return incident_ != nullptr ? usual : std::clamp<Duration>(time_left(), least_patience, usual);
    }

    Result<ContainerOutcome> kill(const state::Claims& claims) {
        if (silence_) return *silence_;
        ContainerOutcome outcome = TRY(kill_containers(claims, sys::from_now(patience())));
        if (!outcome.details.empty() && outcome.killed.empty() && outcome.processes.empty())
            silence_ = outcome;
        record_kills(claims, outcome.killed);
        return outcome;
    }

    // Each once, however often it is tried.
    void record_kills(const state::Claims& claims, std::span<const KilledContainer> killed) {
        std::map<std::string, uint64_t> names;
        uint64_t kib = 0;
        for (const KilledContainer& container : killed) {
            if (claims.at(container.id).is_killed) continue;
            ++names[container.name];
            kib += container.kib;
            // A full spool costs only a second entry.
            std::ignore =
                mark_claim_killed(pass_.ledger.directory(), record_, container.id, claims.at(container.id));
        }
        if (names.empty()) return;
        const std::string text =
            sys::format("killed {} holding {}: {}", sys::counted(names.size(), "container"),
                        sys::size_in_words(kib), state::list_names(names));
        pass_.ledger.info(sys::format("job {}: {}", record_.job, text));
        pass_.done.push_back(
            {state::Deed::containers, record_.job, "", record_.user, text, names.size(), kib});
    }

    Pass& pass_;
    const ContainerRecord& record_;
    std::optional<ContainerOutcome>& silence_;  // one wait for dockerd serves all jobs
    state::Incident* incident_ = nullptr;
};

Result<> tend_record(Pass& pass, ContainerRecord record, std::optional<ContainerOutcome>& silence) {
    if (record.stage == ContainerRecord::Stage::running) {
        if (!TRY(has_ended_unannounced(pass, record.job))) return {};
        if (!pass.ledger.is_dry_run())
            record =
                TRY(advance_container_record(pass.ledger.directory(), record, ContainerRecord::Stage::ended));
    }
    return EndedJob(pass, record, silence).tend();
}

}  // namespace

Result<> tend_containers(Pass& pass) {
    const std::vector<ContainerRecord> records = TRY(list_container_records(pass.ledger.directory()));
    std::optional<ContainerOutcome> silence;
    for (const ContainerRecord& record : records) {
        const Result<> outcome = tend_record(pass, record, silence);
        if (outcome) continue;
        pass.has_doubt = pass.follow_up.retry = true;
        // The epilog hook may have renamed a record just now.
        if (!outcome.error().is_gone() && outcome.error().code != ECANCELED)
            pass.ledger.error(outcome.error().message);
    }
    for (state::Incident& incident : pass.ledger.incidents) {
        const auto is_its = [&](const ContainerRecord& record) { return is_about(incident, record); };
        if (incident.trouble == Trouble::containers && !incident.cleared_ms &&
            std::ranges::none_of(records, is_its))
            clear_incident(pass, incident, "the record of its containers was removed");
    }
    return {};
}

Result<> release_epilogs(const Pass& pass) {
    for (const ContainerRecord& record : pass.stuck_containers) {
        if (record.stage == ContainerRecord::Stage::ended && pass.is_node_out)
            TRY(advance_container_record(pass.ledger.directory(), record, ContainerRecord::Stage::stuck));
    }
    return {};
}

}  // namespace cleanstep::sweep
