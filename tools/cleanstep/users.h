#pragma once

#include <sys/types.h>

#include <map>
#include <set>
#include <string>

namespace cleanstep::tool {

using UserNames = std::map<uid_t, std::string>;

// Printable. A user whom the directory service does not name within a second keeps the number.
UserNames name_users(const std::set<uid_t>& users);

}  // namespace cleanstep::tool
