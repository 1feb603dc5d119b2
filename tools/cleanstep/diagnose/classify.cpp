#include "tools/cleanstep/diagnose/classify.h"

#include <algorithm>
#include <tuple>

namespace cleanstep::diagnose {
namespace {

bool is_file_system(Cause cause) {
    return cause == Cause::network_file_system || cause == Cause::fuse || cause == Cause::local_file_system;
}

// Whether the thread can be waiting for this mount.
bool fits(const Mount& mount, const Subsystem* waiting, const Evidence& evidence) {
    if (waiting != nullptr) return waiting->serves(mount);
    // Behind another caller, a thread waits for a page or a lock in code that all file systems share.
    return evidence.status.state == 'D' && subsystem_of(mount) != nullptr;
}

struct Suspect {
    const Target* target;
    const MountEntry* entry;
};

// In the order of the call's arguments and along their paths, each file system once.
std::vector<Suspect> find_suspects(const Evidence& evidence, const Subsystem* waiting) {
    std::vector<Suspect> suspects;
    for (const Target& target : evidence.targets) {
        for (const MountEntry& entry : target.mounts) {
            const auto same = [&](const Suspect& known) { return known.entry->device == entry.device; };
            // With no subsystem to go by, a disk on the way says nothing: nearly every path starts on one.
            const bool on_the_way = waiting == nullptr && &entry != &target.mounts.back();
            if (fits(entry.mount, waiting, evidence) && !on_the_way && std::ranges::none_of(suspects, same)) {
                suspects.push_back({&target, &entry});
            }
        }
    }
    return suspects;
}

// Each file system of a subsystem once, but for the one on `except`.
std::vector<Mount> list_mounts(const MountTable& table, const Subsystem& subsystem, std::string_view except) {
    std::vector<Mount> mounts;
    std::vector<std::string_view> devices{except};
    for (const MountEntry& entry : table) {
        if (mounts.size() == max_candidates) break;
        if (!subsystem.serves(entry.mount) || std::ranges::count(devices, entry.device) > 0) continue;
        devices.emplace_back(entry.device);
        mounts.push_back(entry.mount);
    }
    return mounts;
}

// Returns the subsystem of the mount that it names, or else `waiting`.
const Subsystem* locate(const Evidence& evidence, const Subsystem* waiting, Thread& thread) {
    const std::vector<Suspect> suspects = find_suspects(evidence, waiting);
    if (suspects.empty()) {
        if (waiting != nullptr) thread.candidates = list_mounts(evidence.mounts, *waiting, "");
        return waiting;
    }
    const Suspect first = suspects.front();
    const Subsystem* const owner = subsystem_of(first.entry->mount);
    const bool is_one_file = suspects.back().target == first.target;
    // Without the stack's word for it, a link could lead to a mount of any type.
    if (is_one_file && (waiting != nullptr || !first.target->may_lead_on)) {
        thread.file = first.target->file;
        thread.mount = first.entry->mount;
        if (first.target->may_lead_on || suspects.size() > 1) {
            thread.candidates = list_mounts(evidence.mounts, *owner, first.entry->device);
        }
        return owner;
    }
    for (const Suspect& suspect : suspects) {
        if (thread.candidates.size() < max_candidates) thread.candidates.push_back(suspect.entry->mount);
    }
    return waiting;
}

// For a thread whose stack shows nothing, as that of a running one does.
Cause cause_from_status(const sys::ProcStatus& status, const Stack& stack) {
    if (status.dumping_core) return Cause::core_dump;
    if (status.tracer != 0 && (status.state == 't' || status.state == 'Z')) return Cause::traced;
    // An exiting thread gives up its memory, frees it, and only then closes its files.
    const bool is_between = !status.resident_kib && status.has_descriptors;
    return status.state == 'R' && stack.empty() && is_between ? Cause::freeing_memory : Cause::unknown;
}

}  // namespace

Stack Evidence::frames() const {
    return stack.empty() && !wait_channel.empty() ? Stack{wait_channel} : stack;
}

Thread classify(const Evidence& evidence) {
    Thread thread;
    thread.id = evidence.id;
    thread.state = evidence.status.state;
    thread.wait_channel = evidence.wait_channel;
    thread.stack = evidence.stack;
    thread.system_call = evidence.system_call;
    if (evidence.targets.size() == 1) thread.file = evidence.targets.front().file;
    if (evidence.waits_for_lock()) {
        thread.cause = Cause::lock;
        return thread;
    }

    const Subsystem* waiting = waiting_subsystem(evidence.frames());
    if (waiting == nullptr || is_file_system(waiting->cause)) waiting = locate(evidence, waiting, thread);
    thread.cause = waiting != nullptr ? waiting->cause : cause_from_status(evidence.status, evidence.stack);
    thread.subsystem = waiting != nullptr ? waiting->name : "";
    // A large core takes long to write to a healthy disk.
    if (thread.cause == Cause::local_file_system && evidence.status.dumping_core)
        thread.cause = Cause::core_dump;
    return thread;
}

bool tells_more(const Thread& left, const Thread& right) {
    const auto rank = [](const Thread& thread) {
        return std::tuple(thread.cause, !thread.mount, !thread.candidates.empty(), thread.state != 'D',
                          thread.stack.empty());
    };
    return rank(left) < rank(right);
}

}  // namespace cleanstep::diagnose
