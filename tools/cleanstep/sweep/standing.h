#pragma once

#include <span>
#include <string>

#include "common/clients/fired_timer.h"
#include "common/state/script_log.h"
#include "tools/cleanstep/state/node_records.h"

// Whose the node's reason is, and whether anyone else wants the node out. Pure.
namespace cleanstep::sweep {

// Who keeps the node out of service.
enum class Drainer { nobody, us, slurms_timer, other };

Drainer drainer_of(const slurm::NodeView& node, const state::Custody& custody);

// What Slurm gives as the reason of a node that it has marked down, and that ReturnToService may bring back.
inline constexpr std::string_view not_responding = "Not responding";

inline constexpr std::string_view our_suffix = " - cleanstep";

// Without the words that Slurm has appended.
std::string_view own_part_of(std::string_view reason);

// Of characters that are harmless in a shell, since site scripts pass reasons around unquoted.
std::string make_reason(std::string_view text, std::string_view heading = state::timer_heading);
std::string make_reason_for_return();
bool looks_like_ours(std::string_view reason);

// Slurm's own "Prolog error" or "Epilog error".
std::string_view heading_of_failure(state::ScriptKind kind);

// Whether a drained node's reason is only those words, or one of ours that Slurm left in their place.
bool lacks_cause_of_script_failure(std::string_view reason);

// Slurm's drain counts as the one that a hook announced if it came no more than this many seconds later.
inline constexpr int64_t seconds_to_drain = 15;

// One reading of the node's state by the sweep itself.
struct Look {
    slurm::NodeView node;
    int64_t asked_ms;
    int64_t answered_ms;
};

// Brings the node's standing up to date with what the hooks saw before the look, and then with the look. The
// timers must have been read after it.
state::Custody observe(state::Custody custody, std::span<const state::FiredTimer> timers, const Look& look);

}  // namespace cleanstep::sweep
