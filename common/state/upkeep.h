#pragma once

#include <string>
#include <vector>

#include "common/state/directory.h"

// What the warden and the sweep keep in the state directory, as far as it can be told without JSON.
namespace cleanstep::state {

inline constexpr const char* open_subdirectory = "open";
inline constexpr const char* history_subdirectory = "incidents";
inline constexpr const char* timers_subdirectory = "timers";
inline constexpr const char* custody_file = "custody.json";

// The warden holds a lock for as long as the returned descriptor is open.
Result<sys::Fd> announce_warden(const Directory& state);
Result<bool> is_warden_running(const Directory& state);

// Whether an earlier sweep left an incident or a drain for a later one, a timer has fired or a script is
// open.
bool has_unfinished_business(const Directory& state);

// Moves a damaged record to "damaged/", where it stays until an admin removes it.
Result<> set_aside(const Directory& state, const std::string& path);
Result<std::vector<std::string>> list_set_aside(const Directory& state);

// Those that a killed sweep was writing. Only for the holder of the sweep's lock.
void remove_unfinished_records(const Directory& state);

}  // namespace cleanstep::state
