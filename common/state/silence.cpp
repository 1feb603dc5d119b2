#include "common/state/silence.h"

#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

using std::chrono::milliseconds;

constexpr const char* silences_file = "unanswered";

}  // namespace

Result<> save_silences(const Directory& state, const Silences& silences) {
    if (silences.empty()) return sys::remove_file(state.fd(), silences_file);
    std::string text;
    for (const auto& [pid, since] : silences)
        text += sys::format("{} {}\n", pid, since.time_since_epoch() / milliseconds(1));
    return sys::replace_file(state.fd(), silences_file, text);
}

Silences read_silences(const Directory& state) {
    Silences silences;
    const std::string text = sys::read_file(state.fd(), silences_file).value_or("");
    for (const std::string_view line : sys::split(text, '\n')) {
        const auto pid = sys::parse_number<pid_t>(line.substr(0, line.find(' ')));
        const auto since = sys::parse_number<int64_t>(line.substr(line.find(' ') + 1));
        if (pid && since) silences[*pid] = sys::Deadline(milliseconds(*since));
    }
    return silences;
}

}  // namespace cleanstep::state
