#include "common/slurm/times.h"

#include <ctime>

extern "C" time_t slurm_parse_time(const char* text, int is_past);

namespace cleanstep::slurm {

std::optional<int64_t> parse_past_time(const std::string& text) {
    const time_t time = text.empty() ? 0 : slurm_parse_time(text.c_str(), 1);
    return time > 0 ? std::optional(time) : std::nullopt;
}

}  // namespace cleanstep::slurm
