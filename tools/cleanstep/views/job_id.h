#pragma once

#include <cstdint>
#include <string>

#include "common/sys/result.h"

namespace cleanstep::tool {

// A job or step as Slurm's tools name it: 812, 5_1, 7+1, 1.batch.
struct JobId {
    uint32_t number = 0;
    std::string part;  // "_1" or "+1", or empty
    std::string step;  // empty for all

    static Result<JobId> parse(std::string_view text);

    // As for squeue, the id of an array or of a heterogeneous job stands for all its parts. `name` is "5_1"
    // or "7+1", or empty.
    [[nodiscard]] bool covers(uint32_t job, std::string_view name, std::string_view its_step) const;

    [[nodiscard]] std::string describe() const;
};

}  // namespace cleanstep::tool
