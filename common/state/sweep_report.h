#pragma once

#include <sys/types.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sys/clock.h"

// What a sweep prints. The warden reads the same lines as a person does, so it learns what to wait for
// even when the spool is full:
//
//   info: TEXT
//   error: TEXT
//   watch: PID
//   retry: with back-off
//   next: 1200 ms | none          always the last line
namespace cleanstep::state {

enum class Level { info, error };

struct Notice {
    Level level;
    std::string text;  // printable
};

// When to sweep again.
struct FollowUp {
    std::vector<pid_t> watch;  // when one of these exits
    std::optional<sys::Deadline> due;
    bool retry = false;  // something failed: try again, less often each time

    void again_by(sys::Deadline time) { due = std::min(due.value_or(time), time); }
    void again_within(sys::Clock::duration wait) { again_by(sys::from_now(wait)); }
    [[nodiscard]] std::optional<int64_t> milliseconds_left() const;
};

std::string to_text(const Notice& notice);
std::string to_text(const FollowUp& follow_up);

struct ReadLine {
    std::optional<Notice> notice;  // what Slurm's library or the shell printed counts as an error
    bool is_last = false;
};

ReadLine read_line(std::string_view line, FollowUp& follow_up);

}  // namespace cleanstep::state
