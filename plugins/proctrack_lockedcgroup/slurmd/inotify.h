#pragma once

#include <cstdint>
#include <vector>

#include "common/state/directory.h"

namespace cleanstep::tracker {

class Inotify {
public:
    struct Event {
        int watch;  // -1 if events were lost
        uint32_t mask;
        std::string name;
    };

    // Whether the events may concern that watch.
    static bool concern(std::span<const Event> events, int watch);

    static Result<Inotify> open();

    // Readable when there are events.
    [[nodiscard]] int fd() const { return fd_.get(); }

    // Yields what its events have as `watch`.
    Result<int> watch(const std::string& path, uint32_t mask) const;

    // Makes the folder if need be.
    Result<int> watch(const state::Directory& state, const char* folder, uint32_t mask) const;
    Result<std::vector<Event>> read() const;

private:
    explicit Inotify(sys::Fd fd) : fd_(std::move(fd)) {}

    sys::Fd fd_;
};

}  // namespace cleanstep::tracker
