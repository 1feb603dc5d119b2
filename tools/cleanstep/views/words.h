#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>

// Values as a person reads them. All results are printable.
namespace cleanstep::tool {

// "45s", "3m05s", "2h10m", "4d03h".
std::string duration_in_words(int64_t seconds);

// From a time in seconds since 1970 until now.
std::string age_in_words(int64_t since);

// A strftime pattern, in the local time zone.
std::string local_time(int64_t time_ms, const char* pattern);

using UserNames = std::map<uid_t, std::string>;

// Printable. A user whom the directory service does not name within a second keeps the number.
UserNames name_users(const std::set<uid_t>& users);

}  // namespace cleanstep::tool
