#include "common/clients/answers.h"

#include "common/slurm/since.h"

namespace cleanstep::slurm {

int error_of(int returned) {
    return returned == SLURM_ERROR ? errno : returned;
}

Failure refusal(std::string_view request, int returned) {
    return fail(EIO, "the controller did not {}: {}", request, slurm_strerror(error_of(returned)));
}

Result<Nodes> own(node_info_msg_t* answer) {
    if (answer == nullptr) return fail(EIO, "the controller gave an empty answer");
    return Nodes(answer, slurm_free_node_info_msg);
}

Result<Jobs> own(job_info_msg_t* answer) {
    if (answer == nullptr) return fail(EIO, "the controller gave an empty answer");
    return Jobs(answer, slurm_free_job_info_msg);
}

Result<Jobs> load_all_jobs() {
    job_info_msg_t* answer = nullptr;
    if (const int code = slurm_load_jobs(0, &answer, SHOW_ALL | SHOW_LOCAL); code != 0)
        return refusal("show the jobs", code);
    return own(answer);
}

NodeView view_of(const node_info_t& node, time_t now) {
    const uint32_t base = node.node_state & NODE_STATE_BASE;
    const auto has = [&](uint64_t flags) { return (node.node_state & flags) != 0; };
    return {
        .drained = has(NODE_STATE_DRAIN),
        .failed = has(NODE_STATE_FAIL),
        .down = base == NODE_STATE_DOWN || base == NODE_STATE_FUTURE || base == NODE_STATE_ERROR,
        .busy = base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED,
        .completing = has(NODE_STATE_COMPLETING),
        .rebooting = has(NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED),
        .changing_power = has(NODE_STATE_POWER_DOWN | NODE_STATE_POWER_DRAIN | NODE_STATE_POWERING_DOWN |
                              NODE_STATE_POWERED_DOWN | NODE_STATE_POWER_UP | NODE_STATE_POWERING_UP),
        .unregistered = base == NODE_STATE_UNKNOWN || has(NODE_STATE_NO_RESPOND | NODE_STATE_INVALID_REG),
        .reason = node.reason != nullptr ? node.reason : "",
        .reason_time = node.reason_time,
        .seen_at = now,
    };
}

uint32_t id_of(const slurm_job_info_t& job) {
#if SINCE(26, 5)
    return job.step_id.job_id;
#else
    return job.job_id;
#endif
}

std::string name_of(const slurm_job_info_t& job) {
    if (job.array_job_id != 0 && job.array_task_id != NO_VAL)
        return sys::format("{}_{}", job.array_job_id, job.array_task_id);
    return job.het_job_id != 0 ? sys::format("{}+{}", job.het_job_id, job.het_job_offset) : "";
}

}  // namespace cleanstep::slurm
