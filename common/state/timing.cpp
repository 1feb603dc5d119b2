#include "common/state/timing.h"

#include <sys/random.h>

#include <algorithm>

namespace cleanstep::state {

using namespace std::chrono_literals;

Duration timeout_of(const Lease& lease) {
    return std::max(Duration::zero(), lease.deadline.value_or(lease.phase_began) - lease.phase_began);
}

std::optional<sys::Deadline> attention_time(const Lease& lease) {
    if (!lease.deadline) return std::nullopt;
    return *lease.deadline + (lease.phase == Phase::killing ? 1s + from_hook_to_drain : 0s);
}

Duration jittered(Duration wait) {
    uint8_t share = 0;
    std::ignore = getrandom(&share, sizeof share, GRND_NONBLOCK);
    return wait - wait / 512 * share;
}

}  // namespace cleanstep::state
