// Whether the three lines are all there, spelt right, and enough for a node to return.
#include <algorithm>

#include "common/rules/rules.h"
#include "common/sys/text.h"

namespace cleanstep::rules {
namespace {

constexpr std::array<std::string_view, 6> trackers{"proctrack/lockedcgroup", "proctrack/cgroup_locked",
                                                   "proctrack/cgroup",       "proctrack/linuxproc",
                                                   "proctrack/pgid",         "proctrack/cray_aries"};
constexpr std::array<std::string_view, 5> task_plugins{"task/reaper", "task/affinity", "task/cgroup",
                                                       "task/none", "task/cray_aries"};
constexpr std::array<std::string_view, 1> guards{guard_file};

// A site may have plugins of its own, so only a name that is close to a known one counts as mistyped.
std::optional<std::string_view> correct(std::string_view name, std::span<const std::string_view> known) {
    constexpr size_t most_slips = 2;
    const std::string_view nearest = sys::nearest_word(name, known);
    const size_t slips = sys::count_edits(name, nearest);
    const bool lacks_affix = std::ranges::any_of(known, [&](std::string_view one) {
        return one.ends_with(sys::format("/{}", name)) || one == sys::format("{}.so", name);
    });
    if (slips == 0 || (slips > most_slips && !lacks_affix)) return std::nullopt;
    const auto whole = std::ranges::find_if(known, [&](std::string_view one) { return one.ends_with(name); });
    return whole != known.end() ? *whole : nearest;
}

Objection object_to_name(const Setting& setting, std::string_view name, std::string_view meant) {
    return object_to(setting, sys::format("There is no plugin {}, so slurmd will not start.", excerpt(name)),
                     sys::format("Write {} in its place.", meant));
}

const SpankLine* find_guard(const Facts& facts) {
    const auto found = std::ranges::find_if(facts.plugstack, [](const SpankLine& line) {
        return base_name(sys::trim(line.plugin)) == guard_file;
    });
    return found != facts.plugstack.end() ? &*found : nullptr;
}

}  // namespace

std::array<OwnLine, 3> find_own_lines(const Facts& facts) {
    const Setting tasks = facts.slurm.get("TaskPlugin");
    const SpankLine* const guard = find_guard(facts);
    const std::string guard_line = sys::format("required {}", guard_file);
    return {{{"tracker", tracker_of(facts) == Tracker::ours, facts.slurm.get("ProctrackType"),
              "ProctrackType=proctrack/lockedcgroup"},
             {"reaper", has_task_plugin(facts, "reaper"), tasks, line_with(tasks, "task/reaper")},
             {"guard",
              guard != nullptr,
              {{}, {}, guard != nullptr ? guard->place : Place{}, guard_line},
              guard_line + " in plugstack.conf"}}};
}

std::optional<std::string_view> correct_plugin_name(std::string_view type) {
    return type.starts_with("task/") ? correct(type, task_plugins) : correct(type, trackers);
}

Objections plugin_typo(const Facts& facts) {
    Objections objections;
    // On the machine itself plugin-missing knows better.
    if (!facts.machine) {
        const Setting tracker = facts.slurm.get("ProctrackType");
        if (const auto meant = tracker.value.empty() ? std::nullopt : correct(tracker.value, trackers))
            objections.push_back(object_to_name(tracker, tracker.value, *meant));
        const Setting tasks = facts.slurm.get("TaskPlugin");
        for (const std::string_view name : sys::split(tasks.value, ',')) {
            const std::string type =
                sys::format("{}{}", name.find('/') == std::string_view::npos ? "task/" : "", name);
            if (const auto meant = correct(type, task_plugins))
                objections.push_back(object_to_name(tasks, name, *meant));
        }
    }
    for (const SpankLine& line : facts.plugstack) {
        const std::string_view name = base_name(sys::trim(line.plugin));
        if (line.keyword == "required" && find_guard(facts) == nullptr && correct(name, guards))
            objections.push_back(
                object_to_name({{}, {}, line.place, "required " + line.plugin}, name, guard_file));
    }
    return objections;
}

Objections half_rollout(const Facts& facts) {
    constexpr std::array<std::string_view, 3> lost{
        "leftovers are killed as on stock Slurm, and no stuck node is explained or returned",
        "orphans, prologs, epilogs and Docker containers are handled as on stock Slurm",
        "slurmd starts with settings that break cleanup"};
    const std::array<OwnLine, 3> lines = find_own_lines(facts);
    const auto* const in_force = std::ranges::find_if(lines, &OwnLine::is_in_force);
    Objections objections;
    for (size_t at = 0; at < lines.size() && in_force != lines.end(); ++at) {
        const OwnLine& line = lines.at(at);
        if (line.is_in_force) continue;
        objections.push_back(object_to(line.setting.place.line != 0 ? line.setting : in_force->setting,
                                       sys::format("cleanstep's {} is on, but its {} is not, so {}.",
                                                   in_force->name, line.name, lost.at(at)),
                                       sys::format("Write {}.", line.to_write)));
    }
    return objections;
}

Objections no_return(const Facts& facts) {
    const state::Settings& settings = facts.settings;
    if (tracker_of(facts) != Tracker::ours || !settings.auto_resume.value) return {};
    if (const auto& most = settings.max_resumes_per_day; most.value == 0) {
        return {{{most.source.file, most.source.line},
                 "MaxResumesPerDay=0",
                 "This does not lift the limit: no drained node will return by itself.",
                 "Write a number above 0, or AutoResume=no if that is meant."}};
    }
    if (has_task_plugin(facts, "reaper") || !settings.resume_check.value.empty()) return {};
    for (const char* const key : {"Epilog", "Prolog"}) {
        const Setting script = facts.slurm.get(key);
        if (script.value.empty()) continue;
        return {object_to(
            script, "Without task/reaper its result is not seen, so no drained node will return by itself.",
            sys::format("Write {}.", line_with(facts.slurm.get("TaskPlugin"), "task/reaper")))};
    }
    return {};
}

Objections auto_resume_off(const Facts& facts) {
    const auto& setting = facts.settings.auto_resume;
    if (setting.value || tracker_of(facts) != Tracker::ours) return {};
    return {{{setting.source.file, setting.source.line},
             "AutoResume=no",
             "A node that cleanstep has drained waits for an admin, even once it is clean.",
             "Remove the line to have such nodes return by themselves."}};
}

}  // namespace cleanstep::rules
