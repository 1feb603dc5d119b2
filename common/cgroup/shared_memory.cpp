#include "common/cgroup/shared_memory.h"

#include <unistd.h>

#include "common/cgroup/step_layout.h"
#include "common/sys/file.h"

namespace cleanstep::cgroup {

uint64_t measure_shared_kib(const Location& step) {
    const bool is_v2 = step.hierarchy.version == Version::v2;
    const Location job = (is_v2 ? step : in_hierarchy_of("memory", step)).parent();
    const std::string stat = sys::read_file(AT_FDCWD, job.directory + "/memory.stat").value_or("");
    const std::string_view field = sys::find_field(stat, is_v2 ? "shmem " : "total_shmem ").value_or("");
    const uint64_t bytes = sys::parse_number<uint64_t>(field).value_or(0);
    // The kernel lets the figure lag by this much for each CPU (MEMCG_CHARGE_BATCH).
    constexpr long pages_in_batch = 64;
    if (bytes == 0) return 0;
    const long error = pages_in_batch * sysconf(_SC_PAGESIZE) * sysconf(_SC_NPROCESSORS_ONLN);
    return bytes > static_cast<uint64_t>(error) ? bytes >> 10 : 0;
}

}  // namespace cleanstep::cgroup
