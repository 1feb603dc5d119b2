// Gathers the facts about the node, and carries out what decide() makes of them.
#include <algorithm>

#include "common/recover/pass.h"

namespace cleanstep::recover {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr milliseconds day = 24h;
// Leaves room within fresh_seconds for the message itself.
constexpr milliseconds fresh_poll = 10s;
// slurmd notices the end of a long hang within 10 s, and the job then completes.
constexpr milliseconds usual_hold = 15s;
constexpr size_t kept_reasons = 4;

class Custodian {
public:
    Custodian(Pass& pass, std::vector<state::Incident*> incidents)
        : pass_(pass),
          ledger_(pass.ledger),
          incidents_(std::move(incidents)),
          is_new_(!ledger_.custody),
          custody_(is_new_ ? ledger_.custody.emplace() : *ledger_.custody) {}

    Result<bool> run(std::optional<bool> check) {
        take_in_steps();
        const Result<slurm::NodeView> node = pass_.controller.look();
        if (!node) return Failure(node.error());
        take_in_node(*node);

        Facts facts = gather(*node, check);
        Decision decision = decide(facts);
        // A sweep that is killed after the message must leave word of it.
        prepare(decision);
        if (!ledger_.save()) {
            facts.records_saved = false;
            decision = decide(facts);
            prepare(decision);
        }
        if (decision.action == Action::run_check) return true;
        if (decision.action != Action::none) TRY(act(decision, facts));

        const Holder holder = holder_of(*node, custody_);
        const bool is_ours =
            decision.action == Action::drain || decision.action == Action::explain || holder == Holder::us;
        for (state::Incident* const incident : pass_.stuck) incident->drained |= is_ours;
        if (decision.settles) {
            settle(outcome_of(decision, holder));
        } else if (!facts.records_saved) {
            // The next sweep will not know how long this has lasted, so the warden backs off for it.
            pass_.follow_up.retry = true;
        } else {
            plan_next_look(decision, holder);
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
        for (const std::string& step : pass_.steps) {
            if (std::ranges::count(custody_.steps, step) == 0) custody_.steps.push_back(step);
        }
        if (is_new_ || pass_.has_news) custody_.changed_ms = now_ms();
        // Dated ahead, so that the looks come quickly once the program has ended.
        if (pass_.slurms_program_is_running) custody_.changed_ms = now_ms() + fresh_poll.count();
        if (pass_.stage == Stage::stuck || custody_.cause.empty()) custody_.cause = pass_.cause;
        if (custody_.cause.empty() && !incidents_.empty()) {
            custody_.cause =
                sys::format("{}, job {}", incidents_.front()->summary, incidents_.front()->lease.job);
        }
        if (ledger_.has_lost_track && custody_.standing == state::Standing::in_service) {
            custody_.standing = state::Standing::unknown;
        }
    }

    void take_in_node(const slurm::NodeView& node) {
        // With custody lost, the reason is still ours to explain, though not to lift.
        const bool was_drained = std::ranges::any_of(incidents_, &state::Incident::drained);
        if (custody_.looked_at == 0 && was_drained && looks_like_ours(node.reason))
            custody_.reasons = {node.reason};

        const std::string known_reason = custody_.other_reason;
        custody_ = observe(custody_, node);
        if (custody_.other_reason != known_reason && !custody_.other_reason.empty()) {
            note("the node is out of service for another reason: " + sys::printable(custody_.other_reason));
        }
    }

    Facts gather(const slurm::NodeView& node, std::optional<bool> check) {
        const state::Settings& settings = pass_.settings;
        std::vector<int64_t>& resumes = ledger_.counters.recent_resumes_ms;
        std::erase_if(resumes, [](int64_t time) { return now_ms() - time >= day.count(); });
        const Check unrun = resume_check_of(pass_).empty() ? Check::none : Check::not_run;
        return {
            .stage = pass_.stage,
            .node = node,
            .custody = custody_,
            .has_new_incident = !std::ranges::all_of(pass_.stuck, &state::Incident::drained),
            .settings_valid = settings.problems.empty(),
            .auto_resume = settings.auto_resume.value,
            .resumes_left = custody_.resumed_ms != 0 || resumes.size() < settings.max_resumes_per_day.value,
            .has_prolog_or_epilog = pass_.controller.policy().has_prolog_or_epilog,
            .check = !check   ? unrun
                     : *check ? Check::passed
                              : Check::failed,
            .waited_long = quiet_for() >= usual_hold,
        };
    }

    void prepare(const Decision& decision) {
        if (decision.action == Action::drain || decision.action == Action::explain) {
            std::erase(custody_.reasons, decision.reason);
            if (custody_.reasons.size() >= kept_reasons) custody_.reasons.erase(custody_.reasons.begin());
            custody_.reasons.push_back(decision.reason);
        }
        if (decision.action != Action::undrain) return;
        // Counted once, however often it is tried and wherever a sweep is killed.
        if (custody_.resumed_ms == 0) custody_.resumed_ms = now_ms();
        std::vector<int64_t>& resumes = ledger_.counters.recent_resumes_ms;
        if (std::ranges::count(resumes, custody_.resumed_ms) == 0) resumes.push_back(custody_.resumed_ms);
    }

    Result<> act(const Decision& decision, const Facts& facts) {
        const std::string reason =
            decision.action == Action::restore ? sys::printable(decision.reason) : decision.reason;
        if (ledger_.is_dry_run()) {
            ledger_.info(decision.action == Action::undrain
                             ? "would return the node to service"
                             : "would drain the node with the reason: " + reason);
            return {};
        }
        TRY(pass_.controller.change(change_for(decision.action, facts), decision.reason));
        custody_.changed_ms = std::max(custody_.changed_ms, now_ms());
        if (decision.action == Action::restore) {
            ++ledger_.counters.reasons_restored;
            note("put back the reason that Slurm overwrote: " + reason);
        } else if (decision.action == Action::undrain) {
            ++ledger_.counters.resumes;
        } else if (facts.has_new_incident) {
            ++ledger_.counters.drains;
            custody_.resumed_ms = 0;
            note("drained the node: " + reason);
        } else if (!decision.settles) {
            note("set the reason: " + reason);
        }
        return {};
    }

    [[nodiscard]] std::string outcome_of(const Decision& decision, Holder holder) const {
        if (decision.hold) return sys::format("stays drained: {}", describe(*decision.hold));
        if (decision.action == Action::undrain) return "returned to service";
        if (holder == Holder::nobody)
            return custody_.resumed_ms != 0 ? "returned to service" : "in service already";
        return "stays out of service for another reason: " + sys::printable(custody_.other_reason);
    }

    void settle(const std::string& outcome) {
        if (!ledger_.is_dry_run() && (!incidents_.empty() || outcome != "in service already"))
            note("outcome: " + outcome);
        for (state::Incident* const incident : incidents_) {
            incident->closed_ms = now_ms();
            incident->outcome = outcome;
        }
        ledger_.custody.reset();
    }

    // The longer nothing has changed, the rarer the looks: one dead file server hangs thousands of nodes.
    void plan_next_look(const Decision& decision, Holder holder) {
        FollowUp& next = pass_.follow_up;
        if (pass_.stage == Stage::clear && decision.hold) {
            const milliseconds rarest = quiet_for() < usual_hold ? 1700ms : 1min;
            next.again_within(jittered(std::clamp<milliseconds>(quiet_for(), 800ms, rarest)));
        } else if (pass_.slurms_program_is_running) {
            next.again_within(jittered(fresh_poll));
        } else if (pass_.stage == Stage::stuck || holder != Holder::nobody || !next.due) {
            const milliseconds rarest = pass_.slurms_timer_is_late ? fresh_poll : 15min;
            next.again_within(jittered(std::clamp<milliseconds>(3 * quiet_for(), 2s, rarest)));
        }
    }

    Pass& pass_;
    Ledger& ledger_;
    std::vector<state::Incident*> incidents_;
    bool is_new_;
    state::Custody& custody_;
};

}  // namespace

std::string resume_check_of(const Pass& pass) {
    const std::string& own = pass.settings.resume_check.value;
    return own.empty() ? pass.controller.policy().health_check : own;
}

Result<bool> tend_node(Pass& pass, std::optional<bool> check) {
    std::vector<state::Incident*> incidents;
    for (state::Incident& incident : pass.ledger.incidents) {
        if (incident.trouble != state::Trouble::abandoned && !incident.closed_ms)
            incidents.push_back(&incident);
    }
    if (pass.stage == Stage::clear && incidents.empty() && !pass.ledger.custody) return false;

    Custodian custodian(pass, std::move(incidents));
    auto wants_check = custodian.run(check);
    if (!wants_check) custodian.tell_incidents(wants_check.error().message);
    return wants_check;
}

}  // namespace cleanstep::recover
