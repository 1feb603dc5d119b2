// Whether slurmd will read the files, and load the plugins, as the admin meant.
#include "common/rules/rules.h"

namespace cleanstep::rules {
namespace {

Objection object_to_line(const SpankLine& line, std::string problem, std::string fix) {
    return {line.place, excerpt(line.keyword + " " + line.plugin), std::move(problem), std::move(fix)};
}

}  // namespace

Objections slurm_rejects(const Facts& facts) {
    Objections objections;
    for (const Rejection& rejection : facts.rejections) {
        objections.push_back(
            {rejection.place,
             {},
             "slurmd will not start. Slurm says: " + rejection.words,
             rejection.place.line != 0 ? "Correct or remove the line." : "Correct what Slurm names."});
    }
    return objections;
}

Objections settings_invalid(const Facts& facts) {
    Objections objections;
    for (const state::SettingProblem& problem : facts.settings.problems) {
        objections.push_back(
            {{problem.source.file, problem.source.line},
             {},
             sys::format("A default would apply in place of what is written: {}.", problem.message),
             problem.source.line == 0 ? "Correct the file." : "Correct or remove the line."});
    }
    return objections;
}

Objections plugin_name(const Facts& facts) {
    Objections objections;
    for (const Setting& setting : {facts.slurm.get("ProctrackType"), facts.slurm.get("TaskPlugin")}) {
        const std::string lower = sys::lower_case(setting.value);
        if (lower == setting.value) continue;
        objections.push_back(object_to(setting, "Plugin names are in lower case, so slurmd will not start.",
                                       sys::format("Write {}.", excerpt(setting.key + "=" + lower))));
    }
    for (const SpankLine& line : facts.plugstack) {
        if (line.keyword != "required" || !line.plugin.ends_with('\r')) continue;
        objections.push_back(object_to_line(line,
                                            "Slurm takes the carriage return for part of the name, so "
                                            "slurmd, srun and sbatch will not start.",
                                            "Save the file with LF line ends."));
    }
    return objections;
}

Objections plugin_missing(const Facts& facts) {
    Objections objections;
    for (const PluginFile& plugin : facts.plugins) {
        if (plugin.found) continue;
        std::string type = plugin.name.substr(0, plugin.name.rfind(".so"));
        if (const size_t joint = type.find('_'); joint != std::string::npos) type[joint] = '/';
        const auto meant = correct_plugin_name(type);
        objections.push_back(
            object_to(plugin.setting,
                      sys::format("Slurm will not find {}, so slurmd will not start.", excerpt(plugin.name)),
                      meant ? sys::format("Write {} in its place.", *meant)
                            : "Install it in PluginDir, or correct the name."));
    }
    return objections;
}

Objections plugin_version(const Facts& facts) {
    Objections objections;
    for (const PluginFile& plugin : facts.plugins) {
        if (plugin.built_for.empty()) continue;
        objections.push_back(
            object_to(plugin.setting,
                      sys::format("{} was built for Slurm {}, and slurmd {} will not start with it.",
                                  excerpt(plugin.name), plugin.built_for, facts.installed_release),
                      sys::format("Build and install it for {}.", facts.installed_release)));
    }
    return objections;
}

Objections guard_optional(const Facts& facts) {
    // Slurm heeds the first line that loads a plugin.
    Objections objections;
    for (const SpankLine& line : facts.plugstack) {
        const std::string_view plugin = sys::trim(line.plugin);
        if (base_name(plugin) != guard_file) continue;
        if (line.keyword == "required") break;
        objections.push_back(object_to_line(
            line,
            line.keyword == "optional" ? "Slurm ignores the refusal of an optional plugin and starts anyway."
                                       : "Slurm does not know the first word, and skips the line.",
            sys::format("Write required {}.", excerpt(plugin))));
    }
    return objections;
}

}  // namespace cleanstep::rules
