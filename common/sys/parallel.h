#pragma once

#include <cstddef>
#include <functional>

namespace cleanstep::sys {

// Calls work(index) for each index below `count`, and shares a large count among the caller's CPUs.
void for_each_in_parallel(size_t count, const std::function<void(size_t index)>& work);

}  // namespace cleanstep::sys
