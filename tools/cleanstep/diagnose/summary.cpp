#include "tools/cleanstep/diagnose/summary.h"

#include "common/sys/text.h"
#include "tools/cleanstep/diagnose/stack.h"

namespace cleanstep::diagnose {
namespace {

// Each part has its own cap, so that a long one cannot push out the rest.
std::string capped(std::string_view text, size_t limit) {
    constexpr std::string_view ellipsis = "...";
    std::string whole = sys::printable(text);
    if (whole.size() <= limit) return whole;
    std::string start;
    for (const char byte : text) {
        const std::string escaped = sys::printable({&byte, 1});
        if (start.size() + escaped.size() + ellipsis.size() > limit) break;
        start += escaped;
    }
    return start.append(ellipsis);
}

std::string in_words(const std::string& point, const std::string& type, const std::string& source) {
    return sys::format("{} ({}{}{})", point, type, source.empty() ? "" : " ", source);
}

std::string culprit(const Thread& thread) {
    if (!thread.mount) return sys::format("an unknown {} mount", capped(thread.subsystem, 24));
    const Mount& mount = *thread.mount;
    return (thread.candidates.empty() ? "" : "a path through ") +
           in_words(capped(mount.point, 60), capped(mount.type, 24), capped(mount.source, 48));
}

std::string place_in_slurmstepd(const Thread& thread) {
    if (const auto call = find_plugin_call(thread.user_stack)) {
        return sys::format("the plugin {}{}", capped(call->file, 60),
                           call->function.empty() ? "" : sys::format(" ({})", capped(call->function, 48)));
    }
    const auto call = find_slurm_call(thread.user_stack);
    return call ? capped(call->function, 48) : "Slurm";
}

}  // namespace

std::string summarize(std::span<const Diagnosis> diagnoses) {
    if (diagnoses.empty()) return "cause unknown";
    const Diagnosis& process = diagnoses.front();
    const Thread thread = process.threads.empty() ? Thread{} : process.threads.front();
    const std::string name = process.name.empty() ? "a process" : capped(process.name, 24);
    switch (thread.cause) {
        case Cause::network_file_system:
        case Cause::fuse:
        case Cause::local_file_system:
            return sys::format("{} blocks {}{}", culprit(thread),
                               process.dumping_core ? "the core dump of " : "", name);
        case Cause::gpu_driver:
            return sys::format("the GPU driver ({}) blocks {}", capped(thread.subsystem, 24), name);
        case Cause::network_driver:
            return sys::format("the InfiniBand driver ({}) blocks {}", capped(thread.subsystem, 24), name);
        case Cause::core_dump:
            return sys::format("a core dump holds {}", name);
        case Cause::traced:
            return sys::format("a tracer holds {}", name);
        case Cause::frozen:
            return sys::format("a frozen cgroup holds {}", name);
        case Cause::freeing_memory:
            return sys::format("freeing memory holds {}", name);
        case Cause::lock:
            return sys::format("{} waits for a lock{}", name,
                               thread.file.empty() ? "" : " on " + capped(thread.file, 120));
        case Cause::stopped:
            return sys::format("{} is stopped", name);
        case Cause::deadlock:
            return sys::format("{} is deadlocked in {}", name, place_in_slurmstepd(thread));
        case Cause::plugin:
        case Cause::slurm:
            return sys::format("{} {} in {}", name, thread.state == 'R' ? "is busy" : "waits",
                               place_in_slurmstepd(thread));
        case Cause::unknown:
            break;
    }
    if (thread.wait_channel.empty())
        return sys::format("cause unknown, {} is in state {}", name, capped({&thread.state, 1}, 4));
    return sys::format("cause unknown, {} waits in {}{}", name, capped(thread.wait_channel, 48),
                       thread.file.empty() ? "" : " for " + capped(thread.file, 80));
}

std::string summarize_slow(std::span<const Diagnosis> diagnoses) {
    std::string words = summarize(diagnoses);
    if (diagnoses.empty() || diagnoses.front().cause() != Cause::unknown) return words;
    const Diagnosis& process = diagnoses.front();
    const bool is_running = !process.threads.empty() && process.threads.front().state == 'R';
    return is_running ? capped(process.name, 24) + " is at work" : words.substr(words.find(", ") + 2);
}

std::string describe(const Mount& mount) {
    return in_words(sys::printable(mount.point), sys::printable(mount.type), sys::printable(mount.source));
}

}  // namespace cleanstep::diagnose
