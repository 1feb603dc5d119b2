// Incidents, counters and custody on disk. Each file is replaced whole, so a reader needs no lock.

#include <algorithm>
#include <cstdio>

#include "common/state/upkeep.h"
#include "common/sys/file.h"
#include "tools/cleanstep/state/incident.h"
#include "tools/cleanstep/state/node_records.h"

namespace cleanstep::state {
namespace {

template <typename Record>
Result<Record> load(const Directory& state, const std::string& path, Result<Record> parse(std::string_view)) {
    auto record = parse(TRY(sys::read_file(state.fd(), path)));
    if (!record) return fail(record.error().code, "{}: {}", sys::printable(path), record.error().message);
    return record;
}

Result<> append_incidents(const Directory& state, const char* subdirectory,
                          std::vector<FoundIncident>& found) {
    for (const std::string& name : TRY(state.list(subdirectory))) {
        std::string path = sys::format("{}/{}", subdirectory, name);
        auto incident = load(state, path, parse_incident);
        if (incident || !incident.error().is_gone()) found.push_back({std::move(path), std::move(incident)});
    }
    return {};
}

std::string_view file_name(const FoundIncident& found) {
    return std::string_view(found.path).substr(found.path.find('/'));
}

Result<> prune(const Directory& state, int history) {
    const std::vector<std::string> names = TRY(state.list(history_subdirectory));
    for (size_t oldest = 0; oldest + kept_incidents < names.size(); ++oldest) {
        TRY(sys::remove_file(history, names[oldest]));
    }
    return {};
}

}  // namespace

Result<std::vector<FoundIncident>> read_open_incidents(const Directory& state) {
    std::vector<FoundIncident> found;
    TRY(append_incidents(state, open_subdirectory, found));
    return found;
}

Result<std::vector<FoundIncident>> read_incidents(const Directory& state) {
    // In this order, one that closes meanwhile is seen twice rather than missed.
    std::vector<FoundIncident> found = TRY(read_open_incidents(state));
    TRY(append_incidents(state, history_subdirectory, found));
    std::ranges::stable_sort(found, {}, file_name);
    const auto same = [](const auto& left, const auto& right) { return file_name(left) == file_name(right); };
    found.erase(std::unique(found.begin(), found.end(), same), found.end());
    return found;
}

Result<> save_incident(const Directory& state, const Incident& incident) {
    const std::string name = incident.id() + ".json";
    const sys::Fd open = TRY(state.subdirectory(open_subdirectory));
    if (incident.closed_ms && incident.trouble == Trouble::slow) return sys::remove_file(open.get(), name);
    TRY(sys::replace_file(open.get(), name, to_json(incident)));
    if (!incident.closed_ms) return {};

    const sys::Fd history = TRY(state.subdirectory(history_subdirectory));
    if (renameat(open.get(), name.c_str(), history.get(), name.c_str()) != 0) {
        return fail_errno("cannot close incident {}", sys::printable(name));
    }
    return prune(state, history.get());
}

Result<Counters> read_counters(const Directory& state) {
    return empty_if_gone(load(state, counters_file, parse_counters));
}

Result<> save_counters(const Directory& state, const Counters& counters) {
    return sys::replace_file(state.fd(), counters_file, to_json(counters));
}

Result<Custody> read_custody(const Directory& state) {
    return load(state, custody_file, parse_custody);
}

Result<> save_custody(const Directory& state, const Custody& custody) {
    return sys::replace_file(state.fd(), custody_file, to_json(custody));
}

Result<> remove_custody(const Directory& state) {
    return sys::remove_file(state.fd(), custody_file);
}

}  // namespace cleanstep::state
