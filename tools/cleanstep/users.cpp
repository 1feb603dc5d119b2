#include "tools/cleanstep/users.h"

#include <pwd.h>

#include "common/sys/disposable.h"
#include "common/sys/file.h"

namespace cleanstep::tool {

UserNames name_users(const std::set<uid_t>& users) {
    const auto look_up = [&](int output) {
        for (const uid_t user : users) {
            const passwd* const entry = getpwuid(user);
            if (entry != nullptr)
                (void)sys::write_all(output, sys::format("{}:{}\n", user, sys::printable(entry->pw_name)));
        }
    };
    UserNames names;
    if (users.empty()) return names;
    const auto said = sys::run_disposable(look_up, sys::from_now(std::chrono::seconds(1)));
    for (const uid_t user : users) {
        const auto name = said ? sys::find_field(said->text, sys::format("{}:", user)) : std::nullopt;
        names[user] = name ? std::string(*name) : std::to_string(user);
    }
    return names;
}

}  // namespace cleanstep::tool
