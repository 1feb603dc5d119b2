#include "common/recover/timing.h"

#include <sys/random.h>

#include <algorithm>

namespace cleanstep::recover {

using namespace std::chrono_literals;

Duration timeout_of(const state::Lease& lease) {
    return std::max(Duration::zero(), lease.deadline.value_or(lease.phase_began) - lease.phase_began);
}

std::optional<sys::Deadline> attention_time(const state::Lease& lease) {
    if (!lease.deadline) return std::nullopt;
    return *lease.deadline + (lease.phase == state::Phase::killing ? 1s + from_hook_to_drain : 0s);
}

Duration jittered(Duration wait) {
    uint8_t share = 0;
    std::ignore = getrandom(&share, sizeof share, GRND_NONBLOCK);
    return wait - wait / 512 * share;
}

}  // namespace cleanstep::recover
