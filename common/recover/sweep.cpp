#include "common/recover/sweep.h"

#include <map>

#include "common/recover/incidents.h"
#include "common/recover/resume_check.h"
#include "common/sys/process.h"

namespace cleanstep::recover {
namespace {

using namespace std::chrono_literals;

// As long as slurmd gives HealthCheckProgram.
constexpr auto check_patience = 60s;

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

    Result<bool> has_job_ended(uint32_t job) override {
        if (!ended_.contains(job)) ended_[job] = TRY(send([&] { return real_.has_job_ended(job); }));
        return ended_.at(job);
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
    std::map<uint32_t, bool> ended_;
    std::optional<std::string> failure_;
};

// Yields true to have ResumeCheck run.
bool run_pass(Pass& pass, std::optional<bool> check) {
    const auto wants_check = [&]() -> Result<bool> {
        TRY(tend_steps(pass));
        // The diagnosis is on disk before the wait for the controller.
        if (pass.has_news) pass.ledger.save();
        return tend_node(pass, check);
    }();
    if (!wants_check) {
        pass.follow_up.retry = true;
        if (wants_check.error().code != ECANCELED) pass.ledger.error(wants_check.error().message);
    }
    pass.ledger.save();
    return wants_check.value_or(false);
}

bool check_node(const Pass& pass) {
    const std::string program = resume_check_of(pass);
    const Result<> outcome = run_resume_check(program, pass.options.node, sys::from_now(check_patience));
    const std::string text = sys::format("ResumeCheck {} {}", sys::printable(program),
                                         outcome ? "passed" : "failed: " + outcome.error().message);
    pass.ledger.info(text);
    for (state::Incident& incident : pass.ledger.incidents) {
        if (incident.cleared_ms && !incident.closed_ms) Ledger::append(incident, text);
    }
    return outcome.has_value();
}

// Watching one that has exited, but is not reaped yet, would start sweep after sweep.
FollowUp without_exited(FollowUp follow_up) {
    const auto has_exited = [](pid_t pid) {
        const auto process = sys::Process::open(pid);
        return process ? process->await_exit(sys::Clock::now()).value_or(false) : process.error().is_gone();
    };
    if (std::erase_if(follow_up.watch, has_exited) != 0) follow_up.again_within(500ms);
    return follow_up;
}

}  // namespace

Result<FollowUp> sweep(const state::Directory& directory, slurm::Controller& controller,
                       const SweepOptions& options, const NoticeSink& sink) {
    // A lock on the directory itself needs no free space.
    const auto lock =
        sys::Flock::acquire(TRY(sys::open_directory(directory.fd(), ".")), sys::from_now(2 * check_patience));
    if (!lock)
        return fail(lock.error().code, "cannot take turns with another sweep: {}", lock.error().message);
    Ledger ledger(directory, options.dry_run, sink);
    TRY(ledger.load());

    SparingController sparing(controller, ledger.counters);
    Pass first{ledger, sparing, options};
    for (const state::SettingProblem& problem : first.settings.problems) ledger.error(problem.describe());
    const bool wants_check = run_pass(first, std::nullopt);
    if (wants_check && options.dry_run) {
        ledger.info(sys::format("would run ResumeCheck {}, and return the node to service if it passes",
                                sys::printable(resume_check_of(first))));
    }
    if (options.dry_run || (!wants_check && first.hurried.empty())) return without_exited(first.follow_up);

    // Both take time, and the check may itself drain the node, so everything is looked at again.
    finish_diagnoses(first);
    const std::optional<bool> passed = wants_check ? std::optional(check_node(first)) : std::nullopt;
    Pass second{ledger, sparing, options};
    if (run_pass(second, passed)) second.follow_up.again_within(0s);
    return without_exited(second.follow_up);
}

}  // namespace cleanstep::recover
