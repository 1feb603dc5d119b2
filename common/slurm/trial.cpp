#include "common/slurm/trial.h"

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

// The helper writes Slurm's log, then one of these, then any values or the cause.
constexpr std::string_view accepted{"\0+", 2};
constexpr std::string_view failed{"\0-", 2};

std::vector<Value> parse_values(std::string_view lines) {
    std::vector<Value> values;
    for (const std::string_view line : sys::split(lines, '\n')) {
        const size_t equals = line.find('=');
        values.push_back({std::string(line.substr(0, equals)), std::string(line.substr(equals + 1))});
    }
    return values;
}

Result<Trial> run_trial(const std::function<Result<std::vector<Value>>()>& parse) {
    const auto work = [&](int output) {
        dup2(output, STDERR_FILENO);
        const auto values = parse();
        std::string answer = values ? std::string(accepted) : std::string(failed) + values.error().message;
        if (values) {
            for (const Value& each : *values) answer += each.key + '=' + each.value + '\n';
        }
        std::ignore = sys::write_all(output, answer);
    };
    const sys::DisposableOutput output = TRY(sys::run_disposable(work, sys::from_now(patience)));
    if (output.timed_out) return fail(ETIMEDOUT, "Slurm's parser gave no answer in {} s", patience.count());

    const std::string log = output.text.substr(0, output.text.find('\0'));
    const std::string_view answer = std::string_view(output.text).substr(log.size());
    if (answer.starts_with(failed)) return fail(EIO, "{}", answer.substr(failed.size()));
    if (!answer.starts_with(accepted)) return Trial{std::nullopt, log};
    return Trial{parse_values(answer.substr(accepted.size())), log};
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
