#include "tools/cleanstep/slurm/trial.h"

#include <slurm/slurm.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "common/slurm/in_force.h"
#include "common/sys/disposable.h"
#include "common/sys/file.h"

// Unlike slurm_init(), these load no plugin, and with a file named they ask no server.
extern "C" {
int slurm_conf_init(const char* file);
int slurm_cgroup_conf_init();
}

namespace cleanstep::slurm {
namespace {

constexpr auto patience = std::chrono::seconds(9);

Result<Trial> run_trial(const std::function<Result<std::vector<Value>>()>& parse) {
    const auto work = [&](const sys::Send& send) -> Result<> {
        dup2(STDOUT_FILENO, STDERR_FILENO);
        for (const auto& [key, value] : TRY(parse())) {
            send(key);
            send(value);
        }
        return {};
    };
    const sys::Answer answer = TRY(sys::run_disposable(work, sys::from_now(patience)));
    if (answer.has_failed_with(ETIMEDOUT))
        return fail(ETIMEDOUT, "Slurm's parser gave no answer in {} s", patience.count());
    if (answer.has_failed_with(ECHILD)) return Trial{std::nullopt, answer.printed};
    if (answer.failure) return Failure(*answer.failure);
    std::vector<Value> values;
    for (size_t at = 0; at + 1 < answer.parts.size(); at += 2)
        values.push_back({answer.parts[at], answer.parts[at + 1]});
    return Trial{std::move(values), answer.printed};
}

}  // namespace

Result<Trial> try_slurm_conf(std::string_view text) {
    return run_trial([&]() -> Result<std::vector<Value>> {
        if (dup2(memfd_create("slurm.conf", MFD_CLOEXEC), STDIN_FILENO) < 0) {
            return fail_errno("cannot make a file in memory");
        }
        TRY(sys::write_all(STDIN_FILENO, text));
        const std::string file(trial_file);
        if (access(file.c_str(), R_OK) != 0) return fail_errno("cannot read {}", file);
        if (slurm_conf_init(file.c_str()) != SLURM_SUCCESS) _exit(EXIT_FAILURE);
        return values_in_force();
    });
}

Result<Trial> try_cgroup_conf(const std::string& slurm_conf) {
    return run_trial([&]() -> Result<std::vector<Value>> {
        setenv("SLURM_CONF", slurm_conf.c_str(), 1);
        slurm_cgroup_conf_init();
        return std::vector<Value>{};
    });
}

}  // namespace cleanstep::slurm
