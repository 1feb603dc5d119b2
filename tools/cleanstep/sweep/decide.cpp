#include "tools/cleanstep/sweep/decide.h"

#include "tools/cleanstep/sweep/standing.h"

namespace cleanstep::sweep {
namespace {

using state::Standing;
using enum Objection::Lasts;

Objection unsaved() {
    return {"its records cannot be saved", for_good};
}

std::string reason_for(const Situation& situation, const std::optional<Objection>& objection) {
    const std::string_view verb = situation.stage == Stage::clear ? "cleared, but stays" : "will stay";
    // Those are the words that Slurm would have used, had the node not been drained for the script's hang.
    const bool names_failure =
        situation.proofs.failed_script && situation.custody.heading != state::timer_heading;
    return make_reason(
        situation.custody.cause + (objection ? sys::format(", {} drained: {}", verb, objection->words) : ""),
        names_failure ? heading_of_failure(*situation.proofs.failed_script) : situation.custody.heading);
}

Decision explain(const Situation& situation, const std::optional<Objection>& objection, bool settles) {
    std::string reason = reason_for(situation, objection);
    if (reason == own_part_of(situation.node.reason)) return {.objection = objection, .settles = settles};
    return {Action::explain, std::move(reason), objection, settles};
}

// Our reason keeps ReturnToService=1 from seeing why the node is down. A reboot keeps it down under that
// setting.
bool is_left_to_slurm(const Situation& situation) {
    return situation.node.down && situation.custody.is_down_for_silence && !situation.has_rebooted;
}

std::optional<Objection> objection_by_settings(const Situation& situation) {
    if (!situation.settings_read) return Objection{"cleanstep.conf does not answer", while_it_applies};
    if (!situation.settings_valid) return Objection{"cleanstep.conf has errors", for_good};
    if (!situation.auto_resume) return Objection{"AutoResume=no", for_good};
    if (!situation.resumes_left) return Objection{"MaxResumesPerDay is used up", for_good};
    return std::nullopt;
}

// What is known to keep the node out even once the hang is over.
std::optional<Objection> foresee_objection(const Situation& situation) {
    if (!situation.records_saved) return unsaved();
    const std::optional<Objection> objection = objection_by_settings(situation);
    return objection && objection->lasts == for_good ? objection : std::nullopt;
}

std::optional<Objection> objection_by_controller(const Situation& situation) {
    const slurm::NodeView& node = situation.node;
    if (node.rebooting) return Objection{"a reboot is pending", while_it_applies};
    if (node.changing_power) return Objection{"its power state is changing", while_it_applies};
    if (node.down && !is_left_to_slurm(situation)) return Objection{"it is down", while_it_applies};
    if (node.failed) return Objection{"it is marked as failed", while_it_applies};
    if (node.unregistered) return Objection{"it has not registered", briefly};
    if (node.completing) return Objection{"a job is completing", briefly};
    return std::nullopt;
}

// The first in this order is the one that the reason names.
std::optional<Objection> find_objection(const Situation& situation) {
    const Proofs& proofs = situation.proofs;
    if (!situation.records_saved) return unsaved();
    if (proofs.scripts && proofs.scripts->lasts == for_good) return proofs.scripts;
    if (situation.custody.standing != Standing::in_service) {
        return Objection{"cannot tell whether an admin also drained it", for_good};
    }
    for (const auto& objection : {objection_by_settings(situation), proofs.processes,
                                  objection_by_controller(situation), proofs.scripts, proofs.check}) {
        if (objection) return objection;
    }
    return std::nullopt;
}

Decision decide_return(const Situation& situation) {
    if (const auto objection = find_objection(situation)) {
        if (objection->lasts == briefly && !situation.waited_long) return {.objection = objection};
        return explain(situation, objection, objection->lasts == for_good);
    }
    if (situation.proofs.is_check_due) return {.action = Action::run_check};
    // From 23.11 to 25.11 a controller without accounting keeps the reason of a node that is back in service.
    return {.action = Action::undrain,
            .reason = is_left_to_slurm(situation) ? std::string(not_responding) : make_reason_for_return(),
            .settles = true};
}

// Slurm reboots no node on which a job is completing, unless the node is down.
Action step_towards_reboot(const Situation& situation) {
    const slurm::NodeView& node = situation.node;
    if (situation.reboot == Reboot::none || !situation.records_saved ||
        situation.custody.standing != Standing::in_service)
        return Action::none;
    if (node.busy || node.down || node.failed || node.changing_power) return Action::none;
    if (node.rebooting) return node.completing ? Action::mark_down : Action::none;
    return situation.reboot == Reboot::due ? Action::reboot : Action::none;
}

}  // namespace

Decision decide(const Situation& situation) {
    const state::Custody& custody = situation.custody;
    const bool is_clear = situation.stage == Stage::clear;
    const std::optional<Objection> foreseen = foresee_objection(situation);
    const Drainer drainer = drainer_of(situation.node, custody);

    // An admin who resumes the node in spite of a stuck step is not overruled either.
    if (drainer == Drainer::nobody && situation.stage == Stage::stuck && situation.has_new_incident) {
        return {Action::drain, reason_for(situation, foreseen), foreseen};
    }
    if (drainer == Drainer::nobody || drainer == Drainer::other) return {.settles = is_clear};
    if (custody.standing == Standing::drained_by_other || custody.standing == Standing::failed_by_other) {
        return {.action = Action::restore, .reason = custody.other_reason, .settles = is_clear};
    }
    if (situation.stage == Stage::stuck) {
        const Decision decision = explain(situation, foreseen, false);
        const Action next = decision.action == Action::none ? step_towards_reboot(situation) : Action::none;
        return next == Action::none ? decision : Decision{next, situation.node.reason};
    }
    return is_clear ? decide_return(situation) : Decision{};
}

slurm::NodeChange change_for(Action action, const Situation& situation) {
    using slurm::NodeChange;
    if (action == Action::undrain) return NodeChange::undrain;
    if (action == Action::drain) return NodeChange::drain;
    if (action == Action::reboot) return NodeChange::reboot;
    if (action == Action::mark_down) return NodeChange::down;
    // Slurm's drain has cleared that mark.
    if (action == Action::restore && situation.custody.standing == Standing::failed_by_other)
        return NodeChange::fail;
    // Draining again carries the reason into accounting, but would cancel a mark or requeue jobs in these.
    const slurm::NodeView& node = situation.node;
    return node.failed || node.changing_power ? NodeChange::reason_only : NodeChange::drain;
}

}  // namespace cleanstep::sweep
