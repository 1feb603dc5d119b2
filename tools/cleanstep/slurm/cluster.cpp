#include "tools/cleanstep/slurm/cluster.h"

#include <ctime>

#include "common/clients/answers.h"
#include "common/clients/hostlist.h"
#include "common/clients/private_client.h"
#include "common/slurm/dialect.h"

extern "C" time_t slurm_parse_time(const char* text, int is_past);

namespace cleanstep::slurm {

Result<Cluster> look_at_cluster(const std::string& slurm_conf) {
    slurm_init(slurm_conf.empty() ? nullptr : slurm_conf.c_str());
    Cluster cluster;
    cluster.hides_jobs = cs_client_has_private_jobs();
    cluster.unkillable_timeout = std::chrono::seconds(cs_client_unkillable_timeout());

    node_info_msg_t* answer = nullptr;
    if (const int code = slurm_load_node(0, &answer, SHOW_ALL | SHOW_LOCAL); code != 0)
        return refusal("show the nodes", code);
    const Nodes nodes = TRY(own(answer));
    for (const node_info_t& node : std::span(nodes->node_array, nodes->record_count)) {
        NodeView view = view_of(node, nodes->last_update);
        // One that the caller may not see has no name.
        if (node.name != nullptr && (view.drained || view.failed || view.completing))
            cluster.nodes.emplace_back(node.name, std::move(view));
    }
    if (cluster.nodes.empty()) return cluster;

    const Jobs jobs = TRY(load_all_jobs());
    for (const slurm_job_info_t& job : all_of(jobs)) {
        const std::string name = name_of(job);
        // While it completes, it lists only the nodes that it has yet to leave.
        const bool is_completing = (job.job_state & JOB_COMPLETING) != 0 && job.nodes != nullptr;
        cluster.jobs[id_of(job)] = {shown_job(id_of(job), name), job.user_id, job.end_time,
                                    is_completing ? expand_hostlist(job.nodes) : std::vector<std::string>{}};
    }
    return cluster;
}

std::optional<int64_t> parse_past_time(const std::string& text) {
    const time_t time = text.empty() ? 0 : slurm_parse_time(text.c_str(), 1);
    return time > 0 ? std::optional(time) : std::nullopt;
}

}  // namespace cleanstep::slurm
