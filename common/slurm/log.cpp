#include "common/slurm/log.h"

extern "C" {
#include <slurm/spank.h>
}

namespace cleanstep::slurm {

void write_log(LogLevel level, const char* line) noexcept {
    switch (level) {
        case LogLevel::error:
            slurm_error("cleanstep: %s", line);
            break;
        case LogLevel::user:
            slurm_spank_log("cleanstep: %s", line);
            break;
        case LogLevel::info:
            slurm_info("cleanstep: %s", line);
            break;
        case LogLevel::debug:
            slurm_debug("cleanstep: %s", line);
            break;
    }
}

}  // namespace cleanstep::slurm
