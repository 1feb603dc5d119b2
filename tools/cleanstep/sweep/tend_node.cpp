// Gathers the node's situation, and carries out what decide() makes of it.
#include <algorithm>
#include <set>

#include "tools/cleanstep/sweep/incidents.h"
#include "tools/cleanstep/sweep/proofs.h"
#include "tools/cleanstep/sweep/reboot.h"
#include "tools/cleanstep/sweep/standing.h"

namespace cleanstep::sweep {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr milliseconds day = 24h;
// slurmd notices the end of a long hang within 10 s, and the job then completes.
constexpr milliseconds usual_objection = 15s;
// An admin's drain between a look and our write is lost, so an older look is taken again.
constexpr milliseconds oldest_look_to_act_on = 20ms;
constexpr size_t kept_reasons = 4;
constexpr const char* returned = "returned to service";

std::string culprit_of(const state::Incident& incident) {
    return incident.summary.substr(0, incident.summary.find(" blocks "));
}

// "/data (nfs4 filer:/vol) blocks python3, job 812 and 2 more jobs, 1 more cause: /home (nfs4 filer:/home)"
std::string describe_causes(std::span<state::Incident* const> incidents) {
    // Such a step often only waits for another, as the first process of a pid namespace does.
    const auto is_explained = [](const state::Incident* incident) {
        return incident->trouble == state::Trouble::containers || incident->cause() < diagnose::Cause::slurm;
    };
    std::set<uint32_t> jobs;
    std::set<std::string> causes;
    for (const state::Incident* const incident : incidents) {
        jobs.insert(incident->lease.job);
        if (is_explained(incident)) causes.insert(culprit_of(*incident));
    }
    const state::Incident& named =
        causes.empty() ? *incidents.front() : **std::ranges::find_if(incidents, is_explained);
    std::string words = sys::format("{}, job {}", named.summary, named.shown_job());
    if (jobs.size() > 1) words += " and " + sys::counted(jobs.size() - 1, "more job");
    causes.erase(culprit_of(named));
    if (causes.empty()) return words;
    words += ", " + sys::counted(causes.size(), "more cause");
    constexpr size_t most_named = 3;
    size_t count = 0;
    for (const std::string& cause : causes) {
        if (++count <= most_named) words += (count == 1 ? ": " : " + ") + cause;
    }
    return words;
}

// Slurm has no words for a script that hangs.
std::string heading_for(std::span<state::Incident* const> incidents) {
    if (!std::ranges::all_of(incidents, [](const auto* incident) { return incident->script.has_value(); }))
        return std::string(state::timer_heading);
    return incidents.back()->script->kind == state::ScriptKind::prolog ? "Prolog hangs" : "Epilog hangs";
}

class Custodian {
public:
    Custodian(Pass& pass, std::vector<state::Incident*> incidents)
        : pass_(pass),
          ledger_(pass.ledger),
          incidents_(std::move(incidents)),
          is_new_(!ledger_.custody),
          custody_(is_new_ ? ledger_.custody.emplace() : *ledger_.custody) {}

    Result<bool> run(std::optional<bool> checked) {
        take_in_steps();
        const Look look = TRY(take_look());
        TRY(take_in_node(look));

        Situation situation = TRY(gather(look.node, checked));
        Decision decision = decide(situation);
        // A node with a suspended job looks idle.
        if (is_for_reboot(decision) && TRY(pass_.controller.has_active_job())) decision = {};
        // A sweep that is killed after the message must leave word of it.
        prepare(decision, look.node);
        if (ledger_.save()) {
            TRY(remove_spent_timers());
        } else {
            if (decision.action == Action::reboot) mark_reboot(false);
            situation.records_saved = false;
            decision = decide(situation);
            prepare(decision, look.node);
        }
        if (decision.action == Action::run_check) return true;
        if (decision.action != Action::none) {
            const Result<bool> has_acted = act_if_unchanged(decision, situation, look);
            if (!has_acted.value_or(false) && decision.action == Action::reboot) mark_reboot(false);
            if (!has_acted) return Failure(has_acted.error());
            if (!*has_acted || decision.action == Action::reboot) pass_.follow_up.again_within(0s);
            if (!*has_acted) return false;
        }

        const Drainer drainer = drainer_of(look.node, custody_);
        const bool is_ours =
            decision.action == Action::drain || decision.action == Action::explain || drainer == Drainer::us;
        for (state::Incident* const incident : pass_.stuck) incident->drained |= is_ours;
        pass_.is_node_out = is_ours || drainer != Drainer::nobody;
        if (decision.settles) {
            if (decision.objection) pass_.kept_out = decision.objection->words;
            settle(outcome_of(decision, look.node));
            if (!situation.records_saved) TRY(remove_spent_timers());
        } else if (!situation.records_saved) {
            // The next sweep will not know how long this has lasted, so the warden backs off for it.
            pass_.follow_up.retry = true;
        } else {
            plan_next_look(decision, drainer);
        }
        return false;
    }

    void tell_incidents(const std::string& text) {
        for (state::Incident* const incident : incidents_) Ledger::append(*incident, text);
    }

private:
    void note(const std::string& text) {
        ledger_.info(text);
        tell_incidents(text);
    }

    [[nodiscard]] milliseconds quiet_for() const { return milliseconds(now_ms() - custody_.changed_ms); }

    void take_in_steps() {
        if (pass_.has_doubt) pass_.stage = std::max(pass_.stage, Stage::unsettled);
        if (is_new_ || pass_.has_news) custody_.changed_ms = now_ms();
        if (!incidents_.empty()) custody_.heading = heading_for(incidents_);
        if (!pass_.stuck.empty()) {
            std::ranges::stable_sort(pass_.stuck, {}, &state::Incident::opened_ms);
            custody_.cause = describe_causes(pass_.stuck);
        } else if (custody_.cause.empty()) {
            custody_.cause = incidents_.empty() ? "a step ended too slowly" : describe_causes(incidents_);
        }
    }

    Result<Look> take_look() {
        const int64_t asked_ms = now_ms();
        slurm::NodeView node = TRY(pass_.controller.look());
        return Look{std::move(node), asked_ms, now_ms()};
    }

    Result<bool> still_holds(const Look& look) {
        if (milliseconds(now_ms() - look.answered_ms) <= oldest_look_to_act_on) return true;
        slurm::NodeView node = TRY(pass_.controller.look());
        node.seen_at = look.node.seen_at;
        return node == look.node &&
               (!script_runs_ || *script_runs_ == TRY(read_script_runs(ledger_.directory())));
    }

    Result<bool> act_if_unchanged(const Decision& decision, const Situation& situation, const Look& look) {
        if (!TRY(still_holds(look))) return false;
        TRY(is_for_reboot(decision) ? bring_on_reboot(decision, situation) : act(decision, situation));
        return true;
    }

    static bool is_for_reboot(const Decision& decision) {
        return decision.action == Action::reboot || decision.action == Action::mark_down;
    }

    void mark_reboot(bool is_asked) {
        for (state::Incident* const incident : pass_.stuck) incident->asked_for_reboot = is_asked;
    }

    Result<> bring_on_reboot(const Decision& decision, const Situation& situation) {
        if (ledger_.is_dry_run()) {
            ledger_.info("would have Slurm reboot the node");
            return {};
        }
        TRY(pass_.controller.change(change_for(decision.action, situation), decision.reason));
        custody_.changed_ms = now_ms();
        note(decision.action == Action::reboot
                 ? "asked Slurm to reboot the node, as RebootAfter has passed"
                 : "set the node down, since Slurm would wait for the hung job before it reboots");
        return {};
    }

    Result<> take_in_node(const Look& look) {
        // With custody lost, the reason is still ours to explain, though not to lift.
        const bool was_drained = std::ranges::any_of(incidents_, &state::Incident::drained);
        if (custody_.looked_at == 0 && was_drained && looks_like_ours(look.node.reason))
            custody_.reasons = {std::string(own_part_of(look.node.reason))};

        // Again, so that every drain of Slurm's that the look shows has its hook's record here.
        const auto timers = TRY(state::read_fired_timers(ledger_.directory()));
        if (timers.size() > pass_.spent_timers.size()) pass_.stage = std::max(pass_.stage, Stage::unsettled);
        const std::string known_reason = custody_.other_reason;
        custody_ = observe(custody_, timers, look);
        if (custody_.other_reason != known_reason && !custody_.other_reason.empty()) {
            note("the node is out of service for another reason: " + sys::printable(custody_.other_reason));
        }

        const Drainer drainer = drainer_of(look.node, custody_);
        if (custody_.standing != state::Standing::in_service || drainer == Drainer::nobody) return {};
        // Such a step's drain could pass for one that a hook announced.
        if (ledger_.has_lost_track ||
            (drainer == Drainer::slurms_timer && TRY(has_stuck_step_without_hook(pass_, incidents_)))) {
            custody_.standing = state::Standing::unknown;
        }
        return {};
    }

    Result<> remove_spent_timers() {
        if (ledger_.is_dry_run()) return {};
        for (const std::string& name : pass_.spent_timers)
            TRY(state::remove_fired_timer(ledger_.directory(), name));
        return {};
    }

    Result<Situation> gather(const slurm::NodeView& node, std::optional<bool> checked) {
        const state::Settings& settings = pass_.settings;
        std::vector<int64_t>& resumes = ledger_.counters.recent_resumes_ms;
        std::erase_if(resumes, [](int64_t time) { return now_ms() - time >= day.count(); });
        const auto is_of_earlier_boot = [&](const auto* incident) {
            return incident->lease.boot_id != pass_.boot.id;
        };
        const Drainer drainer = drainer_of(node, custody_);
        const bool may_return =
            pass_.stage == Stage::clear && (drainer == Drainer::us || drainer == Drainer::slurms_timer);
        Proofs proofs =
            may_return ? TRY(gather_proofs(pass_, incidents_, checked, script_runs_.emplace())) : Proofs{};
        // Only Slurm's timer drains a node for a slurmstepd that the kernel does not hold.
        const auto is_new = [&](const state::Incident* incident) {
            return !incident->drained && (calls_for_drain(incident->trouble) || drainer != Drainer::nobody);
        };
        return Situation{
            .stage = pass_.stage,
            .node = node,
            .custody = custody_,
            .has_new_incident = std::ranges::any_of(pass_.stuck, is_new),
            .has_rebooted = std::ranges::any_of(incidents_, is_of_earlier_boot),
            .settings_read = pass_.settings_if_read.has_value(),
            .settings_valid = settings.problems.empty(),
            .auto_resume = settings.auto_resume.value,
            .resumes_left = custody_.resumed_ms != 0 || resumes.size() < settings.max_resumes_per_day.value,
            .proofs = std::move(proofs),
            .waited_long = quiet_for() >= usual_objection,
            .reboot =
                drainer == Drainer::nobody || drainer == Drainer::other ? Reboot::none : judge_reboot(pass_),
        };
    }

    void prepare(const Decision& decision, const slurm::NodeView& node) {
        if (decision.action == Action::drain || decision.action == Action::explain) {
            std::erase(custody_.reasons, decision.reason);
            if (custody_.reasons.size() >= kept_reasons) {
                // The oldest may still be the node's, if later writes were lost.
                const bool is_in_use = custody_.reasons.front() == own_part_of(node.reason);
                custody_.reasons.erase(custody_.reasons.begin() + (is_in_use ? 1 : 0));
            }
            custody_.reasons.push_back(decision.reason);
        }
        if (decision.action == Action::reboot) mark_reboot(true);
        if (decision.action != Action::undrain) return;
        // Counted once, however often it is tried and wherever a sweep is killed.
        if (custody_.resumed_ms == 0) custody_.resumed_ms = now_ms();
        std::vector<int64_t>& resumes = ledger_.counters.recent_resumes_ms;
        if (std::ranges::count(resumes, custody_.resumed_ms) == 0) resumes.push_back(custody_.resumed_ms);
    }

    Result<> act(const Decision& decision, const Situation& situation) {
        const std::string reason =
            decision.action == Action::restore ? sys::printable(decision.reason) : decision.reason;
        if (ledger_.is_dry_run()) {
            ledger_.info(decision.action == Action::undrain
                             ? "would return the node to service"
                             : "would drain the node with the reason: " + reason);
            return {};
        }
        TRY(pass_.controller.change(change_for(decision.action, situation), decision.reason));
        custody_.changed_ms = std::max(custody_.changed_ms, now_ms());
        if (decision.action == Action::restore) {
            ++ledger_.counters.reasons_restored;
            note("put back the reason that Slurm overwrote: " + reason);
        } else if (decision.action == Action::undrain) {
            ++ledger_.counters.resumes;
        } else if (situation.has_new_incident) {
            ++ledger_.counters.drains;
            custody_.resumed_ms = 0;
            note("drained the node: " + reason);
        } else if (!decision.settles) {
            note("set the reason: " + reason);
        }
        return {};
    }

    [[nodiscard]] std::string outcome_of(const Decision& decision, const slurm::NodeView& node) const {
        if (decision.objection) return "stays drained: " + decision.objection->words;
        const bool is_undrained =
            decision.action == Action::undrain || drainer_of(node, custody_) == Drainer::nobody;
        if (is_undrained && node.down) return "undrained; it is down, and ReturnToService applies";
        if (is_undrained) return custody_.resumed_ms != 0 ? returned : "in service already";
        return "stays out of service for another reason: " + sys::printable(custody_.other_reason);
    }

    void settle(const std::string& outcome) {
        pass_.has_returned_node = outcome == returned;
        if (!ledger_.is_dry_run() && (!incidents_.empty() || outcome != "in service already"))
            note("outcome: " + outcome);
        for (state::Incident* const incident : incidents_) {
            incident->closed_ms = now_ms();
            incident->outcome = outcome;
        }
        ledger_.custody.reset();
    }

    // The longer nothing has changed, the rarer the looks: one dead file server hangs thousands of nodes.
    void plan_next_look(const Decision& decision, Drainer drainer) {
        FollowUp& next = pass_.follow_up;
        if (pass_.stage == Stage::clear && decision.objection) {
            const milliseconds rarest = quiet_for() < usual_objection
                                            ? 1700ms
                                            : std::clamp<milliseconds>(quiet_for() / 10, 1min, 15min);
            next.again_within(state::jittered(std::clamp<milliseconds>(quiet_for(), 800ms, rarest)));
        } else if (pass_.stage == Stage::stuck || drainer != Drainer::nobody || !next.due) {
            next.again_within(state::jittered(std::clamp<milliseconds>(3 * quiet_for(), 2s, 15min)));
        }
    }

    Pass& pass_;
    Ledger& ledger_;
    std::vector<state::Incident*> incidents_;
    bool is_new_;
    state::Custody& custody_;
    std::optional<std::vector<state::ScriptRun>> script_runs_;  // as the proofs found them
};

}  // namespace

Result<bool> tend_node(Pass& pass, std::optional<bool> checked) {
    std::vector<state::Incident*> incidents;
    for (state::Incident& incident : pass.ledger.incidents) {
        if (concerns_node(incident.trouble) && !incident.closed_ms) incidents.push_back(&incident);
    }
    if (pass.stage == Stage::clear && incidents.empty() && pass.timers.empty() && !pass.ledger.custody)
        return false;

    Custodian custodian(pass, std::move(incidents));
    auto wants_check = custodian.run(checked);
    if (!wants_check) custodian.tell_incidents(wants_check.error().message);
    return wants_check;
}

}  // namespace cleanstep::sweep
