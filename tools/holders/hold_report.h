#pragma once

#include <optional>

#include "common/state/held_script.h"
#include "tools/holders/survey.h"

namespace cleanstep::holders {

struct ExitedScript {
    std::string kind;
    std::string path;
    uint32_t job;
    pid_t pid;               // defunct; also the number of its process group
    sys::Deadline deadline;  // of Slurm's timeout
    std::string state_directory;
};

// To Slurm's log.
void log_error(const std::string& text);

// What an admin learns of one held script: lines in Slurm's log, and a record while the wait lasts.
class HoldReport {
public:
    explicit HoldReport(const ExitedScript& script);
    HoldReport(const HoldReport&) = delete;
    HoldReport& operator=(const HoldReport&) = delete;
    ~HoldReport();

    // The first call logs that the wait has begun.
    void update(const Holders& holders, const Wait& wait);

    // Tells Slurm to stop waiting.
    void release() const;

private:
    [[nodiscard]] std::string describe_script() const;
    [[nodiscard]] std::string describe_holders() const;
    [[nodiscard]] int64_t wall_time(sys::Deadline time) const;
    Result<> store();

    sys::Deadline exited_ = sys::Clock::now();
    std::string state_directory_;
    state::HeldScript record_;
    std::optional<state::Directory> directory_;
    bool has_begun_ = false;
};

}  // namespace cleanstep::holders
