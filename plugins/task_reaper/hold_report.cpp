#include "plugins/task_reaper/hold_report.h"

#include <ctime>

#include "common/slurm/log.h"
#include "common/slurm/private_api.h"
#include "common/sys/proc.h"

namespace cleanstep::reaper {
namespace {

using state::HoldReason;

int64_t whole_seconds(sys::Clock::duration time) {
    return std::chrono::round<std::chrono::seconds>(time).count();
}

std::string_view explain_wait(const Verdict& verdict) {
    if (verdict.reason == HoldReason::unrelated) return "the pipe leaked to it from slurmd";
    if (verdict.reason == HoldReason::daemon)
        return "it is outside the script's process group (see DaemonGrace)";
    return "Slurm waits while the script's process group works (see ScriptIdleGrace)";
}

std::string_view explain_ending(HoldReason reason) {
    if (reason == HoldReason::unrelated) return "is unrelated, and is left alone";
    if (reason == HoldReason::daemon) return "lives on, and its output is discarded";
    return "has been idle for ScriptIdleGrace, and Slurm now kills its process group";
}

}  // namespace

HoldReport::HoldReport(const OutputWait& wait, sys::Deadline exited) : exited_(exited) {
    record_.job = wait.call().job;
    record_.kind = wait.call().kind;
    record_.name = wait.call().path;
    record_.pid = wait.script();
    record_.since = std::time(nullptr) - whole_seconds(sys::Clock::now() - exited);
    if (const auto stat = sys::read_stat(wait.script())) record_.start_ticks = stat->start_ticks;
    record_.boot_id = sys::read_boot_id().value_or("");
}

HoldReport::~HoldReport() {
    if (directory_) std::ignore = state::remove_held_script(*directory_, record_.pid);
}

void HoldReport::update(const Holders& holders, const Verdict& verdict) {
    const state::HeldScript before = record_;
    record_.reason = verdict.reason;
    record_.ends = verdict.ends ? std::optional(wall_time(*verdict.ends)) : std::nullopt;
    record_.holder_count = static_cast<uint32_t>(holders.deciding.size());
    record_.holder = holders.deciding.empty() ? 0 : holders.deciding.front();
    record_.holder_name = holders.deciding.empty() ? "" : sys::read_name(record_.holder).value_or("");

    const bool is_first = !std::exchange(has_begun_, true);
    if (is_first) {
        slurm::log_info("{} has exited, but {} holds its output; {}", describe_script(), describe_holders(),
                        explain_wait(verdict));
    }
    if (!is_first && record_ == before) return;
    // A full spool must not keep the script held.
    if (const auto stored = store(); !stored && is_first) {
        slurm::log_error("{} will not show in cleanstep status: {}", describe_script(),
                         stored.error().message);
    }
}

void HoldReport::log_ending() const {
    slurm::log_info("ended the wait for {} after {} s: {} {}", describe_script(),
                    whole_seconds(sys::Clock::now() - exited_), describe_holders(),
                    explain_ending(record_.reason));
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
    if (!directory_) directory_ = TRY(state::Directory::create(cs_spool_directory(), cs_node_name()));
    return state::write_held_script(*directory_, record_);
}

}  // namespace cleanstep::reaper
