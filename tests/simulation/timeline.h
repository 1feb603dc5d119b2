#pragma once

#include <functional>
#include <map>
#include <random>
#include <string>

#include "common/sys/text.h"

namespace cleanstep::simulation {

using Ms = int64_t;
inline constexpr Ms second = 1000;
inline constexpr Ms minute = 60 * second;

// The clock, the dice and what is yet to happen.
class Timeline {
public:
    Timeline(uint64_t seed, bool keeps_story) : dice_(seed), keeps_story_(keeps_story) {}

    [[nodiscard]] Ms now() const { return now_; }

    Ms between(Ms least, Ms most) {
        return least + static_cast<Ms>(dice_() % static_cast<uint64_t>(most - least + 1));
    }
    bool one_in(Ms count) { return between(1, count) == 1; }

    void after(Ms delay, std::function<void()> event) { events_.emplace(now_ + delay, std::move(event)); }

    [[nodiscard]] Ms next_event() const { return events_.empty() ? INT64_MAX : events_.begin()->first; }

    void pass(Ms time) {
        const Ms end = now_ + time;
        while (next_event() <= end) {
            auto event = events_.extract(events_.begin());
            now_ = std::max(now_, event.key());
            event.mapped()();
        }
        now_ = end;
    }

    void tell(std::string_view what, std::string_view detail = "") {
        if (keeps_story_) story += sys::format("{:9} ms  {} {}\n", now_ - beginning, what, detail);
    }

    static constexpr Ms beginning = 1'800'000'000'000;
    std::string story;

private:
    Ms now_ = beginning;
    std::mt19937_64 dice_;
    std::multimap<Ms, std::function<void()>> events_;
    bool keeps_story_;
};

}  // namespace cleanstep::simulation
