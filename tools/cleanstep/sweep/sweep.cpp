#include "tools/cleanstep/sweep/sweep.h"

#include <map>

#include "tools/cleanstep/sweep/incidents.h"
#include "tools/cleanstep/sweep/proofs.h"

namespace cleanstep::sweep {
namespace {

using namespace std::chrono_literals;

// As long as slurmd gives HealthCheckProgram.
constexpr auto check_patience = 60s;
// File servers come back in stages.
constexpr std::chrono::milliseconds first_check_retry = 4s;
constexpr std::chrono::milliseconds rarest_check_retry = 5min;

// Counts messages, asks about each job once, and sends nothing more after a failure: every try can take
// MessageTimeout, and adds to the load of a controller that is struggling.
class SparingController final : public slurm::Controller {
public:
    SparingController(slurm::Controller& real, state::Counters& counters)
        : real_(real), counters_(counters) {}

    Result<slurm::NodeView> look() override {
        return send([&] { return real_.look(); });
    }

    Result<> change(slurm::NodeChange change, const std::string& reason) override {
        return send([&] { return real_.change(change, reason); });
    }

    Result<slurm::JobView> show_job(uint32_t job) override {
        if (!jobs_.contains(job)) jobs_[job] = TRY(send([&] { return real_.show_job(job); }));
        return jobs_.at(job);
    }

    Result<bool> has_active_job() override {
        return send([&] { return real_.has_active_job(); });
    }

    slurm::SitePolicy policy() override { return real_.policy(); }

private:
    template <typename Request>
    std::invoke_result_t<Request> send(Request request) {
        if (failure_) return Failure(Error{ECANCELED, *failure_});
        ++counters_.controller_messages;
        auto answer = request();
        if (!answer) {
            ++counters_.controller_failures;
            failure_ = answer.error().message;
        }
        return answer;
    }

    slurm::Controller& real_;
    state::Counters& counters_;
    std::map<uint32_t, slurm::JobView> jobs_;
    std::optional<std::string> failure_;
};

// Yields true to have ResumeCheck run.
bool run_pass(Pass& pass, std::optional<bool> checked) {
    const auto wants_check = [&]() -> Result<bool> {
        TRY(tend_steps(pass));
        TRY(tend_scripts(pass));
        TRY(tend_containers(pass));
        // The diagnosis is on disk before the wait for the controller.
        if (pass.has_news) pass.ledger.save();
        const bool is_check_due = TRY(tend_node(pass, checked));
        TRY(release_epilogs(pass));
        TRY(explain_script_failures(pass));
        return is_check_due;
    }();
    if (!wants_check) {
        pass.follow_up.retry = true;
        if (wants_check.error().code != ECANCELED) pass.ledger.error(wants_check.error().message);
    }
    write_history(pass);
    pass.ledger.save();
    return wants_check.value_or(false);
}

bool check_node(const Pass& pass) {
    const std::vector<std::string> command = check_command(pass);
    const Result<> outcome = run_check(command, pass.options.node, sys::from_now(check_patience));
    const std::string text = sys::format("the check {} {}", sys::printable(command.front()),
                                         outcome ? "passed" : "failed: " + outcome.error().message);
    pass.ledger.info(text);
    for (state::Incident& incident : pass.ledger.incidents) {
        if (incident.cleared_ms && !incident.closed_ms) Ledger::append(incident, text);
    }
    if (!outcome) {
        state::Custody& custody = *pass.ledger.custody;
        const Duration pause = first_check_retry * (1 << std::min(custody.failed_checks++, 10U));
        custody.check_due_ms =
            now_ms() + state::jittered(std::min<Duration>(pause, rarest_check_retry)) / 1ms;
    }
    return outcome.has_value();
}

}  // namespace

Result<FollowUp> run(const state::Directory& directory, slurm::Controller& controller,
                     const SweepOptions& options, const NoticeSink& sink) {
    // A lock on the directory itself needs no free space.
    const auto lock =
        sys::Flock::acquire(TRY(sys::open_directory(directory.fd(), ".")), sys::from_now(2 * check_patience));
    if (!lock)
        return fail(lock.error().code, "cannot take turns with another sweep: {}", lock.error().message);
    Ledger ledger(directory, options.dry_run, sink);
    TRY(ledger.load());

    SparingController sparing(controller, ledger.counters);
    const Boot boot = TRY(read_boot());
    Pass first{ledger, sparing, options, boot};
    for (const state::SettingProblem& problem : first.settings.problems) ledger.error(problem.describe());
    const bool wants_check = run_pass(first, std::nullopt);
    if (wants_check && options.dry_run) {
        ledger.info(sys::format("would run {}, and return the node to service if it passes",
                                sys::printable(check_command(first).front())));
    }
    if (options.dry_run || (!wants_check && first.hurried.empty())) return first.follow_up;

    // Both take time, and the check may itself drain the node, so everything is looked at again.
    finish_diagnoses(first);
    const std::optional<bool> passed = wants_check ? std::optional(check_node(first)) : std::nullopt;
    Pass second{ledger, sparing, options, boot};
    // A pass says nothing for another check that the settings have come to name meanwhile.
    const bool is_same_check = check_command(second) == check_command(first);
    if (run_pass(second, is_same_check ? passed : std::nullopt)) second.follow_up.again_within(0s);
    return second.follow_up;
}

}  // namespace cleanstep::sweep
