#pragma once

#include <optional>
#include <string>

#include "common/clients/controller.h"
#include "common/state/script_log.h"
#include "tools/cleanstep/state/node_records.h"

// What to do with the node. Pure functions: no clock, file or message.
namespace cleanstep::sweep {

// The worst of the node's steps.
enum class Stage {
    clear,
    unsettled,  // nothing is known to be stuck, but Slurm's timer may yet drain the node, or a step is in
                // doubt
    stuck,
};

// Why a drain of ours stays.
struct Objection {
    enum class Lasts {
        for_good,
        briefly,  // as a rule; so it is written into the reason only if it does not
        while_it_applies,
    };

    std::string words;
    Lasts lasts;

    bool operator==(const Objection&) const = default;
};

// What the node itself has to say, once its steps are clear.
struct Proofs {
    std::optional<Objection> scripts{};
    std::optional<Objection> processes{};
    std::optional<Objection> check{};
    bool is_check_due = false;
    std::optional<state::ScriptKind> failed_script{};
};

enum class Reboot { none, due, asked };

struct Situation {
    Stage stage = Stage::clear;
    slurm::NodeView node;
    state::Custody custody;         // after observe()
    bool has_new_incident = false;  // a step is stuck that the node has not been drained for
    bool has_rebooted = false;
    bool records_saved = true;
    bool settings_read = true;
    bool settings_valid = true;
    bool auto_resume = true;
    bool resumes_left = true;
    Proofs proofs;
    bool waited_long = false;
    Reboot reboot = Reboot::none;
};

enum class Action { none, drain, explain, restore, run_check, undrain, reboot, mark_down };

struct Decision {
    Action action = Action::none;
    std::string reason{};
    std::optional<Objection> objection{};
    bool settles = false;  // once the action is done, the node is no longer in our custody
};

Decision decide(const Situation& situation);

// The message that carries out any action but none and run_check.
slurm::NodeChange change_for(Action action, const Situation& situation);

}  // namespace cleanstep::sweep
