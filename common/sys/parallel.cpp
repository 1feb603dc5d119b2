#include "common/sys/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "common/sys/signals.h"

namespace cleanstep::sys {
namespace {

constexpr size_t worth_a_thread = 128;
constexpr size_t most_threads = 16;

size_t count_own_cpus() {
    cpu_set_t cpus;
    // It fails if there are more than the set can hold.
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? static_cast<size_t>(CPU_COUNT(&cpus))
                                                         : most_threads;
}

}  // namespace

void for_each_in_parallel(size_t count, const std::function<void(size_t)>& work) {
    std::atomic<size_t> next = 0;
    const auto take_turns = [&] {
        for (size_t index = next++; index < count; index = next++) work(index);
    };
    std::vector<std::future<void>> helpers;
    if (const size_t useful = std::min(count / worth_a_thread, most_threads); useful > 1) {
        const SignalsBlocked inherited_mask;
        // One that cannot be started runs in get(), and finds nothing left to do.
        std::generate_n(std::back_inserter(helpers), std::min(useful, count_own_cpus()) - 1,
                        [&] { return std::async(std::launch::async | std::launch::deferred, take_turns); });
    }
    take_turns();
    for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace cleanstep::sys
