#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/rules/config.h"
#include "common/rules/module_lists.h"
#include "common/state/settings.h"

// All that the rules know. Gathering it touches the machine; judging it does not.
namespace cleanstep::rules {

// A script or program that a setting names.
struct Program {
    enum class State : char { runs, broken, matches_nothing, only_owner_runs, unknown };

    Setting setting;
    State state;
    std::string why;  // printable
};

struct Machine {
    bool has_cgroup_v2 = false;
    bool has_v1_freezer = false;                   // below CgroupMountpoint
    std::vector<std::string> freezer_controllers;  // all that share its hierarchy
    bool runs_systemd = false;
    bool slurmd_is_process_1 = false;
    std::vector<PamLine> sshd_pam;
    bool health_check_gives_verdict = false;
    std::optional<std::string> freezer_mount{};  // wherever it is; gathered by the command only
};

// What Slurm's parser says of a file that it will not take.
struct Rejection {
    Place place;
    std::string words;  // printable
};

// A plugin that slurmd must load.
struct PluginFile {
    Setting setting;
    std::string name;  // "task_reaper.so"
    bool found = false;
    std::string built_for{};  // a release that the installed Slurm will not load; else empty
};

struct Topology {
    unsigned cpus = 0, sockets = 0, cores_per_socket = 0, threads_per_core = 0;  // 0: not stated
};

struct Node {
    Setting setting;
    Topology configured;
    Topology hardware;
};

struct Facts {
    slurm::Dialect dialect;
    Config slurm;
    Config cgroup;
    std::vector<SpankLine> plugstack;
    state::Settings settings;
    std::vector<Error> unread;  // files that are missing from the above

    // Left empty when the files are for another machine.
    std::vector<Program> programs;
    std::optional<Machine> machine;

    // Gathered by the command only: a slurmd that runs the guard has got past the first two.
    std::vector<Rejection> rejections;
    std::vector<PluginFile> plugins;
    std::string installed_release;
    std::optional<Node> node;
};

}  // namespace cleanstep::rules
