#pragma once

#include <slurm/slurm.h>

#include <memory>
#include <span>

#include "common/clients/controller.h"

// What Slurm's library hands back, in our terms. For this folder only.
namespace cleanstep::slurm {

// Some calls return their error, and some leave it in errno.
int error_of(int returned);
Failure refusal(std::string_view request, int returned);

using Nodes = std::unique_ptr<node_info_msg_t, void (*)(node_info_msg_t*)>;
using Jobs = std::unique_ptr<job_info_msg_t, void (*)(job_info_msg_t*)>;

Result<Nodes> own(node_info_msg_t* answer);
Result<Jobs> own(job_info_msg_t* answer);
Result<Jobs> load_all_jobs();

inline std::span<const slurm_job_info_t> all_of(const Jobs& jobs) {
    return {jobs->job_array, jobs->record_count};
}

NodeView view_of(const node_info_t& node, time_t now);
uint32_t id_of(const slurm_job_info_t& job);

// "5_1" or "7+1"; empty for a plain job.
std::string name_of(const slurm_job_info_t& job);

}  // namespace cleanstep::slurm
