#include "common/clients/fired_timer.h"

#include <cstdio>

#include "common/clients/json.h"
#include "common/state/upkeep.h"
#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

std::string path_of(const std::string& lease_name) {
    return sys::format("{}/{}", timers_subdirectory, lease_name);
}

Result<FiredTimer> read_fired_timer(const Directory& state, const std::string& lease_name) {
    const sys::Fd file =
        TRY(sys::open_at(state.fd(), path_of(lease_name), O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
    // In this order, a hook that ends meanwhile is not taken for one that wrote nothing.
    const bool is_hook_running = TRY(sys::has_process_lock(file.get()));
    const std::string text = '\n' + TRY(sys::read_all(file.get()));
    const size_t end_of_lease = std::min(text.find("\n{"), text.size());
    const auto lease = parse_lease(text.substr(0, end_of_lease));
    const auto sighting = parse_sighting(text.substr(end_of_lease));
    return FiredTimer{lease_name, is_hook_running, sighting ? std::optional(*sighting) : std::nullopt,
                      lease ? std::optional(*lease) : std::nullopt};
}

Sighting sighting_from(const Json& json) {
    return {{.drained = json.at("drained").get<bool>(),
             .failed = json.at("failed").get<bool>(),
             .down = json.at("down").get<bool>(),
             .reason = read_exact_text(json.at("reason")),
             .reason_time = read_time(json.at("reason_time")),
             .seen_at = read_time(json.at("seen_at"))},
            read_time(json.at("answered_ms"))};
}

}  // namespace

std::string to_json(const Sighting& sighting) {
    return write_record({
        {"drained", sighting.node.drained},
        {"failed", sighting.node.failed},
        {"down", sighting.node.down},
        {"reason", exact_text(sighting.node.reason)},
        {"reason_time", sighting.node.reason_time},
        {"seen_at", sighting.node.seen_at},
        {"answered_ms", sighting.answered_ms},
    });
}

Result<Sighting> parse_sighting(std::string_view text) {
    return parse_record(text, sighting_from);
}

Result<sys::Fd> announce_fired_timer(const Directory& state, const Lease& lease) {
    const sys::Fd directory = TRY(state.subdirectory(timers_subdirectory));
    return sys::publish_locked_file(directory.get(), lease.file_name(), to_text(lease));
}

Result<std::vector<FiredTimer>> read_fired_timers(const Directory& state) {
    std::vector<FiredTimer> timers;
    for (const std::string& name : TRY(state.list(timers_subdirectory))) {
        timers.push_back(TRY(read_fired_timer(state, name)));
    }
    return timers;
}

Result<> remove_fired_timer(const Directory& state, const std::string& lease_name) {
    return sys::remove_file(state.fd(), path_of(lease_name));
}

}  // namespace cleanstep::state
