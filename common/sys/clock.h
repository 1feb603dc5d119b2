#pragma once

#include <chrono>

namespace cleanstep::sys {

// CLOCK_MONOTONIC: its readings mean the same to every process until the next boot.
using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

inline Deadline from_now(Clock::duration wait) {
    return Clock::now() + wait;
}

inline bool has_passed(Deadline deadline) {
    return Clock::now() >= deadline;
}

// Milliseconds since 1970, for records.
inline int64_t now_ms() {
    return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch())
        .count();
}

// For a stored time: the bound keeps the sums of a damaged one from overflowing.
constexpr bool is_plausible_ms(int64_t time) {
    return time >= 0 && time <= int64_t{1} << 42;
}

// Paces a wait for something that the kernel offers no event for.
class Backoff {
public:
    explicit Backoff(Deadline deadline) : deadline_(deadline) {}

    // Pauses a little longer each time. False, with no pause, once the deadline has passed.
    bool pause();

private:
    Deadline deadline_;
    Clock::duration next_ = std::chrono::microseconds(100);
};

}  // namespace cleanstep::sys
