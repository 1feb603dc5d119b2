#include "common/recover/decide.h"

#include "common/recover/standing.h"

namespace cleanstep::recover {
namespace {

using state::Standing;
using enum Hold::Lasts;

Hold unsaved() {
    return {"its records cannot be saved", for_good};
}

std::string reason_for(const Facts& facts, const std::optional<Hold>& hold) {
    const std::string_view verb = facts.stage == Stage::clear ? "cleared, but stays" : "will stay";
    // Those are the words that Slurm would have used, had the node not been drained for the script's hang.
    const bool names_failure = facts.proofs.failed_script && facts.custody.heading != state::timer_heading;
    return make_reason(
        facts.custody.cause + (hold ? sys::format(", {} drained: {}", verb, hold->words) : ""),
        names_failure ? heading_of_failure(*facts.proofs.failed_script) : facts.custody.heading);
}

Decision explain(const Facts& facts, const std::optional<Hold>& hold, bool settles) {
    std::string reason = reason_for(facts, hold);
    if (reason == own_part_of(facts.node.reason)) return {.hold = hold, .settles = settles};
    return {Action::explain, std::move(reason), hold, settles};
}

// Our reason keeps ReturnToService=1 from seeing why the node is down. A reboot keeps it down under that
// setting.
bool is_left_to_slurm(const Facts& facts) {
    return facts.node.down && facts.custody.is_down_for_silence && !facts.has_rebooted;
}

std::optional<Hold> hold_by_settings(const Facts& facts) {
    if (!facts.settings_read) return Hold{"cleanstep.conf does not answer", while_it_applies};
    if (!facts.settings_valid) return Hold{"cleanstep.conf has errors", for_good};
    if (!facts.auto_resume) return Hold{"AutoResume=no", for_good};
    if (!facts.resumes_left) return Hold{"MaxResumesPerDay is used up", for_good};
    return std::nullopt;
}

std::optional<Hold> hold_by_controller(const Facts& facts) {
    const slurm::NodeView& node = facts.node;
    if (node.rebooting) return Hold{"a reboot is pending", while_it_applies};
    if (node.changing_power) return Hold{"its power state is changing", while_it_applies};
    if (node.down && !is_left_to_slurm(facts)) return Hold{"it is down", while_it_applies};
    if (node.failed) return Hold{"it is marked as failed", while_it_applies};
    if (node.unregistered) return Hold{"it has not registered", briefly};
    if (node.completing) return Hold{"a job is completing", briefly};
    return std::nullopt;
}

// The first in this order is the one that the reason names.
std::optional<Hold> find_hold(const Facts& facts) {
    const Proofs& proofs = facts.proofs;
    if (!facts.records_saved) return unsaved();
    if (proofs.scripts && proofs.scripts->lasts == for_good) return proofs.scripts;
    if (facts.custody.standing != Standing::in_service) {
        return Hold{"cannot tell whether an admin also drained it", for_good};
    }
    for (const auto& hold : {hold_by_settings(facts), proofs.processes, hold_by_controller(facts),
                             proofs.scripts, proofs.check}) {
        if (hold) return hold;
    }
    return std::nullopt;
}

Decision decide_return(const Facts& facts) {
    if (const auto hold = find_hold(facts)) {
        if (hold->lasts == briefly && !facts.waited_long) return {.hold = hold};
        return explain(facts, hold, hold->lasts == for_good);
    }
    if (facts.proofs.is_check_due) return {.action = Action::run_check};
    // From 23.11 to 25.11 a controller without accounting keeps the reason of a node that is back in service.
    return {.action = Action::undrain,
            .reason = is_left_to_slurm(facts) ? std::string(not_responding) : make_reason_for_return(),
            .settles = true};
}

// Slurm reboots no node on which a job is completing, unless the node is down.
Action step_towards_reboot(const Facts& facts) {
    const slurm::NodeView& node = facts.node;
    if (facts.reboot == Reboot::none || !facts.records_saved ||
        facts.custody.standing != Standing::in_service)
        return Action::none;
    if (node.busy || node.down || node.failed || node.changing_power) return Action::none;
    if (node.rebooting) return node.completing ? Action::mark_down : Action::none;
    return facts.reboot == Reboot::due ? Action::reboot : Action::none;
}

}  // namespace

Decision decide(const Facts& facts) {
    const state::Custody& custody = facts.custody;
    const bool is_clear = facts.stage == Stage::clear;
    const std::optional<Hold> if_unsaved = facts.records_saved ? std::nullopt : std::optional(unsaved());
    const Holder holder = holder_of(facts.node, custody);

    // An admin who resumes the node in spite of a stuck step is not overruled either.
    if (holder == Holder::nobody && facts.stage == Stage::stuck && facts.has_new_incident) {
        return {Action::drain, reason_for(facts, if_unsaved), if_unsaved};
    }
    if (holder == Holder::nobody || holder == Holder::other) return {.settles = is_clear};
    if (custody.standing == Standing::drained_by_other || custody.standing == Standing::failed_by_other) {
        return {.action = Action::restore, .reason = custody.other_reason, .settles = is_clear};
    }
    if (facts.stage == Stage::stuck) {
        const Decision decision = explain(facts, if_unsaved, false);
        const Action next = decision.action == Action::none ? step_towards_reboot(facts) : Action::none;
        return next == Action::none ? decision : Decision{next, facts.node.reason};
    }
    return is_clear ? decide_return(facts) : Decision{};
}

slurm::NodeChange change_for(Action action, const Facts& facts) {
    using slurm::NodeChange;
    if (action == Action::undrain) return NodeChange::undrain;
    if (action == Action::drain) return NodeChange::drain;
    if (action == Action::reboot) return NodeChange::reboot;
    if (action == Action::mark_down) return NodeChange::down;
    // Slurm's drain has cleared that mark.
    if (action == Action::restore && facts.custody.standing == Standing::failed_by_other)
        return NodeChange::fail;
    // Draining again carries the reason into accounting, but would cancel a mark or requeue jobs in these.
    const slurm::NodeView& node = facts.node;
    return node.failed || node.changing_power ? NodeChange::reason_only : NodeChange::drain;
}

}  // namespace cleanstep::recover
