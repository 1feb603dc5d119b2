#pragma once

#include <map>

#include "common/state/history.h"
#include "tools/cleanstep/terminal.h"

namespace cleanstep::tool {

// Of one user, or of all.
struct HistoryTotals {
    uint64_t jobs = 0;
    state::DeedTotals deeds{};
    // From each return until the node was next drained by us, or until now.
    int64_t given_back_ms = 0;

    [[nodiscard]] const state::DeedTotal& of(state::Deed deed) const {
        return deeds.at(static_cast<size_t>(deed));
    }
};

// The entries that were asked for. Their texts lie in the store that was read.
struct History {
    std::string node;
    std::vector<state::HistoryEntry> entries;  // oldest first
    std::map<std::optional<uid_t>, HistoryTotals> by_user;
    HistoryTotals total;
    size_t damaged = 0;
};

Result<> print_history(const History& history, bool only_summary, Terminal terminal);
Result<> print_history_json(const History& history, bool only_summary);

}  // namespace cleanstep::tool
