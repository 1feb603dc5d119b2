#include "plugins/proctrack_lockedcgroup/slurmd/inotify.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace cleanstep::tracker {

bool Inotify::concern(std::span<const Event> events, int watch) {
    return std::ranges::any_of(events,
                               [&](const Event& event) { return event.watch == watch || event.watch < 0; });
}

Result<Inotify> Inotify::open() {
    sys::Fd fd(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    if (!fd) return fail_errno("cannot watch files");
    return Inotify(std::move(fd));
}

Result<int> Inotify::watch(const std::string& path, uint32_t mask) const {
    const int watch = inotify_add_watch(fd(), path.c_str(), mask);
    if (watch < 0) return fail_errno("cannot watch {}", sys::printable(path));
    return watch;
}

Result<int> Inotify::watch(const state::Directory& state, const char* folder, uint32_t mask) const {
    TRY(state.subdirectory(folder));
    return watch(sys::format("{}/{}", state.path(), folder), mask);
}

Result<std::vector<Inotify::Event>> Inotify::read() const {
    alignas(inotify_event) std::array<char, 8192> chunk;
    const ssize_t size = ::read(fd(), chunk.data(), chunk.size());
    if (size < 0 && errno != EAGAIN) return fail_errno("cannot read changes to files");
    std::vector<Event> events;
    for (ssize_t at = 0; at < size;) {
        const auto* const event = reinterpret_cast<const inotify_event*>(chunk.data() + at);
        at += static_cast<ssize_t>(sizeof *event + event->len);
        events.push_back({event->wd, event->mask, event->len != 0 ? event->name : ""});
    }
    return events;
}

}  // namespace cleanstep::tracker
