#include "tools/cleanstep/words.h"

#include <algorithm>
#include <array>
#include <ctime>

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

}  // namespace cleanstep::tool
