#include "common/slurm/in_force.h"

#include <slurm/slurm.h>

#include <span>

#include "common/slurm/since.h"

extern "C" slurm_conf_t slurm_conf;

namespace cleanstep::slurm {
namespace {

std::string text(const char* value) {
    return value != nullptr ? value : "";
}

// Only those that the rules ask about.
std::string prolog_flags() {
    std::string names;
    const auto add = [&](unsigned flag, const char* name) {
        if ((slurm_conf.prolog_flags & flag) != 0) names.append(names.empty() ? "" : ",").append(name);
    };
    add(PROLOG_FLAG_CONTAIN, "Contain");
    add(PROLOG_FLAG_SERIAL, "Serial");
    add(PROLOG_FLAG_X11, "X11");
#if SINCE(24, 5)
    add(PROLOG_FLAG_RUN_IN_JOB, "RunInJob");
#endif
    return names;
}

void add_job_scripts(std::vector<Value>& values) {
#if SINCE(24, 5)
    const auto add = [&](const char* key, std::span<char*> paths) {
        if (paths.empty()) values.push_back({key, ""});
        for (const char* path : paths) values.push_back({key, text(path)});
    };
    add("Prolog", {slurm_conf.prolog, slurm_conf.prolog_cnt});
    add("Epilog", {slurm_conf.epilog, slurm_conf.epilog_cnt});
#else
    values.push_back({"Prolog", text(slurm_conf.prolog)});
    values.push_back({"Epilog", text(slurm_conf.epilog)});
#endif
#if SINCE(25, 5)
    values.push_back({"PrologTimeout", std::to_string(slurm_conf.prolog_timeout)});
    values.push_back({"EpilogTimeout", std::to_string(slurm_conf.epilog_timeout)});
#else
    values.push_back({"PrologEpilogTimeout", std::to_string(slurm_conf.prolog_epilog_timeout)});
#endif
}

}  // namespace

Dialect dialect() {
    return dialect_of(SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER) * 100 +
                      SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER));
}

std::string path_in_force() {
    return text(slurm_conf.slurm_conf);
}

std::vector<Value> values_in_force() {
    std::vector<Value> values{
        {"HealthCheckProgram", text(slurm_conf.health_check_program)},
        {"JobAcctGatherParams", text(slurm_conf.job_acct_gather_params)},
        {"JobAcctGatherType", text(slurm_conf.job_acct_gather_type)},
        {"MessageTimeout", std::to_string(slurm_conf.msg_timeout)},
        {"PluginDir", text(slurm_conf.plugindir)},
        {"PlugStackConfig", text(slurm_conf.plugstack)},
        {"ProctrackType", text(slurm_conf.proctrack_type)},
        {"PrologFlags", prolog_flags()},
        {"SlurmdUser", slurm_conf.slurmd_user_id == 0 ? "root" : text(slurm_conf.slurmd_user_name)},
        {"TaskEpilog", text(slurm_conf.task_epilog)},
        {"TaskPlugin", text(slurm_conf.task_plugin)},
        {"TaskProlog", text(slurm_conf.task_prolog)},
        {"UnkillableStepProgram", text(slurm_conf.unkillable_program)},
        {"UnkillableStepTimeout", std::to_string(slurm_conf.unkillable_timeout)},
    };
    add_job_scripts(values);
    return values;
}

}  // namespace cleanstep::slurm
