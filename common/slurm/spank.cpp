#include "common/slurm/spank.h"

extern "C" {
#include <slurm/spank.h>
}

namespace cleanstep::slurm {

bool spank_runs_in_slurmd() {
    return spank_context() == S_CTX_SLURMD;
}

bool spank_runs_in_command() {
    return spank_context() == S_CTX_LOCAL || spank_context() == S_CTX_ALLOCATOR;
}

}  // namespace cleanstep::slurm
