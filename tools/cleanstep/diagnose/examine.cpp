#include "tools/cleanstep/diagnose/examine.h"

#include <algorithm>
#include <map>
#include <thread>

#include "common/sys/disposable.h"
#include "tools/cleanstep/diagnose/json.h"
#include "tools/cleanstep/diagnose/probe.h"
#include "tools/cleanstep/diagnose/survey.h"

namespace cleanstep::diagnose {
namespace {

// Each probe has a thread, so that one that blocks delays no other, and reports as it learns more.
Result<> probe_all(const std::vector<Subject>& subjects, const sys::Send& send) {
    const auto report = [&](const Evidence& evidence) { send(Json(classify(evidence)).dump()); };
    std::vector<std::jthread> probes;
    for (const Subject& subject : subjects) {
        for (const Evidence& evidence : subject.threads) {
            const auto work = [&] { probe(subject.diagnosis.pid, evidence, report); };
            try {
                probes.emplace_back(work);
            } catch (const std::system_error&) {
                work();
            }
        }
    }
    return {};
}

// By thread id. A thread whose probe told nothing is judged by its status.
Result<std::map<pid_t, Thread>> judge_threads(const std::vector<Subject>& subjects, sys::Deadline deadline) {
    std::map<pid_t, Thread> threads;
    for (const Subject& subject : subjects) {
        for (const Evidence& evidence : subject.threads) threads[evidence.id] = classify(evidence);
    }
    if (threads.empty()) return threads;
    const sys::Answer answer =
        TRY(sys::run_disposable(std::bind_front(probe_all, std::cref(subjects)), deadline));
    for (const std::string& part : answer.parts) {
        const auto thread = Json::parse(part).get<Thread>();
        threads[thread.id] = thread;
    }
    return threads;
}

void add_or_count(Thread thread, std::vector<Thread>& threads) {
    const auto alike =
        std::ranges::find_if(threads, [&](const Thread& known) { return known.waits_like(thread); });
    if (alike == threads.end()) {
        threads.push_back(std::move(thread));
    } else {
        ++alike->count;
    }
}

bool is_held(const Thread& thread) {
    return thread.state == 'D' || (thread.state != 'R' && !thread.subsystem.empty());
}

}  // namespace

Result<std::vector<Diagnosis>> examine(std::span<const pid_t> pids, sys::Deadline deadline) {
    std::vector<Subject> subjects = survey(pids, sys::from_now((deadline - sys::Clock::now()) / 2));
    std::map<pid_t, Thread> threads = TRY(judge_threads(subjects, deadline));

    std::vector<Diagnosis> diagnoses;
    for (Subject& subject : subjects) {
        Diagnosis& diagnosis = diagnoses.emplace_back(std::move(subject.diagnosis));
        for (const Evidence& evidence : subject.threads)
            add_or_count(threads[evidence.id], diagnosis.threads);
        std::ranges::stable_sort(diagnosis.threads, tells_more);
    }
    std::ranges::stable_sort(diagnoses, tells_more,
                             [](const Diagnosis& one) -> const Thread& { return one.threads.front(); });
    return diagnoses;
}

Result<std::vector<pid_t>> find_blocked_in_kernel(std::span<const pid_t> pids, sys::Clock::duration watch) {
    const sys::Deadline patience = sys::from_now(std::chrono::seconds(2));
    // One at a time, so that each gets all its threads looked at.
    std::vector<Subject> subjects;
    for (const pid_t pid : pids) std::ranges::move(survey({&pid, 1}, patience), std::back_inserter(subjects));
    const sys::Deadline end = sys::from_now(watch);
    std::map<pid_t, Thread> threads = TRY(judge_threads(subjects, std::max(end, patience)));

    std::vector<pid_t> blocked;
    for (const Subject& subject : subjects) {
        const auto stays_put = [&](const Evidence& before) {
            if (!is_held(threads[before.id])) return false;
            std::this_thread::sleep_until(end);
            const auto after = sys::read_status(subject.diagnosis.pid, before.id);
            return after && after->state != 'R' && after->context_switches == before.status.context_switches;
        };
        if (std::ranges::any_of(subject.threads, stays_put)) blocked.push_back(subject.diagnosis.pid);
    }
    return blocked;
}

}  // namespace cleanstep::diagnose
