#include "tests/simulation/history.h"

#include "common/state/timing.h"
#include "tests/simulation/controller.h"
#include "tests/simulation/node.h"
#include "tools/cleanstep/sweep/standing.h"
#include "tools/cleanstep/sweep/sweep.h"

namespace cleanstep::simulation {
namespace {

using slurm::NodeChange;
using state::Phase;
using std::chrono::milliseconds;

constexpr Ms never = INT64_MAX;
constexpr Ms eventful_time = 4 * minute;
constexpr Ms time_to_settle = 90 * minute;
constexpr Ms unkillable_timeout = 10 * second;
// What an admin does later than this before a write, and after the look that it rests on, may be lost.
constexpr Ms allowed_window = 100;

// Someone who reads the node's state and then writes it.
struct Reader {
    unsigned admin_acts_seen = 0;
    Ms answered = 0;
};

class History final : public slurm::Controller {
public:
    History(uint64_t seed, const state::Directory& folder, bool tells_story)
        : time_(seed, tells_story), slurmctld_(time_), node_(time_), folder_(folder) {
        current_node = &node_;
    }
    History(const History&) = delete;
    ~History() override { current_node = nullptr; }

    Outcome play() {
        set_up_site();
        for (Ms jobs = time_.between(1, 3); jobs > 0; --jobs) plan_hang();
        for (Ms acts = time_.between(-1, 3); acts > 0; --acts) at_random([this] { act_as_admin(); });
        if (time_.one_in(4)) at_random([this] { lose_slurmd(time_.one_in(3)); });
        if (time_.one_in(6)) at_random([this] { lose_controller(); });
        if (has_epilog_ && time_.one_in(3)) at_random([this] { end_job(99); });
        time_.after(2 * eventful_time,
                    [this] { node_.sweep_kill_odds = 0, node_.is_sick = is_network_bad_ = false; });

        for (const Ms end = time_.now() + time_to_settle; time_.now() < end && outcome_.violation.empty();) {
            if (node_.slurmd != 0 && sweep_due_ <= time_.now()) sweep();
            const Ms next = std::min({time_.next_event(), node_.slurmd != 0 ? sweep_due_ : never, end});
            time_.pass(std::max<Ms>(next - time_.now(), 0));
        }
        judge_end();
        outcome_.story = std::move(time_.story);
        return outcome_;
    }

private:
    // The sweep's side of the controller.

    Result<slurm::NodeView> look() override {
        slurm::NodeView view;
        TRY(exchange([&] { view = read_as(sweep_reader_); }));
        sweep_reader_.answered = time_.now();
        return view;
    }

    Result<> change(NodeChange change, const std::string& reason) override {
        if (reason.find("cleanstep") != std::string::npos &&
            reason.find_first_of("'\"$`;()[]\\*?&|<>") != std::string::npos) {
            violate("a reason is not harmless in a shell: " + reason);
        }
        const Ms sent = time_.now();
        return exchange([&] {
            write_as(sweep_reader_, sent);
            if (change == NodeChange::undrain) judge_return();
            time_.tell(change == NodeChange::undrain ? "the sweep undrains:" : "the sweep writes:", reason);
            slurmctld_.update(change, reason);
        });
    }

    Result<slurm::JobView> show_job(uint32_t job) override {
        TRY(exchange([] {}));
        const auto step = std::ranges::find(node_.steps, job, [](const Step& its) { return its.lease.job; });
        return slurm::JobView{step == node_.steps.end() || step->has_job_ended};
    }

    Result<bool> has_active_job() override { return false; }

    slurm::SitePolicy policy() override {
        return {node_.health_check != HealthCheck::none ? "/health" : "", false, has_epilog_,
                std::chrono::seconds(unkillable_timeout / second)};
    }

    Ms flight() {
        return is_network_bad_ && time_.one_in(4) ? time_.between(0, 3 * second) : time_.between(0, 3);
    }
    bool is_lost() { return !slurmctld_.is_up || (is_network_bad_ && time_.one_in(10)); }

    Result<> exchange(const std::function<void()>& handle) {
        node_.interrupt(flight());
        if (is_lost()) return fail(EIO, "the request was lost");
        handle();
        node_.interrupt(flight());
        return is_lost() ? fail(EIO, "the reply was lost") : Result<>{};
    }

    slurm::NodeView read_as(Reader& reader) {
        last_reading_ = time_.now();
        reader.admin_acts_seen = admin_acts_;
        return slurmctld_.view();
    }

    void write_as(const Reader& reader, Ms sent) {
        if (reader.admin_acts_seen == admin_acts_ || sent - reader.answered > allowed_window) return;
        time_.tell("an admin acted within one message's flight");
        admin_wants_it_out_ = false;
        may_stay_out_ = true;
    }

    // The two things that must hold.

    void violate(const std::string& what) {
        time_.tell("VIOLATION:", what);
        if (outcome_.violation.empty()) outcome_.violation = what;
    }

    void judge_return() {
        if (!slurmctld_.view().drained) return;
        outcome_.was_returned = true;
        const bool is_checked =
            node_.health_check != HealthCheck::none || !node_.settings.resume_check.value.empty();
        const auto is_long_stuck = [&](const Step& step) {
            const Ms killed = step.lease.phase_began.time_since_epoch() / milliseconds(1);
            return step.is_stuck && killed + unkillable_timeout + 3 * second < sweep_began_;
        };
        if (admin_wants_it_out_) violate("an admin's drain was undone");
        if (std::ranges::any_of(node_.steps, is_long_stuck)) violate("a dirty node was returned");
        if (script_failed_ < sweep_reader_.answered) violate("a failed script was passed over");
        if (is_checked && node_.is_sick && fell_sick_ < sweep_began_) violate("a sick node was returned");
        if (!node_.settings.auto_resume.value) violate("AutoResume=no was passed over");
    }

    void judge_end() {
        const slurm::NodeView node = slurmctld_.view();
        if (admin_wants_it_out_ && !node.drained && !node.failed) violate("an admin's drain is gone");
        outcome_.kept_admins_drain = admin_wants_it_out_;
        if (admin_wants_it_out_ && !may_stay_out_ && !node.reason.starts_with("ticket"))
            violate("an admin's reason is gone");
        // Slurm keeps such a node down by itself, or 22.05 does not say why it is.
        const bool stays_down =
            node.down && (slurmctld_.return_to_service == 0 || node_.boots > 1 || slurmctld_.series < 2302);
        if (admin_wants_it_out_ || may_stay_out_ || stays_down) return;
        outcome_.had_to_return = outcome_.was_returned;
        if (node.drained) violate("a clean node stays out: " + node.reason);
        if (node_.custody || !node_.open_incidents.empty() || !node_.timers.empty())
            violate("records stay open");
    }

    // The warden.

    void wake_warden(Ms delay = 0) { sweep_due_ = std::min(sweep_due_, time_.now() + delay); }

    void sweep() {
        sweep_due_ = never;
        watched_.clear();
        sweep_began_ = time_.now();
        node_.must_kill_sweep = false;
        state::FollowUp next{.watch = {}, .due = {}, .retry = true};
        try {
            const auto tell = [&](const state::Notice& notice) { time_.tell("  sweep:", notice.text); };
            next = sweep::run(folder_, *this, {"n1"}, tell).value();
        } catch (const SweepKilled&) {
            time_.tell("the sweep is killed");
        }
        time_.pass(100);
        retry_ = next.retry ? std::clamp(2 * retry_, second, minute) : 0;
        if (next.retry) wake_warden(retry_);
        if (next.due) wake_warden((*next.due - sys::Clock::now()) / milliseconds(1));
        for (const Step& step : node_.steps) {
            if (std::ranges::count(next.watch, step.stuck_pid()) == 0) continue;
            step.is_stuck ? watched_.push_back(step.stuck_pid()) : wake_warden();
        }
    }

    // What happens.

    void at_random(std::function<void()> event) {
        const bool is_near_a_timer = !timer_times_.empty() && time_.one_in(2);
        const Ms near =
            is_near_a_timer
                ? timer_times_.at(static_cast<size_t>(time_.between(0, std::ssize(timer_times_) - 1)))
                : 0;
        time_.after(
            is_near_a_timer ? near + time_.between(-2 * second, 4 * second) : time_.between(0, eventful_time),
            std::move(event));
    }

    void set_up_site() {
        has_epilog_ = !time_.one_in(3);
        has_site_program_ = time_.one_in(3);
        is_network_bad_ = time_.one_in(4);
        node_.health_check = static_cast<HealthCheck>(time_.between(0, 2));
        if (time_.one_in(3)) node_.settings.resume_check.value = "/check --quick";
        node_.settings.auto_resume.value = !time_.one_in(20);
        node_.settings.max_resumes_per_day.value = 100;
        node_.has_slow_disk = time_.one_in(4);
        node_.sweep_kill_odds = time_.one_in(3) ? time_.between(15, 100) : 0;
        const bool has_no_verdict =
            node_.health_check == HealthCheck::always_passing && node_.settings.resume_check.value.empty();
        may_stay_out_ = has_no_verdict || !node_.settings.auto_resume.value;
        time_.tell("Slurm",
                   sys::format("{}, ReturnToService={}", slurmctld_.series, slurmctld_.return_to_service));
    }

    void plan_hang() {
        Step& step = node_.steps.emplace_back();
        const auto job = static_cast<uint32_t>(node_.steps.size());
        step.lease = {.job = job,
                      .job_name = "",
                      .step = "batch",
                      .manager = static_cast<pid_t>(100 * job),
                      .manager_start_ticks = job,
                      .unkillable_program = "",
                      .boot_id = "1",
                      .created = time_.now() / second,
                      .cgroup = {{cgroup::Version::v2, ""}, "", sys::format("/job_{}/step_batch", job)},
                      .phase = Phase::running,
                      .phase_began = {},
                      .deadline = {}};
        step.is_from_before_rollout = time_.one_in(12);
        step.has_lease = !step.is_from_before_rollout;
        step.hang = static_cast<Step::Hang>(time_.between(0, step.has_lease ? 3 : 1));

        // One dead server hangs jobs together. scancel JOB.STEP kills a step long before its job ends.
        const Ms killed = time_.between(0, time_.one_in(2) ? 3 * second : minute);
        const Ms job_ends =
            killed +
            (step.hang != Step::Hang::slurmstepd && time_.one_in(5) ? time_.between(0, 100 * second) : 0);
        const Ms fires = (job_ends + unkillable_timeout) / second * second + second;
        const Ms released = time_.one_in(4) ? fires + time_.between(-second, 3 * second)
                                            : time_.between(killed, eventful_time);
        timer_times_.push_back(fires);
        time_.after(killed, [this, &step] { kill(step); });
        time_.after(job_ends, [this, &step] {
            step.has_job_ended = true, ++slurmctld_.completing_jobs, complete_if_gone(step);
        });
        time_.after(fires, [this, &step] { fire_timer(step); });
        time_.after(released, [this, &step] { release(step); });
        if (step.hang != Step::Hang::slurmstepd && time_.one_in(10))
            at_random([this, &step] { end_slurmstepd(step); });
    }

    void kill(Step& step) {
        if (node_.boots > 1 || !step.has_slurmstepd) return;
        time_.tell("a step hangs:", sys::format("job {}, kind {}, lease {}", step.lease.job,
                                                static_cast<int>(step.hang), step.has_lease));
        step.is_stuck = true;
        // It has no hook, so a drain of Slurm's may be its own.
        may_stay_out_ = may_stay_out_ || step.is_from_before_rollout;
        step.lease.phase = step.hang == Step::Hang::slurmstepd ? Phase::ending : Phase::killing;
        step.lease.phase_began = sys::Clock::now();
        step.lease.deadline = sys::from_now(milliseconds(unkillable_timeout));
        time_.after((*state::attention_time(step.lease) - sys::Clock::now()) / milliseconds(1),
                    [this, &step] {
                        if (step.has_lease) wake_warden();
                    });
        if (node_.is_sick || !time_.one_in(3)) return;
        node_.is_sick = true;
        fell_sick_ = time_.now();
        time_.after(time_.between(0, 2 * eventful_time), [this] { node_.is_sick = false; });
    }

    void release(Step& step) {
        time_.tell("the hang ends:", step.lease.id());
        step.is_stuck = false;
        if (std::ranges::count(watched_, step.stuck_pid()) != 0) wake_warden();
        if (!step.is_timer_at_work) end_slurmstepd(step);
    }

    void end_slurmstepd(Step& step) {
        if (!std::exchange(step.has_slurmstepd, false)) return;
        time_.tell("slurmstepd ends:", step.lease.id());
        if (step.has_lease) wake_warden();
        if (!step.is_stuck && step.lease.phase != Phase::running) step.has_lease = false;
        complete_if_gone(step);
    }

    void complete_if_gone(const Step& step) {
        if (!step.has_job_ended || step.has_slurmstepd) return;
        --slurmctld_.completing_jobs;
        end_job(step.lease.job);
    }

    void end_job(uint32_t job) {
        ++slurmctld_.completing_jobs;
        run_epilog(job);
    }

    // The controller repeats its request until a slurmd has seen the epilog through.
    void run_epilog(uint32_t job) {
        if (node_.slurmd == 0) return time_.after(5 * second, [this, job] { run_epilog(job); });
        if (!has_epilog_) return void(--slurmctld_.completing_jobs);
        const size_t at = node_.script_runs.size();
        node_.script_runs.push_back({job, state::ScriptKind::epilog, "all", node_.slurmd, time_.now()});
        time_.after(time_.between(1, time_.one_in(4) ? minute : second), [this, job, at] {
            state::ScriptRun& run = node_.script_runs.at(at);
            if (run.pid != node_.slurmd) return run_epilog(job);
            run.ended_ms = time_.now();
            run.status = time_.one_in(10) ? 256 : 0;
            time_.tell("an epilog ends with", std::to_string(run.status));
            --slurmctld_.completing_jobs;
            if (run.status == 0) return;
            node_.open_scripts.push_back({job, run.kind, run.started_ms, {}, true});
            wake_warden(100);
            script_failed_ = std::min(script_failed_, time_.now());
            may_stay_out_ = true;
            slurmctld_.drain_for_error("Epilog error");
        });
    }

    state::FiredTimer& timer_of(const Step& step) {
        return *std::ranges::find(node_.timers, step.lease.file_name(), &state::FiredTimer::lease_name);
    }

    void fire_timer(Step& step) {
        if (!step.is_stuck || !step.has_slurmstepd) return;
        time_.tell("Slurm's timer fires:", step.lease.id());
        step.is_timer_at_work = true;
        if (step.is_from_before_rollout) return drain_as_slurm(step, {admin_acts_, time_.now()});
        node_.timers.push_back({step.lease.file_name(), true, std::nullopt, step.lease});
        wake_warden(1100);
        const Ms program = has_site_program_ ? time_.between(0, 30) * second : 0;
        time_.after(program + 975 + flight(), [this, &step, boots = node_.boots] {
            if (boots != node_.boots) return;
            Reader hook;
            const slurm::NodeView view = read_as(hook);
            time_.after(flight(), [this, &step, boots, hook, view, is_blind = is_lost()] {
                if (boots == node_.boots) end_hook(step, is_blind ? std::nullopt : std::optional(view), hook);
            });
        });
    }

    void end_hook(Step& step, const std::optional<slurm::NodeView>& view, Reader hook) {
        time_.tell("the hook saw", view ? view->reason + (view->drained ? " (drained)" : "") : "nothing");
        hook.answered = view ? time_.now() : 0;
        timer_of(step).is_hook_running = false;
        last_sighting_ = time_.now();
        if (view) timer_of(step).sighting = {*view, time_.now()};
        may_stay_out_ = may_stay_out_ || !view;
        wake_warden(100);
        time_.after(time_.between(1, 25), [this, &step, hook] { drain_as_slurm(step, hook); });
    }

    void drain_as_slurm(Step& step, const Reader& hook) {
        if (!step.has_slurmstepd) return;
        time_.after(flight(), [this, &step, hook, sent = time_.now()] {
            if (!is_lost()) {
                if (!step.is_from_before_rollout) write_as(hook, sent);
                // Its drain passes for that of a step whose hook has just looked.
                if (step.is_from_before_rollout &&
                    time_.now() <= last_sighting_ + (sweep::seconds_to_drain + 1) * second)
                    admin_wants_it_out_ = false;
                // This wipes out why it is down.
                may_stay_out_ = may_stay_out_ || slurmctld_.view().down;
                time_.tell("Slurm drains for", step.lease.id());
                slurmctld_.update(NodeChange::drain, slurmctld_.reason_of_timer(step.lease.job));
                // A drain that arrives after its sender has died is one that no sweep can wait for.
                may_stay_out_ = may_stay_out_ || !step.has_slurmstepd;
            }
            time_.after(flight(), [this, &step] {
                step.is_timer_at_work = false;
                const bool waits_on =
                    step.hang == Step::Hang::slurmstepd || (slurmctld_.series >= 2511 && time_.one_in(2));
                if (!step.is_stuck || !waits_on) end_slurmstepd(step);
            });
        });
    }

    void act_as_admin() {
        if (!slurmctld_.is_up) return;
        ++admin_acts_;
        // Readings within one second cannot be put in order, and the one that shows a drain counts.
        may_stay_out_ = may_stay_out_ || (admin_wants_it_out_ && time_.now() - last_reading_ <= second);
        const Ms choice = time_.between(0, 5);
        admin_wants_it_out_ = choice < 4;
        time_.tell("an admin", admin_wants_it_out_ ? "takes the node out" : "resumes the node");
        if (admin_wants_it_out_) {
            return slurmctld_.update(choice == 0 ? NodeChange::fail : NodeChange::drain,
                                     sys::format("ticket {}", admin_acts_));
        }
        slurmctld_.resume();
        script_failed_ = never;
    }

    void lose_slurmd(bool reboots) {
        const Ms away = time_.between(second, 2 * minute);
        time_.tell(reboots ? "the node reboots" : "slurmd dies");
        node_.slurmd = 0;
        slurmctld_.miss_slurmd(false);
        if (away > minute) time_.after(minute, [this] { give_up_on_slurmd(); });
        time_.after(away, [this, reboots] {
            time_.tell("slurmd is back");
            node_.slurmd = 11;
            slurmctld_.hear_from_slurmd(reboots);
            wake_warden();
        });
        if (!reboots) return;
        ++node_.boots;
        node_.boot_ms = time_.now();
        node_.must_kill_sweep = true;
        for (state::FiredTimer& timer : node_.timers)
            may_stay_out_ |= std::exchange(timer.is_hook_running, false);
        for (Step& step : node_.steps) {
            const bool has_lease = step.has_lease;
            step.is_stuck = step.is_timer_at_work = false;
            end_slurmstepd(step);
            step.has_lease = has_lease;
        }
    }

    void give_up_on_slurmd() {
        // Appending gives a reason a new time, so that no hook vouches for it any more.
        may_stay_out_ =
            may_stay_out_ || sweep::drainer_of(slurmctld_.view(), {}) == sweep::Drainer::slurms_timer;
        slurmctld_.miss_slurmd(true);
    }

    void lose_controller() {
        time_.tell("the controller stops");
        slurmctld_.is_up = false;
        time_.after(time_.between(second, minute), [this] { slurmctld_.is_up = true; });
    }

    Timeline time_;
    Slurmctld slurmctld_;
    Node node_;
    const state::Directory& folder_;
    Outcome outcome_;

    bool has_epilog_ = false;
    bool has_site_program_ = false;
    bool is_network_bad_ = false;
    std::vector<Ms> timer_times_;

    Ms sweep_due_ = never;
    Ms sweep_began_ = 0;
    Ms retry_ = 0;
    std::vector<pid_t> watched_;
    Reader sweep_reader_;
    Ms last_sighting_ = 0;
    Ms last_reading_ = 0;

    // The truth, which the sweep never sees.
    unsigned admin_acts_ = 0;
    bool admin_wants_it_out_ = false;
    bool may_stay_out_ = false;  // there can be no proof
    Ms script_failed_ = never;
    Ms fell_sick_ = 0;
};

}  // namespace

Outcome play(uint64_t seed, const state::Directory& folder, bool tells_story) {
    return History(seed, folder, tells_story).play();
}

}  // namespace cleanstep::simulation
