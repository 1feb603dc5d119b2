#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace cleanstep::sys {

// /proc/PID/task/TID/syscall: the system call that a thread is asleep in.
struct BlockedCall {
    long number;
    std::array<uint64_t, 6> arguments;
    uint64_t stack_pointer;
    uint64_t program_counter;

    bool operator==(const BlockedCall&) const = default;
};

// Nothing if the thread is running, is asleep outside a system call, or cannot be examined.
std::optional<BlockedCall> parse_blocked_call(std::string_view text);

}  // namespace cleanstep::sys
