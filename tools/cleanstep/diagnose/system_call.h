#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cleanstep::diagnose {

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

// A file that a call names: by descriptor, or by a path that starts from that descriptor or AT_FDCWD.
struct FileArgument {
    int descriptor;
    uint64_t path_address;  // 0 for none

    bool operator==(const FileArgument&) const = default;
};

struct SystemCall {
    std::string name;  // its number, if it is not one that we know
    std::vector<FileArgument> files;
};

SystemCall interpret(const BlockedCall& blocked);

}  // namespace cleanstep::diagnose
