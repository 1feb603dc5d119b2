#include "common/diagnose/summary.h"

#include "common/sys/text.h"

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
        case Cause::unknown:
            break;
    }
    if (thread.wait_channel.empty())
        return sys::format("cause unknown, {} is in state {}", name, capped({&thread.state, 1}, 4));
    return sys::format("cause unknown, {} waits in {}{}", name, capped(thread.wait_channel, 48),
                       thread.file.empty() ? "" : " for " + capped(thread.file, 80));
}

std::string describe(const Mount& mount) {
    return in_words(sys::printable(mount.point), sys::printable(mount.type), sys::printable(mount.source));
}

}  // namespace cleanstep::diagnose
