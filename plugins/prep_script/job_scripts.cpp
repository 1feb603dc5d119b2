#include "plugins/prep_script/job_scripts.h"

#include <sys/wait.h>
#include <unistd.h>

#include <functional>

#include "common/slurm/entry.h"
#include "common/state/history.h"
#include "common/state/open_script.h"
#include "common/sys/file.h"
#include "plugins/prep_script/script.h"

namespace cleanstep::prep {
namespace {

using state::ScriptRun;

// A job must run even on a full or broken spool, so a failure here is logged and goes no further.
class Recorder {
public:
    explicit Recorder(const Request& request)
        : job_(cs_prep_job_id(request.job)), user_(cs_prep_job_user(request.job)), kind_(request.kind) {}

    [[nodiscard]] ScriptRun describe(std::string_view name, pid_t pid = getpid()) const {
        return {
            .job = job_, .kind = kind_, .name = std::string(name), .pid = pid, .started_ms = sys::now_ms()};
    }

    ScriptRun begin(std::string_view name, pid_t pid = getpid()) {
        ScriptRun run = describe(name, pid);
        record(run);
        return run;
    }

    void end(ScriptRun run, int status, std::string_view output = "", int64_t time_ms = sys::now_ms()) {
        run.ended_ms = time_ms;
        run.status = status < 0 ? W_EXITCODE(1, 0) : status;
        run.last_line = sys::last_line(output);
        record(run);
    }

    // Has the warden look in if the whole is slow, or fails.
    ScriptRun begin_whole(std::chrono::seconds timeout) {
        ScriptRun whole = begin(state::all_scripts);
        open_ = {job_, kind_, whole.started_ms, timeout};
        write([&] { return begin_open_script(*directory_, open_); });
        return whole;
    }

    void end_whole(const ScriptRun& whole, int status, std::string_view output) {
        end(whole, status, output);
        write([&] {
            return (status == 0 ? state::remove_open_script : state::fail_open_script)(*directory_, open_);
        });
    }

    void note_release(const std::string& words) {
        write([&] {
            return append_history(*directory_,
                                  {state::Deed::script_released, job_, "", name_of(kind_), user_, words});
        });
    }

private:
    void record(const ScriptRun& run) {
        write([&] { return append_script_run(*directory_, run); });
    }

    void write(const std::function<Result<>()>& change) {
        const auto recorded = [&]() -> Result<> {
            if (!directory_) directory_ = TRY(state::Directory::create(cs_spool_directory(), cs_node_name()));
            return change();
        }();
        if (!recorded && !std::exchange(has_failed_, true)) {
            slurm::log_error("cannot record the {} of job {}: {}", name_of(kind_), job_,
                             recorded.error().message);
        }
    }

    uint32_t job_;
    uid_t user_;
    state::ScriptKind kind_;
    std::optional<state::Directory> directory_;
    state::OpenScript open_;
    bool has_failed_ = false;
};

// Slurm runs the matches of each pattern in reverse order, and no script at all if one pattern has none.
Result<std::vector<std::string>> list_scripts(const std::vector<std::string>& patterns) {
    std::vector<std::string> paths;
    for (const std::string& pattern : patterns) {
        const std::vector<std::string> matches = TRY(sys::expand_pattern(pattern));
        if (matches.empty()) return fail(ENOENT, "no file matches {}", sys::printable(pattern));
        paths.insert(paths.end(), matches.rbegin(), matches.rend());
    }
    return paths;
}

int run_script(const Request& request, const std::string& path, const Handover& handover,
               Recorder& recorder) {
    const std::chrono::seconds timeout(cs_script_timeout(request.is_epilog()));
    auto script = Script::start(recorder.describe(path), handover.environment, timeout);
    const ScriptRun run = recorder.begin(path, script ? script->pid() : 0);
    const Result<int> ended = script ? script->finish() : Failure(script.error());
    const int status = ended.value_or(W_EXITCODE(127, 0));
    const std::string& output = ended ? script->output() : ended.error().message;
    recorder.end(run, status, output);
    if (script && !script->release().empty()) recorder.note_release(script->release());
    cs_log_script_outcome(std::string(name_of(request.kind)).c_str(), status, output.c_str());
    return status;
}

Result<int> run_scripts(const Request& request, const Handover& handover, Recorder& recorder) {
    for (const std::string& path : TRY(list_scripts(handover.patterns))) {
        if (const int status = run_script(request, path, handover, recorder); status != 0) return status;
    }
    return 0;
}

Result<int> run_hooks_and_scripts(const Request& request, Recorder& recorder) {
    const ScriptRun hooks = recorder.describe(state::spank_hooks);
    StockCall stock(request);
    const std::optional<Handover> handover = TRY(stock.start());
    if (!handover) {
        const int status = stock.await_outcome();
        if (cs_scripts_in_force(request.is_epilog()).count == 0) recorder.end(hooks, status);
        return status;
    }

    const int64_t hooks_ended_ms = sys::now_ms();
    const Result<int> of_scripts = run_scripts(request, *handover, recorder);
    const bool has_hooks = cs_has_spank_hook(request.is_epilog());
    const int of_hooks = has_hooks ? stock.await_outcome() : 0;
    if (has_hooks) recorder.end(hooks, of_hooks, "", hooks_ended_ms);
    if (!of_scripts) return Failure(of_scripts.error());
    return *of_scripts != 0 ? *of_scripts : of_hooks;
}

}  // namespace

Result<int> run_job_scripts(const Request& request) {
    if (!has_anything_to_run(request)) return slurm::success;
    Recorder recorder(request);
    const ScriptRun whole =
        recorder.begin_whole(std::chrono::seconds(cs_script_timeout(request.is_epilog())));
    const Result<int> outcome = run_hooks_and_scripts(request, recorder);
    recorder.end_whole(whole, outcome.value_or(slurm::failure), outcome ? "" : outcome.error().message);
    if (outcome) return *outcome;
    return fail(outcome.error().code, "the {} of job {} cannot run: {}", name_of(request.kind), whole.job,
                outcome.error().message);
}

}  // namespace cleanstep::prep
