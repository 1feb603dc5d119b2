// What admins write and install.
#include <array>

#include "common/rules/conf_text.h"
#include "common/rules/gather.h"
#include "common/rules/programs.h"
#include "common/rules/table.h"
#include "common/state/site_check.h"
#include "common/sys/file.h"
#include "tests/fuzz/target.h"
#include "tools/cleanstep/check/plugin_version.h"
#include "tools/cleanstep/check/rejection.h"

namespace cleanstep::fuzz {
namespace {

using namespace rules;

bool settings(std::string_view text) {
    const state::Settings parsed = state::parse_settings(text, "cleanstep.conf");
    for (const auto& problem : parsed.problems) REQUIRE(is_printable(problem.describe()));
    REQUIRE(parsed.resume_check.value.empty() ||
            state::split_command(parsed.resume_check.value)->front().starts_with('/'));
    REQUIRE(parsed.script_idle_grace.value.count() >= 0 && parsed.daemon_grace.value.count() >= 0);
    state::list_settings(parsed);
    return parsed.problems.empty();
}

bool conf_lines(std::string_view text) {
    bool understood = false;
    for (const Line& line : logical_lines(text)) {
        understood = parse_assignment(line.text) || parse_include(line.text);
    }
    return understood;
}

// Each of these files is one part of the text. All other paths lead to the part after them.
Files files_in(std::string_view text) {
    const auto read = [text](const std::string& path) -> Result<Files::File> {
        const std::array<std::string_view, 4> names{"slurm.conf", "cgroup.conf", "plugstack.conf", "sshd"};
        const auto part = static_cast<size_t>(std::ranges::find(names, base_name(path)) - names.begin());
        if (part_of(text, part).empty()) return fail(ENOENT, "no such file");
        return Files::File{std::to_string(part), std::string(part_of(text, part))};
    };
    return {read, [](const std::string& pattern) { return std::vector{pattern}; }};
}

// All the files, and a log of Slurm's parser, through to the findings.
template <unsigned series>
bool configuration(std::string_view text) {
    const Files files = files_in(text);
    Facts facts = read_slurm_files("/etc/slurm/slurm.conf", slurm::dialect_of(series), files);
    add_plugstack(facts, files);
    facts.machine.emplace().sshd_pam =
        read_pam_service("/etc/pam.d/sshd", files).value_or(std::vector<PamLine>{});
    facts.rejections = {explain_rejection(part_of(text, 5), facts.slurm, "/flat")};
    for (const Error& error : facts.unread) REQUIRE(is_printable(error.message));
    for (const Finding& finding : judge(facts)) {
        REQUIRE(is_printable(finding.subject() + finding.problem + finding.fix));
    }
    return facts.unread.empty() && !facts.plugstack.empty() && !facts.machine->sshd_pam.empty();
}

bool interpreter(std::string_view text) {
    return parse_interpreter(text).has_value();
}

bool plugin_file(std::string_view text) {
    return parse_plugin_version(text).has_value();
}

}  // namespace

std::vector<Target> configuration_targets() {
    const std::string files =
        "ClusterName=c # comment\nProctrackType=proctrack/pgid\nPrologFlags=X11,Serial,\\\nRunInJob\n"
        "TaskPlugin=task/reaper,cgroup\nProlog=\"/etc/slurm/prolog.d/"
        "*\"\nMessageTimeout=30\nSlurmdUser=slurm\n"
        "JobAcctGatherParams=OverMemoryKill\nNodeName=n[1-4] CPUs=4\nInclude %c.conf\n\f"
        "CgroupPlugin=disabled\nConstrainRAMSpace=yes\nIgnoreSystemd=yes\n\f"
        "optional spank_x11guard.so\ninclude plugstack.d/*\n\f"
        "account [success=ok] pam_slurm_adopt.so\n-session optional pam_systemd.so\n@include common\n\f"
        "# included\n\f"
        "error: _parse_next_key: Parsing error at unrecognized key: X\nerror: Parse error in file /flat line "
        "2: \"X\"\n";
    return {
        {"settings", settings,
         "# comment\r\nScriptIdleGrace=300\ndaemongrace = 10\nAutoResume=no\nMaxResumesPerDay=3\n"
         "ResumeCheck=\"/bin/true\"\nIgnoreRules=weak-tracker,no-init\n"},
        {"conf_lines", conf_lines, "Include other\\#.conf\nA=\"b c\" \\\n D+=e # comment\n"},
        {"configuration_22_05", configuration<2205>, files},
        {"configuration_26_05", configuration<2605>, files},
        {"interpreter", interpreter, "#! /bin/sh -e\n"},
        {"plugin_file", plugin_file,
         sys::read_file(AT_FDCWD, BUILD_DIR "/tests/fuzz/seed_plugin.so").value_or("")},
    };
}

}  // namespace cleanstep::fuzz
