#include "tests/simulation/controller.h"

#include <array>

namespace cleanstep::simulation {

using slurm::NodeChange;

Slurmctld::Slurmctld(Timeline& time)
    : series(std::array{2205U, 2302U, 2411U, 2505U, 2605U}.at(static_cast<size_t>(time.between(0, 4)))),
      return_to_service(static_cast<unsigned>(time.between(0, 2))),
      time_(time) {}

slurm::NodeView Slurmctld::view() const {
    slurm::NodeView node = node_;
    node.completing = completing_jobs > 0;
    node.unregistered = !hears_slurmd_;
    node.seen_at = time_.now() / second;
    return node;
}

void Slurmctld::set_reason(const std::string& reason) {
    node_.reason = reason;
    node_.reason_time = time_.now() / second;
}

void Slurmctld::update(NodeChange change, const std::string& reason) {
    if (change == NodeChange::drain && node_.drained && reason == node_.reason) return;
    set_reason(reason);
    if (change == NodeChange::drain || change == NodeChange::fail) {
        node_.drained = change == NodeChange::drain;
        node_.failed = change == NodeChange::fail;
    }
    if (change != NodeChange::undrain) return;
    node_.drained = false;
    if (!node_.down && (series < 2311 || series > 2511)) node_.reason.clear();
    // Slurm asks the node to register.
    if (hears_slurmd_) hear_from_slurmd(false);
}

void Slurmctld::set_down(const std::string& reason) {
    set_reason(reason);
    node_.down = true;
}

void Slurmctld::resume() {
    node_.drained = node_.failed = node_.down = false;
    if (series < 2311 || series > 2511) node_.reason.clear();
}

void Slurmctld::drain_for_error(const std::string& reason) {
    if (std::exchange(node_.drained, true)) return;
    if (node_.reason.empty() || node_.reason.starts_with("Not responding")) set_reason(reason);
}

void Slurmctld::miss_slurmd(bool for_too_long) {
    hears_slurmd_ = false;
    if (!for_too_long || std::exchange(node_.down, true)) return;
    if (node_.reason.empty()) return set_reason("Not responding");
    if (series >= 2302 && node_.reason.find(" : Not responding") == std::string::npos) {
        set_reason(node_.reason + " : Not responding");
    }
}

void Slurmctld::hear_from_slurmd(bool has_rebooted) {
    hears_slurmd_ = true;
    const bool was_only_silent = node_.reason == "Not responding" && !has_rebooted;
    const bool may_return = return_to_service == 2 || (return_to_service == 1 && was_only_silent);
    if (!node_.down || !may_return) return;
    node_.down = false;
    if (!node_.drained && !node_.failed && (series < 2311 || series > 2511)) node_.reason.clear();
}

std::string Slurmctld::reason_of_timer(uint32_t job) const {
    return series >= 2505 ? sys::format("Kill task failed (JobId={} StepId=batch)", job) : "Kill task failed";
}

}  // namespace cleanstep::simulation
