#include "common/state/sweep_report.h"

#include <algorithm>

#include "common/sys/text.h"

namespace cleanstep::state {
namespace {

using std::chrono::milliseconds;

std::optional<std::string_view> after(std::string_view prefix, std::string_view line) {
    return line.starts_with(prefix) ? std::optional(line.substr(prefix.size())) : std::nullopt;
}

// Our own lines are printable already, and escaping them again would double their backslashes.
std::string as_text(std::string_view text) {
    const bool is_plain = std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; });
    return is_plain ? std::string(text) : sys::printable(text);
}

}  // namespace

std::optional<int64_t> FollowUp::milliseconds_left() const {
    if (!due) return std::nullopt;
    return std::max<int64_t>(std::chrono::ceil<milliseconds>(*due - sys::Clock::now()).count(), 0);
}

std::string to_text(const Notice& notice) {
    return sys::format("{}: {}\n", notice.level == Level::error ? "error" : "info", notice.text);
}

std::string to_text(const FollowUp& follow_up) {
    std::string text;
    for (const pid_t pid : follow_up.watch) text += sys::format("watch: {}\n", pid);
    if (follow_up.retry) text += "retry: with back-off\n";
    const auto left = follow_up.milliseconds_left();
    return text + (left ? sys::format("next: {} ms\n", *left) : "next: none\n");
}

ReadLine read_line(std::string_view line, FollowUp& follow_up) {
    if (const auto text = after("info: ", line)) return {Notice{Level::info, as_text(*text)}};
    if (const auto pid = sys::parse_number<pid_t>(after("watch: ", line).value_or(""))) {
        follow_up.watch.push_back(*pid);
        return {};
    }
    if (line.starts_with("retry: ")) {
        follow_up.retry = true;
        return {};
    }
    if (const auto next = after("next: ", line)) {
        if (const auto wait = sys::parse_number<uint32_t>(next->substr(0, next->find(" ms")))) {
            follow_up.again_within(milliseconds(*wait));
        }
        return {std::nullopt, true};
    }
    return {Notice{Level::error, as_text(after("error: ", line).value_or(line))}};
}

}  // namespace cleanstep::state
