// Whether prologs, epilogs and the programs for a stuck step can run, and end.
#include "common/rules/programs.h"
#include "common/rules/rules.h"

namespace cleanstep::rules {
namespace {

using enum Program::State;

constexpr unsigned suggested_timeout = 600;

bool is(const Program& program, std::string_view key) {
    return sys::equal_ignoring_case(program.setting.key, key);
}

bool is_script(const Program& program) {
    return !is(program, "UnkillableStepProgram") && !is(program, "ResumeCheck");
}

std::string_view cost_of_failure(const Program& program) {
    if (is(program, "TaskProlog")) return "Tasks will fail before they start";
    if (is(program, "TaskEpilog")) return "It will not clean up after tasks";
    if (is(program, "UnkillableStepProgram")) return "It will not run when a step cannot be killed";
    if (is(program, "ResumeCheck")) return "A node that cleanstep has drained will never return by itself";
    return "The first job will drain the node";
}

Objection repair_or_remove(const Program& program, std::string_view repair) {
    Objection objection =
        object_to(program.setting, sys::format("{}: {}.", cost_of_failure(program), program.why), {});
    objection.fix = sys::format("{}, or write #{}.", repair, objection.setting);
    return objection;
}

Objections in_state(const Facts& facts, Program::State state, bool scripts, std::string_view repair) {
    Objections objections;
    for (const Program& program : facts.programs) {
        if (program.state != state || is_script(program) != scripts) continue;
        objections.push_back(repair_or_remove(program, repair));
    }
    return objections;
}

// Slurm stands for "no limit" with the two largest values of the field.
bool has_timeout(const Facts& facts, const std::string& own_key) {
    const bool has_own = !facts.slurm.get(own_key).value.empty();
    const auto seconds = facts.slurm.number(has_own ? own_key : "PrologEpilogTimeout");
    return seconds && *seconds < UINT16_MAX - 1;
}

}  // namespace

Objections script_unusable(const Facts& facts) {
    return in_state(facts, broken, true, "Put a script that can run there");
}

Objections program_unusable(const Facts& facts) {
    return in_state(facts, broken, false, "Put a program that can run there");
}

Objections script_pattern(const Facts& facts) {
    return in_state(facts, matches_nothing, true, "Add a script that matches, even one that does nothing");
}

Objections script_private(const Facts& facts) {
    return in_state(facts, only_owner_runs, true, "It runs as the job's user: chmod a+rx it");
}

Objections path_unchecked(const Facts& facts) {
    Objections objections;
    for (const Program& program : facts.programs) {
        if (program.state != unknown) continue;
        objections.push_back(object_to(program.setting, sys::format("It may fail or hang: {}.", program.why),
                                       "Keep it on a local disk, under an absolute path that can be read."));
    }
    return objections;
}

Objections script_timeout(const Facts& facts) {
    Objections objections;
    for (const std::string key : {"Prolog", "Epilog"}) {
        const std::vector<Setting> scripts = job_scripts(facts, key);
        if (scripts.empty() || has_timeout(facts, key + "Timeout")) continue;
        const std::string limit = facts.dialect.separate_script_timeouts ? key : "PrologEpilog";
        objections.push_back(object_to(
            scripts.front(), "It has no time limit, so if it hangs, its job holds the node for ever.",
            sys::format("Write {}Timeout={}, or more if it needs longer.", limit, suggested_timeout)));
    }
    return objections;
}

Objections resume_check_missing(const Facts& facts) {
    const Setting program = facts.slurm.get("HealthCheckProgram");
    const state::Settings& settings = facts.settings;
    if (tracker_of(facts) != Tracker::ours || program.value.empty()) return {};
    // Away from the machine, only the name tells.
    const bool gives_verdict =
        facts.machine ? facts.machine->health_check_gives_verdict : base_name(program.value) == "nhc";
    if (gives_verdict || !settings.resume_check.value.empty() || !settings.auto_resume.value) return {};
    return {object_to(
        program,
        "Slurm ignores its exit status, so it may exit with 0 on a sick node. A node that cleanstep has "
        "drained will therefore not return by itself.",
        sys::format("If it exits with an error on a sick node, write ResumeCheck={} in {}; else name a "
                    "program that does.",
                    excerpt(program.value), state::settings_path))};
}

Objections reboot_after(const Facts& facts) {
    const auto& after = facts.settings.reboot_after;
    if (after.value.count() == 0) return {};
    const auto object = [&](const char* problem, const char* fix) {
        return Objections{{{after.source.file, after.source.line},
                           sys::format("RebootAfter={}", after.value.count()),
                           problem,
                           fix}};
    };
    if (tracker_of(facts) != Tracker::ours)
        return object("Only proctrack/lockedcgroup notices a hang, so no reboot is asked for.",
                      use_our_tracker);
    if (facts.slurm.get("RebootProgram").value.empty()) {
        return object("Slurm has no RebootProgram, so no reboot is asked for.",
                      "Write RebootProgram=/usr/sbin/reboot, or your own, in slurm.conf.");
    }
    if (facts.slurm.number("ResumeTimeout")) return {};
    return object("Slurm gives up on a reboot after 60 s by default, and the node then stays down.",
                  "Write ResumeTimeout=900, or as long as a reboot can take, in slurm.conf.");
}

Objections serial_in_job(const Facts& facts) {
    if (!facts.slurm.lists("PrologFlags", "Serial") || !facts.slurm.lists("PrologFlags", "RunInJob"))
        return {};
    const Setting flags = facts.slurm.get("PrologFlags");
    return {object_to(
        flags, "Serial does nothing beside RunInJob, so one job's epilog can run during another's prolog.",
        sys::format("Write {}.", line_without(flags, "RunInJob")))};
}

}  // namespace cleanstep::rules
