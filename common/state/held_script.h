#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/state/directory.h"

// A prolog or epilog that has exited, and that Slurm still waits for because something holds its output.
namespace cleanstep::state {

enum class HoldReason {
    working,  // a holder in the script's session is at work
    idle,     // the holders there do nothing
    daemon,   // the holders have left the session
};

std::string_view name_of(HoldReason reason);

struct HeldScript {
    uint32_t job = 0;
    std::string kind;  // "prolog" or "epilog"
    std::string name;  // its path; hostile text
    pid_t pid = 0;     // defunct
    uint64_t start_ticks = 0;
    std::string boot_id;
    int64_t since = 0;  // when it exited, in seconds since 1970
    HoldReason reason = HoldReason::idle;
    std::optional<int64_t> ends;  // when the wait will be ended unless work resumes, likewise
    pid_t holder = 0;             // one of them; 0 if none could be found
    std::string holder_name;      // hostile text
    uint32_t holder_count = 0;    // those found: the search ends at the first daemon

    bool operator==(const HeldScript&) const = default;
};

std::string to_text(const HeldScript& script);
std::optional<HeldScript> parse_held_script(std::string_view text);

Result<> write_held_script(const Directory& state, const HeldScript& script);
Result<> remove_held_script(const Directory& state, pid_t pid);

// Those that are held now, oldest first. A record that is damaged, or whose script is gone, is left out.
Result<std::vector<HeldScript>> read_held_scripts(const Directory& state);

// Removes the records that read_held_scripts leaves out.
Result<> prune_held_scripts(const Directory& state);

}  // namespace cleanstep::state
