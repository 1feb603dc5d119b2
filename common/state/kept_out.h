#pragma once

#include "common/state/directory.h"

// Word that a sweep has left the node drained for good. Nothing tells the node when an admin resumes it, so
// the reader asks the controller, and removes the word once it no longer holds.
namespace cleanstep::state {

// `why` is printable.
Result<> save_kept_out(const Directory& state, const std::string& why);
Result<std::string> read_kept_out(const Directory& state);
Result<> remove_kept_out(const Directory& state);

}  // namespace cleanstep::state
