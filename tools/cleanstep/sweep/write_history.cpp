// Puts what a pass has done, and the incidents that it has closed, into the history.
#include <algorithm>

#include "tools/cleanstep/state/node_records.h"
#include "tools/cleanstep/sweep/pass.h"

namespace cleanstep::sweep {
namespace {

using state::Deed;

// It comes after all that matters more, and goes without if the controller does not answer.
state::JobFacts ask_about(Pass& pass, uint32_t job) {
    const slurm::JobView view = pass.controller.show_job(job).value_or(slurm::JobView{});
    return {view.name, view.user, view.has_ended ? view.state : ""};
}

// The controller forgets a job within minutes of its end, and a hang can last for days.
void learn_of_job(Pass& pass, state::Incident& incident) {
    if (incident.job && (!incident.job->end.empty() || !incident.closed_ms)) return;
    const state::JobFacts facts = ask_about(pass, incident.lease.job);
    if (facts.user || !incident.job) incident.job = facts;
}

void append(const Pass& pass, const state::HistoryEntry& entry) {
    if (const auto appended = append_history(pass.ledger.directory(), entry); !appended)
        pass.ledger.error("cannot add to the history: " + appended.error().message);
}

state::HistoryEntry entry_for(const state::Incident& incident, Deed deed, std::string_view text) {
    return {.deed = deed,
            .job = incident.lease.job,
            .job_name = incident.job_name(),
            .step = incident.lease.step,
            .user = incident.script ? incident.job->user : incident.lease.user,
            .text = text,
            .count = incident.drained ? 1U : 0U,
            .lasted_ms = std::max<int64_t>(*incident.closed_ms - incident.opened_ms, 0)};
}

void write_incidents(Pass& pass) {
    const state::Incident* first = nullptr;
    for (state::Incident& incident : pass.ledger.incidents) {
        if (incident.trouble == state::Trouble::slow || incident.is_in_history) continue;
        learn_of_job(pass, incident);
        if (!incident.closed_ms) continue;
        incident.is_in_history = true;
        const std::string& end = incident.job->end;
        const std::string text = sys::format("{}; {}{}", incident.summary, incident.outcome,
                                             end.empty() ? "" : "; the job ended as " + end);
        append(pass, entry_for(incident, Deed::incident, text));
        if (first == nullptr && incident.drained) first = &incident;
    }
    if (pass.has_returned_node && first != nullptr)
        append(pass, entry_for(*first, Deed::node_returned, "the node returned to service by itself"));
}

}  // namespace

void write_history(Pass& pass) {
    if (pass.ledger.is_dry_run()) return;
    for (const Done& done : pass.done) {
        const auto lease = std::ranges::find_if(pass.leases, [&](const state::Lease& other) {
            return other.job == done.job && other.step == done.step;
        });
        const state::JobFacts job = lease != pass.leases.end()
                                        ? state::JobFacts{lease->job_name, lease->user, ""}
                                        : ask_about(pass, done.job);
        append(pass, {done.deed, done.job, job.name, done.step, done.user ? done.user : job.user, done.text,
                      done.count, done.kib});
    }
    write_incidents(pass);
    // A full spool is reported elsewhere.
    if (!pass.kept_out.empty()) std::ignore = state::save_kept_out(pass.ledger.directory(), pass.kept_out);
}

}  // namespace cleanstep::sweep
