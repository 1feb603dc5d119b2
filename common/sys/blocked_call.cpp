#include "common/sys/blocked_call.h"

#include <algorithm>

#include "common/sys/text.h"

namespace cleanstep::sys {

std::optional<BlockedCall> parse_blocked_call(std::string_view text) {
    // The number, six arguments, the stack pointer and the program counter.
    const auto words = split(trim(text), ' ');
    if (words.size() != 9) return std::nullopt;
    const auto number = parse_number<long>(words[0]);
    if (!number) return std::nullopt;
    std::array<uint64_t, 8> values{};
    for (size_t at = 0; at < values.size(); ++at) {
        const std::string_view word = words[at + 1];
        const auto value = word.starts_with("0x") ? parse_number<uint64_t>(word.substr(2), 16) : std::nullopt;
        if (!value) return std::nullopt;
        values.at(at) = *value;
    }
    BlockedCall call{*number, {}, values[6], values[7]};
    std::copy_n(values.begin(), call.arguments.size(), call.arguments.begin());
    return call;
}

}  // namespace cleanstep::sys
