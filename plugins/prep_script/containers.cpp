#include "plugins/prep_script/containers.h"

#include <algorithm>

#include "common/slurm/private_api.h"
#include "common/state/container_record.h"

namespace cleanstep::prep {

Result<> await_end_of_containers(uint32_t job) {
    using Stage = state::ContainerRecord::Stage;
    // For the sweep's turn, its last look and its message to the controller.
    constexpr std::chrono::seconds time_to_drain(30);
    const auto directory =
        state::Directory::open(state::Directory::path_for(cs_spool_directory(), cs_node_name()));
    if (!directory) return {};
    const std::chrono::seconds patience = std::chrono::seconds(cs_unkillable_timeout()) + time_to_drain;
    for (sys::Backoff backoff(sys::from_now(patience));;) {
        bool must_wait = false;
        // A spool that cannot be read must not fail the epilog of every job.
        for (const state::ContainerRecord& record :
             list_container_records(*directory).value_or(std::vector<state::ContainerRecord>{})) {
            if (record.job != job || record.stage == Stage::stuck) continue;
            must_wait = true;
            // A failure shows in the end, as the wait runs out.
            if (record.stage == Stage::running)
                std::ignore = advance_container_record(*directory, record, Stage::ended);
        }
        if (!must_wait) return {};
        if (!backoff.pause()) {
            return fail(ETIMEDOUT, "no sweep has ended the containers of job {} within {} s", job,
                        patience.count());
        }
    }
}

}  // namespace cleanstep::prep
