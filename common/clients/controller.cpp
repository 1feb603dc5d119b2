#include "common/clients/controller.h"

#include <algorithm>

#include "common/clients/answers.h"
#include "common/clients/hostlist.h"
#include "common/clients/private_client.h"
#include "common/slurm/client_copy.h"
#include "common/slurm/since.h"
#include "common/sys/file.h"

// The library exports it, but not in its header.
extern "C" char* slurm_job_state_string(uint32_t state);

namespace cleanstep::slurm {
namespace {

uint32_t state_for(NodeChange change) {
    switch (change) {
        case NodeChange::drain:
            return NODE_STATE_DRAIN;
        case NodeChange::fail:
            return NODE_STATE_FAIL;
        case NodeChange::undrain:
            return NODE_STATE_UNDRAIN;
        case NodeChange::down:
            return NODE_STATE_DOWN;
        case NodeChange::reason_only:
        case NodeChange::reboot:
            break;
    }
    return NO_VAL;
}

// SHOW_LOCAL saves a message that asks about the federation.
int load_job(job_info_msg_t** answer, uint32_t job) {
#if SINCE(26, 5)
    slurm_step_id_t id{};
    id.job_id = job;
    id.step_id = id.step_het_comp = NO_VAL;
#else
    const uint32_t id = job;
#endif
    return slurm_load_job(answer, id, SHOW_ALL | SHOW_LOCAL);
}

bool is_active_on(const slurm_job_info_t& job, const std::string& node) {
    const uint32_t base = job.job_state & JOB_STATE_BASE;
    if (base != JOB_RUNNING && base != JOB_SUSPENDED) return false;
    // When in doubt, kill nothing.
    return job.nodes == nullptr || hostlist_has(job.nodes, node).value_or(true);
}

std::string end_of(const slurm_job_info_t& job) {
    const uint32_t base = job.job_state & JOB_STATE_BASE;
    if (base == JOB_RUNNING || base == JOB_SUSPENDED) return "";
    return slurm_job_state_string(base == JOB_PENDING ? JOB_REQUEUE : base);
}

class RealController final : public Controller {
public:
    RealController(std::string state_folder, std::string slurm_conf, std::string node)
        : state_folder_(std::move(state_folder)),
          slurm_conf_(std::move(slurm_conf)),
          node_(std::move(node)) {}

    Result<NodeView> look() override {
        initialize();
        node_info_msg_t* answer = nullptr;
        if (const int code = slurm_load_node_single(&answer, node_.data(), SHOW_ALL); code != 0) {
            return refusal("show the node", code);
        }
        const Nodes nodes = TRY(own(answer));
        if (nodes->record_count != 1) {
            return fail(ENOENT, "the controller knows no node {}", sys::printable(node_));
        }
        return view_of(nodes->node_array[0], nodes->last_update);
    }

    Result<> change(NodeChange change, const std::string& reason) override {
        initialize();
        if (change == NodeChange::reboot) {
            const int code = cs_request_reboot(node_.data());
            return code == 0 ? Result<>{} : refusal("reboot the node", code);
        }
        std::string text = reason;
        update_node_msg_t request;
        slurm_init_update_node_msg(&request);
        request.node_names = node_.data();
        request.node_state = state_for(change);
        if (!text.empty()) request.reason = text.data();
        const int code = slurm_update_node(&request);
        if (code != 0) return refusal("change the node", code);
        return {};
    }

    Result<JobView> show_job(uint32_t job) override {
        initialize();
        job_info_msg_t* answer = nullptr;
        if (const int code = load_job(&answer, job); code != 0) {
            if (error_of(code) == ESLURM_INVALID_JOB_ID) return JobView{};
            return refusal("show the job", code);
        }
        const Jobs jobs = TRY(own(answer));
        // The id of an array or of a heterogeneous job brings all its parts.
        for (const slurm_job_info_t& part : all_of(jobs)) {
            if (id_of(part) == job)
                return JobView{!is_active_on(part, node_), name_of(part), part.user_id, end_of(part)};
        }
        return JobView{};
    }

    Result<bool> has_active_job() override {
        initialize();
        const Jobs jobs = TRY(load_all_jobs());
        return std::ranges::any_of(all_of(jobs), [&](const auto& job) { return is_active_on(job, node_); });
    }

    SitePolicy policy() override {
        initialize();
        // slurmd waits at least 5 s between SIGTERM and SIGKILL.
        return {cs_client_health_check(),
                cs_client_has_prolog(),
                cs_client_has_epilog(),
                std::chrono::seconds(cs_client_unkillable_timeout()),
                std::chrono::seconds(std::max(cs_client_kill_wait(), 5U)),
                cs_client_has_reboot_program()};
    }

private:
    void initialize() {
        if (std::exchange(initialized_, true)) return;
        const std::string copy = sys::format("{}/{}", state_folder_, client_copy_file);
        const std::string text = sys::read_file(AT_FDCWD, copy).value_or("");
        if (const auto original = sys::find_field(text, client_copy_origin)) {
            cs_client_read_config(copy.c_str());
            // Slurm looks for certificates beside this file.
            setenv("SLURM_CONF", std::string(*original).c_str(), 1);
        }
        slurm_init(slurm_conf_.empty() ? nullptr : slurm_conf_.c_str());
    }

    std::string state_folder_;
    std::string slurm_conf_;
    std::string node_;
    bool initialized_ = false;
};

}  // namespace

std::unique_ptr<Controller> make_controller(std::string state_folder, std::string slurm_conf,
                                            std::string node) {
    return std::make_unique<RealController>(std::move(state_folder), std::move(slurm_conf), std::move(node));
}

}  // namespace cleanstep::slurm
