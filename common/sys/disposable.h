#pragma once

#include <array>
#include <bit>
#include <functional>
#include <optional>
#include <vector>

#include "common/sys/fd.h"

// Runs work that may hang for good or call exit(), such as a stat on a dead mount, in a process that can be
// abandoned. That process is not the caller's child and holds none of its descriptors, so none of its locks.
namespace cleanstep::sys {

// The work's way back to the caller. Any of its threads may use it.
using Send = std::function<void(std::string_view part)>;

// For a number, or a structure of numbers, as a part.
template <typename Value>
std::string to_part(const Value& value) {
    const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
    return {bytes.begin(), bytes.end()};
}

template <typename Value>
Value from_part(std::string_view part) {
    std::array<char, sizeof(Value)> bytes{};
    part.copy(bytes.data(), bytes.size());
    return std::bit_cast<Value>(bytes);
}

struct Answer {
    std::vector<std::string> parts;  // all that were sent whole, even if the work then hung
    std::string printed;             // on standard output; standard error is /dev/null
    pid_t worker = 0;
    // The work's own, ETIMEDOUT at the deadline, or ECHILD if it has exited or died.
    std::optional<Error> failure;

    [[nodiscard]] bool has_failed_with(int code) const { return failure && failure->code == code; }
};

// Fails only if the work cannot be started or heard.
Result<Answer> run_disposable(const std::function<Result<>(const Send&)>& work, Deadline deadline);

// For one answer of that kind. Nothing if there is none in time.
template <typename Work, typename Value = std::invoke_result_t<Work>>
std::optional<Value> ask_disposable(Work work, Clock::duration patience) {
    const auto answer = run_disposable(
        [&](const Send& send) {
            send(to_part(work()));
            return Result<>{};
        },
        from_now(patience));
    if (!answer || answer->parts.empty()) return std::nullopt;
    return from_part<Value>(answer->parts.front());
}

}  // namespace cleanstep::sys
