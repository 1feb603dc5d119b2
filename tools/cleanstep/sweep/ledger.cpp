#include "tools/cleanstep/sweep/ledger.h"

#include <algorithm>

#include "common/state/upkeep.h"

namespace cleanstep::sweep {
namespace {

constexpr size_t longest_timeline = 100;

bool is_damage(const Error& error) {
    return error.code == EINVAL || error.code == EFBIG || error.code == EISDIR;
}

}  // namespace

Result<> Ledger::load() {
    if (!dry_run_) state::remove_unfinished_records(directory_);
    if (const auto found = state::read_counters(directory_)) {
        counters = saved_counters_ = *found;
    } else {
        reject(state::counters_file, found.error());
        has_lost_track = true;  // of how often the node has come back
    }
    if (const auto found = state::read_custody(directory_)) {
        custody = saved_custody_ = *found;
    } else if (!found.error().is_gone()) {
        reject(state::custody_file, found.error());
    }
    // The lease of a step that is still in trouble opens its incident anew.
    for (const state::FoundIncident& found : TRY(state::read_open_incidents(directory_))) {
        if (!found.incident) {
            reject(found.path, found.incident.error());
        } else if (found.path != sys::format("{}/{}.json", state::open_subdirectory, found.incident->id())) {
            reject(found.path, {EINVAL, sys::printable(found.path) + ": it is another incident's record"});
        } else {
            incidents.push_back(*found.incident);
            // One that is closed has yet to move to the history.
            if (!found.incident->closed_ms) saved_incidents_.push_back(*found.incident);
        }
    }
    return {};
}

void Ledger::reject(const std::string& path, const Error& error) {
    if (!is_damage(error) || dry_run_) return this->error("cannot use a record: " + error.message);
    ++counters.damaged_records;
    const Result<> moved = state::set_aside(directory_, path);
    this->error(sys::format("a record is damaged: {}; {}", error.message,
                            moved ? "it is now in damaged/" : moved.error().message));
}

bool Ledger::append(state::Incident& incident, const std::string& text) {
    std::vector<state::Event>& timeline = incident.timeline;
    if (!timeline.empty() && timeline.back().text == text) return false;
    // The beginning and the end tell the most.
    if (timeline.size() >= longest_timeline) timeline.erase(timeline.begin() + longest_timeline / 2);
    timeline.push_back({now_ms(), text});
    return true;
}

void Ledger::note(state::Incident& incident, const std::string& text) const {
    if (append(incident, text)) info(sys::format("{}: {}", incident.subject(), text));
}

Result<> Ledger::save_incidents() {
    for (const state::Incident& incident : incidents) {
        if (std::ranges::count(saved_incidents_, incident) != 0) continue;
        TRY(state::save_incident(directory_, incident));
        std::erase_if(saved_incidents_, [&](const auto& saved) { return saved.id() == incident.id(); });
        saved_incidents_.push_back(incident);
    }
    return {};
}

Result<> Ledger::save_custody() {
    if (custody == saved_custody_) return {};
    TRY(custody ? state::save_custody(directory_, *custody) : state::remove_custody(directory_));
    saved_custody_ = custody;
    return {};
}

Result<> Ledger::save_counters() {
    if (counters == saved_counters_) return {};
    TRY(state::save_counters(directory_, counters));
    saved_counters_ = counters;
    return {};
}

bool Ledger::save() {
    if (dry_run_) return true;
    // Custody begins first and ends last, so that a sweep killed in between leaves a later one enough.
    Result<> outcome;
    if (custody) outcome = save_custody();
    keep_first_failure(outcome, save_counters());
    keep_first_failure(outcome, save_incidents());
    if (!custody) keep_first_failure(outcome, save_custody());
    if (!outcome && !std::exchange(reported_unsaved_, true)) {
        error(sys::format("cannot save records in {}: {}", sys::printable(directory_.path()),
                          outcome.error().message));
    }
    return outcome.has_value();
}

}  // namespace cleanstep::sweep
