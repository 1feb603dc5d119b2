#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/state/directory.h"

namespace cleanstep::state {

// How the node stood apart from the drains of Slurm's kill timer and our own.
enum class Standing {
    unknown,
    in_service,
    drained_by_other,  // or down
    failed_by_other,
};

// Slurm's words come first in a reason, so that a site's alerts still match.
inline constexpr std::string_view timer_heading = "Kill task failed";

// What the sweep remembers of the node, from a drain until its fate is settled. Times in seconds are the
// controller's, and those in milliseconds this node's.
struct Custody {
    Standing standing = Standing::unknown;
    std::string other_reason;
    int64_t looked_at = 0;               // the last reading that did not show Slurm's timer's reason
    std::vector<std::string> reasons;    // ours, newest last; each is recorded before it is sent
    std::string heading{timer_heading};  // of the reason
    std::string cause;                   // for the reason: "/data (nfs4 filer:/vol) blocks python3, job 812"
    std::vector<std::string> steps;      // the fired timers that `standing` takes account of
    int64_t changed_ms = 0;              // looks grow rarer from then
    int64_t resumed_ms = 0;              // once a return has been tried, its entry in the counters
    int64_t announced_at = 0;            // the last reading by a hook; 0 if a drain may have come without one
    int64_t told_ms = 0;                 // the sweep's last reading that settled `standing` by itself
    int64_t in_service_ms = 0;           // from then on, Slurm may have hidden a script's failure
    int64_t in_service_at = 0;           // the latest reading that showed the node in service
    bool is_down_for_silence = false;
    uint32_t failed_checks = 0;
    int64_t check_due_ms = 0;

    bool operator==(const Custody&) const = default;
};

std::string to_json(const Custody& custody);
Result<Custody> parse_custody(std::string_view text);

// Fails with ENOENT if there is none.
Result<Custody> read_custody(const Directory& state);
Result<> save_custody(const Directory& state, const Custody& custody);
Result<> remove_custody(const Directory& state);

// Totals since the state directory was made. Only the sweep writes them.
struct Counters {
    uint64_t stuck_steps = 0;
    uint64_t abandoned_steps = 0;
    uint64_t drains = 0;
    uint64_t resumes = 0;
    uint64_t reasons_restored = 0;  // someone else's, after Slurm overwrote it
    uint64_t damaged_records = 0;
    uint64_t controller_messages = 0;
    uint64_t controller_failures = 0;
    std::vector<int64_t> recent_resumes_ms;  // since 1970, for MaxResumesPerDay

    bool operator==(const Counters&) const = default;
};

std::string to_json(const Counters& counters);
Result<Counters> parse_counters(std::string_view text);

inline constexpr const char* counters_file = "counters.json";

// All zero if nothing has been counted yet.
Result<Counters> read_counters(const Directory& state);
Result<> save_counters(const Directory& state, const Counters& counters);

// Word that a sweep has left the node drained for good. Nothing tells the node when an admin resumes it, so
// the reader asks the controller, and removes the word once it no longer holds.

// `why` is printable.
Result<> save_kept_out(const Directory& state, const std::string& why);
Result<std::string> read_kept_out(const Directory& state);
Result<> remove_kept_out(const Directory& state);

}  // namespace cleanstep::state
