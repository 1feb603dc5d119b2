#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace cleanstep::slurm {

// As sacct reads --starttime. In seconds since 1970.
std::optional<int64_t> parse_past_time(const std::string& text);

}  // namespace cleanstep::slurm
