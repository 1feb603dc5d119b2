#pragma once

#include <array>
#include <string>
#include <string_view>

#include "common/rules/table.h"

// The rules behind the table, each a pure function, and the words that they share.
namespace cleanstep::rules {

using Apply = Objections(const Facts& facts);

// tracker_rules.cpp
Apply x11_tracker, contain_tracker, weak_tracker, slurmd_user, unkillable_timeout;
// cgroup_rules.cpp
Apply cgroup_disabled, cgroup_hierarchy, shared_freezer, memory_enforcers, constrain_unused, ignore_systemd;
// script_rules.cpp
Apply script_unusable, program_unusable, script_pattern, script_private, path_unchecked, script_timeout,
    serial_in_job, resume_check_missing, reboot_after;
// host_rules.cpp
Apply adopt_contain, adopt_task_cgroup, adopt_systemd, no_init, node_topology, shared_shm;
// loading_rules.cpp
Apply slurm_rejects, settings_invalid, plugin_name, plugin_missing, plugin_version, guard_optional;
// rollout_rules.cpp
Apply plugin_typo, half_rollout, no_return, auto_resume_off;

// One of the three lines that turn cleanstep on.
struct OwnLine {
    std::string_view name;
    bool is_in_force;
    Setting setting;       // as it is
    std::string to_write;  // printable
};

std::array<OwnLine, 3> find_own_lines(const Facts& facts);

// The tracker or task plugin that was probably meant.
std::optional<std::string_view> correct_plugin_name(std::string_view type);

enum class Tracker {
    ours,
    stock_cgroup,
    escapable,  // linuxproc and pgid
    other,
};

Tracker tracker_of(const Facts& facts);
bool tracks_with_cgroups(const Facts& facts);

// The PrologFlag that gives each job an extern step, or nothing.
std::string_view containing_flag(const Facts& facts);

// `name` is "cgroup" for task/cgroup: Slurm takes either spelling.
bool has_task_plugin(const Facts& facts, std::string_view name);

// The line for a list as written, with one item more or less.
std::string line_with(const Setting& list, std::string_view item);
std::string line_without(const Setting& list, std::string_view item);

// Printable, and cut short if it is too long for a line of a log.
std::string excerpt(std::string_view text);

Objection object_to(const Setting& setting, std::string problem, std::string fix);

inline constexpr std::string_view guard_file = "spank_x11guard.so";
inline constexpr const char* use_our_tracker = "Write ProctrackType=proctrack/lockedcgroup.";

}  // namespace cleanstep::rules
