#pragma once

#include <array>
#include <functional>
#include <optional>

#include "common/state/directory.h"

// What cleanstep has done to jobs on this node, and what they left. A clean step has no entry.
namespace cleanstep::state {

enum class Deed {
    leftovers,   // count: processes
    containers,  // count: containers
    shared_memory,
    script_released,
    script_failed,
    mount_aborted,
    mount_detached,
    incident,  // count: 1 if the node was drained for it
    node_returned,
};

inline constexpr std::array<std::string_view, 9> deed_names{
    "leftovers",     "containers",     "shared_memory", "script_released", "script_failed",
    "mount_aborted", "mount_detached", "incident",      "node_returned"};

constexpr std::string_view name_of(Deed deed) {
    return deed_names.at(static_cast<size_t>(deed));
}

// Every text is printable, and belongs to the caller.
struct HistoryEntry {
    Deed deed;
    uint32_t job;
    std::string_view job_name;  // "5_1" or "7+1"; empty for a plain job, and where it is not known
    std::string_view step;      // "0", "batch", "epilog"; empty for the job as a whole
    std::optional<uid_t> user;
    std::string_view text;
    uint64_t count = 1;
    uint64_t kib = 0;
    int64_t lasted_ms = 0;
    int64_t time_ms = sys::now_ms();

    bool operator==(const HistoryEntry&) const = default;
};

std::string to_text(const HistoryEntry& entry);
std::optional<HistoryEntry> parse_history_entry(std::string_view line);

// Any number of processes may do this at once.
Result<> append_history(const Directory& state, const HistoryEntry& entry);

// The lines of all entries, oldest first.
Result<std::string> read_history(const Directory& state);

// Since the state folder was made, so also of entries that have been dropped.
struct DeedTotal {
    uint64_t entries = 0;
    uint64_t count = 0;
    uint64_t kib = 0;

    void add(const HistoryEntry& entry) { *this = {entries + 1, count + entry.count, kib + entry.kib}; }
};
using DeedTotals = std::array<DeedTotal, deed_names.size()>;

DeedTotals read_deed_totals(const Directory& state);

}  // namespace cleanstep::state
