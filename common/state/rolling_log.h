#pragma once

#include "common/state/directory.h"

namespace cleanstep::state {

// Lines in two files of the state folder, NAME and the older NAME.1, which together keep between one and two
// times `size` bytes. Any number of processes may append at once.
struct RollingLog {
    const char* name;
    off_t size;

    // A line should begin with its line break, so that a torn one spoils no other.
    Result<> append(const Directory& state, std::string_view line) const;

    // Oldest first.
    Result<std::string> read(const Directory& state) const;
};

}  // namespace cleanstep::state
