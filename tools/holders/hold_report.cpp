#include "tools/holders/hold_report.h"

#include <unistd.h>

#include <ctime>

#include "common/slurm/programs.h"
#include "common/sys/file.h"
#include "common/sys/proc.h"

namespace cleanstep::holders {
namespace {

using state::HoldReason;

int64_t whole_seconds(sys::Clock::duration time) {
    return std::chrono::round<std::chrono::seconds>(time).count();
}

std::string_view explain_wait(const Wait& wait) {
    return wait.reason == HoldReason::daemon ? "it is a daemon, with a session of its own (see DaemonGrace)"
                                             : "Slurm waits while it works (see ScriptIdleGrace)";
}

// It may have stopped listening.
void tell_slurm(std::string_view start, const std::string& text) {
    std::ignore = sys::write_all(STDOUT_FILENO, sys::format("{}{}\n", start, text));
}

}  // namespace

void log_error(const std::string& text) {
    tell_slurm(slurm::holders_error, text);
}

HoldReport::HoldReport(const ExitedScript& script) : state_directory_(script.state_directory) {
    record_.job = script.job;
    record_.kind = script.kind;
    record_.name = script.path;
    record_.pid = script.pid;
    record_.since = std::time(nullptr);
    if (const auto stat = sys::read_stat(script.pid)) record_.start_ticks = stat->start_ticks;
    record_.boot_id = sys::read_boot_id().value_or("");
}

HoldReport::~HoldReport() {
    if (directory_) std::ignore = state::remove_held_script(*directory_, record_.pid);
}

void HoldReport::update(const Holders& holders, const Wait& wait) {
    const state::HeldScript before = record_;
    record_.reason = wait.reason;
    record_.ends = wait.ends ? std::optional(wall_time(*wait.ends)) : std::nullopt;
    record_.holder_count = static_cast<uint32_t>(holders.deciding.size());
    record_.holder = holders.deciding.empty() ? 0 : holders.deciding.front();
    record_.holder_name = holders.deciding.empty() ? "" : sys::read_name(record_.holder).value_or("");

    const bool is_first = !std::exchange(has_begun_, true);
    if (is_first) {
        tell_slurm(slurm::holders_info,
                   sys::format("{} has exited, but {} holds its output; {}", describe_script(),
                               describe_holders(), explain_wait(wait)));
    }
    if (!is_first && record_ == before) return;
    // A full spool must not keep the script held.
    if (const auto stored = store(); !stored && is_first) {
        log_error(sys::format("{} will not show in cleanstep status: {}", describe_script(),
                              stored.error().message));
    }
}

void HoldReport::release() const {
    tell_slurm(slurm::holders_release,
               sys::format("ended the wait for {} after {} s: {} {}lives on, and its output is discarded",
                           describe_script(), whole_seconds(sys::Clock::now() - exited_), describe_holders(),
                           record_.reason == HoldReason::idle ? "is idle; it " : ""));
}

std::string HoldReport::describe_script() const {
    return sys::format("{} {} of job {}", record_.kind, sys::printable(record_.name), record_.job);
}

std::string HoldReport::describe_holders() const {
    if (record_.holder_count == 0) return "a process that cannot be found";
    const std::string others =
        record_.holder_count > 1 ? sys::format(", with {} more", record_.holder_count - 1) : "";
    return sys::format("{} (pid {}{})", sys::printable(record_.holder_name), record_.holder, others);
}

int64_t HoldReport::wall_time(sys::Deadline time) const {
    return record_.since + whole_seconds(time - exited_);
}

Result<> HoldReport::store() {
    if (!directory_) directory_ = TRY(state::Directory::open(state_directory_));
    return state::write_held_script(*directory_, record_);
}

}  // namespace cleanstep::holders
