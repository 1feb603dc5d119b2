#include "common/slurm/entry.h"

#include <cstdlib>

#include "common/slurm/spank.h"
#include "common/state/docker_sockets.h"
#include "plugins/spank_x11guard/slurmd.h"

using namespace cleanstep;

extern "C" {

extern const char plugin_name[] = "x11guard";
extern const char plugin_type[] = "spank";
extern const unsigned spank_plugin_version = 1;

// Up to 24.11 only a negative result stops slurmd.
int slurm_spank_init(void* /*spank*/, int /*argc*/, char** /*argv*/) {
    // A step's Docker relay is of no use on another node, which may not even run our plugins.
    const char* const host = std::getenv(docker::host_variable);
    if (host != nullptr && docker::names_relay(host) && slurm::spank_runs_in_command()) {
        const char* const replaced = std::getenv(docker::replaced_host_variable);
        unsetenv(docker::host_variable);
        if (replaced != nullptr) setenv(docker::host_variable, replaced, 1);
    }
    return slurm::spank_runs_in_slurmd() ? slurm::guarded(guard::judge_slurmd) : slurm::success;
}
}
