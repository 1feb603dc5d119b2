#pragma once

#include <functional>
#include <list>
#include <optional>

#include "common/state/sweep_report.h"
#include "common/state/timing.h"
#include "tools/cleanstep/state/incident.h"
#include "tools/cleanstep/state/node_records.h"

namespace cleanstep::sweep {

using state::Duration, state::FollowUp, state::Level, state::Notice;
using NoticeSink = std::function<void(const Notice&)>;

using sys::now_ms;

// The node's records during one sweep, and the account that the sweep gives of itself.
class Ledger {
public:
    // A dry run changes nothing on disk.
    Ledger(const state::Directory& directory, bool dry_run, NoticeSink sink)
        : directory_(directory), dry_run_(dry_run), sink_(std::move(sink)) {}

    Result<> load();

    // Writes what has changed. False if some of it could not be written, which is reported once.
    bool save();

    [[nodiscard]] const state::Directory& directory() const { return directory_; }
    [[nodiscard]] bool is_dry_run() const { return dry_run_; }

    void info(const std::string& text) const { sink_({Level::info, text}); }
    void error(const std::string& text) const { sink_({Level::error, text}); }

    // Adds to the timeline, unless it would repeat the last entry there. True if it did.
    static bool append(state::Incident& incident, const std::string& text);
    // Also reports it.
    void note(state::Incident& incident, const std::string& text) const;

    // Reports a record that cannot be read, and sets it aside unless a later release may have written it.
    void reject(const std::string& path, const Error& error);

    // Something that a lost record stood for may still be on the node.
    bool has_lost_track = false;

    std::list<state::Incident> incidents;  // those that were open, oldest first
    std::optional<state::Custody> custody;
    state::Counters counters;

private:
    Result<> save_incidents();
    Result<> save_custody();
    Result<> save_counters();

    const state::Directory& directory_;
    bool dry_run_;
    NoticeSink sink_;
    bool reported_unsaved_ = false;

    std::vector<state::Incident> saved_incidents_;
    std::optional<state::Custody> saved_custody_;
    state::Counters saved_counters_;
};

}  // namespace cleanstep::sweep
