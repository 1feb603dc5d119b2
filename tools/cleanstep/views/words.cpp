#include "tools/cleanstep/views/words.h"

#include <pwd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "common/sys/disposable.h"
#include "common/sys/file.h"
#include "common/sys/text.h"

namespace cleanstep::tool {

std::string duration_in_words(int64_t seconds) {
    constexpr int64_t minute = 60;
    constexpr int64_t hour = 60 * minute;
    constexpr int64_t day = 24 * hour;
    if (seconds < minute) return sys::format("{}s", std::max<int64_t>(seconds, 0));
    if (seconds < hour) return sys::format("{}m{:02}s", seconds / minute, seconds % minute);
    if (seconds < day) return sys::format("{}h{:02}m", seconds / hour, seconds % hour / minute);
    return sys::format("{}d{:02}h", seconds / day, seconds % day / hour);
}

std::string age_in_words(int64_t since) {
    return duration_in_words(time(nullptr) - std::max<int64_t>(since, 0));
}

std::string local_time(int64_t time_ms, const char* pattern) {
    const time_t seconds = time_ms / 1000;
    tm fields{};
    std::array<char, 64> text{};
    if (localtime_r(&seconds, &fields) == nullptr) return "?";
    return {text.data(), strftime(text.data(), text.size(), pattern, &fields)};
}

UserNames name_users(const std::set<uid_t>& users) {
    const auto look_up = [&](const sys::Send& send) {
        for (const uid_t user : users) {
            const passwd* const entry = getpwuid(user);
            send(entry != nullptr ? sys::printable(entry->pw_name) : std::to_string(user));
        }
        return Result<>{};
    };
    UserNames names;
    if (users.empty()) return names;
    const std::vector<std::string> found =
        sys::run_disposable(look_up, sys::from_now(std::chrono::seconds(1))).value_or(sys::Answer{}).parts;
    for (const uid_t user : users)
        names.emplace(user, names.size() < found.size() ? found[names.size()] : std::to_string(user));
    return names;
}

}  // namespace cleanstep::tool
