#include "plugins/proctrack_lockedcgroup/slurmd/script_watch.h"

#include <sys/inotify.h>

#include <algorithm>

#include "common/slurm/private_api.h"

namespace cleanstep::tracker {

Result<ScriptWatch> ScriptWatch::open(const state::Directory& state, const Inotify& inotify) {
    ScriptWatch watch(state, TRY(inotify.watch(state, state::open_scripts_subdirectory,
                                               IN_CREATE | IN_DELETE | IN_MOVED_TO)));
    TRY(watch.refresh());
    return watch;
}

Result<> ScriptWatch::take_in(std::span<const Inotify::Event> events) {
    return Inotify::concern(events, watch_) ? refresh() : Result<>{};
}

Result<> ScriptWatch::refresh() {
    // A failed script is reported to the controller within moments, and the sweep follows that.
    constexpr auto report = std::chrono::milliseconds(100);
    std::map<std::string, sys::Deadline> now;
    for (const state::OpenScript& script : TRY(read_open_scripts(*state_))) {
        const std::chrono::milliseconds age(sys::now_ms() - script.started_ms);
        const auto wait = script.has_failed
                              ? report
                              : script.slow_after(std::chrono::seconds(cs_unkillable_timeout())) - age;
        const auto known = due_.extract(script.file_name());
        now[script.file_name()] = known ? known.mapped() : sys::from_now(wait);
    }
    for (const auto& [name, due] : due_) {
        // The sweep itself removes those that have failed.
        has_news_ = has_news_ || (due == sys::Deadline::max() && !state::parse_open_script(name)->has_failed);
    }
    due_ = std::move(now);
    return {};
}

sys::Deadline ScriptWatch::next_sweep() const {
    sys::Deadline next = has_news_ ? sys::Deadline{} : sys::Deadline::max();
    for (const auto& entry : due_) next = std::min(next, entry.second);
    return next;
}

void ScriptWatch::hand_over() {
    has_news_ = false;
    for (auto& entry : due_) {
        if (sys::has_passed(entry.second)) entry.second = sys::Deadline::max();
    }
}

}  // namespace cleanstep::tracker
