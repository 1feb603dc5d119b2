#include "tools/cleanstep/diagnose/probe.h"

#include <unistd.h>

#include <climits>

#include "common/sys/file.h"
#include "tools/cleanstep/diagnose/system_call.h"

namespace cleanstep::diagnose {
namespace {

// /proc/PID/task/TID. Its links are read and never followed to their end, which would touch the file.
class Task {
public:
    explicit Task(sys::Fd directory) : directory_(std::move(directory)) {}

    [[nodiscard]] std::string read(const std::string& name) const {
        return sys::read_file(directory_.get(), name).value_or("");
    }

    [[nodiscard]] std::optional<Target> find(const FileArgument& argument, const Evidence& evidence) const {
        const auto path = argument.path_address == 0 ? "" : read_string(argument.path_address);
        if (!path) return std::nullopt;
        if (path->empty() && argument.descriptor != AT_FDCWD) return find_open(argument.descriptor, evidence);
        return find_path(argument.descriptor, *path, evidence);
    }

    [[nodiscard]] std::optional<Target> find_path(int start, const std::string& path,
                                                  const Evidence& evidence) const {
        const auto base =
            path.starts_with('/') ? "" : place(start == AT_FDCWD ? "cwd" : sys::format("fd/{}", start));
        if (!base) return std::nullopt;
        return walk_path(*base + "/" + path, evidence.mounts, evidence.frames(),
                         [this](const std::string& inside) { return link("root" + inside); });
    }

private:
    [[nodiscard]] std::optional<std::string> link(const std::string& name) const {
        auto text = sys::read_link(directory_.get(), name);
        return text ? std::optional(*std::move(text)) : std::nullopt;
    }

    // Where a link points, seen from the thread's root as its mount table is.
    [[nodiscard]] std::optional<std::string> place(const std::string& name) const {
        auto path = link(name);
        const auto root = link("root");
        if (!path || !root || *root == "/") return path;
        if (!(*path + "/").starts_with(*root + "/")) return std::nullopt;
        return path->substr(root->size());
    }

    [[nodiscard]] std::optional<Target> find_open(int descriptor, const Evidence& evidence) const {
        const auto file = link(sys::format("fd/{}", descriptor));
        if (!file) return std::nullopt;
        const std::string info = read(sys::format("fdinfo/{}", descriptor));
        const int id = sys::parse_number<int>(sys::find_field(info, "mnt_id:").value_or("")).value_or(-1);
        if (const MountEntry* entry = find_mount(evidence.mounts, id)) return Target{*file, {*entry}};
        // It may have been opened before the process entered its namespace. Ids are unique across them.
        const MountTable ours = mounts::parse_mount_table(read("/proc/self/mountinfo"));
        if (const MountEntry* entry = find_mount(ours, id)) return Target{*file, {*entry}};
        return Target{*file, {}};
    }

    // Reading a page that is not in memory could fetch it from the very mount that hangs.
    [[nodiscard]] bool is_in_memory(uint64_t page) const {
        constexpr uint64_t present = uint64_t{1} << 63;
        const auto map = sys::open_at(directory_.get(), "pagemap", O_RDONLY);
        uint64_t entry = 0;
        return map && pread(map->get(), &entry, sizeof entry, static_cast<off_t>(page * sizeof entry)) > 0 &&
               (entry & present) != 0;
    }

    [[nodiscard]] std::optional<std::string> read_string(uint64_t address) const {
        const auto page_size = static_cast<uint64_t>(getpagesize());
        const auto memory = sys::open_at(directory_.get(), "mem", O_RDONLY);
        std::string text;
        while (memory && text.size() < PATH_MAX && is_in_memory(address / page_size)) {
            std::string rest_of_page(page_size - address % page_size, '\0');
            if (pread(memory->get(), rest_of_page.data(), rest_of_page.size(), static_cast<off_t>(address)) <=
                0)
                break;
            const size_t end = rest_of_page.find('\0');
            text.append(rest_of_page, 0, end);
            if (end != std::string::npos) return text;
            address += rest_of_page.size();
        }
        return std::nullopt;
    }

    sys::Fd directory_;
};

// A core file has no descriptor. Nothing if the kernel hands cores to a program or a socket.
std::optional<Target> find_core_file(const Task& task, const Evidence& evidence) {
    const std::string pattern(sys::trim(task.read("/proc/sys/kernel/core_pattern")));
    if (pattern.empty() || pattern.starts_with('|') || pattern.starts_with('@')) return std::nullopt;
    return task.find_path(AT_FDCWD, pattern, evidence);
}

}  // namespace

void probe(pid_t pid, Evidence evidence, const std::function<void(const Evidence&)>& report) {
    auto directory = sys::open_directory(AT_FDCWD, sys::format("/proc/{}/task/{}", pid, evidence.id));
    if (!directory) return;
    const Task task(*std::move(directory));

    // These three wait for a process that is stuck late in execve.
    const std::string channel = task.read("wchan");
    if (channel != "0") evidence.wait_channel = channel.substr(0, channel.find('.'));
    report(evidence);
    evidence.stack = parse_stack(task.read("stack"));
    const auto blocked = parse_blocked_call(task.read("syscall"));
    const SystemCall call =
        blocked && is_in_its_system_call(evidence.stack) ? interpret(*blocked) : SystemCall{};
    evidence.system_call = call.name;
    report(evidence);
    if (evidence.status.state != 'D' && waiting_subsystem(evidence.frames()) == nullptr &&
        !evidence.waits_for_lock())
        return;

    // This waits for a mount or unmount in progress.
    evidence.mounts = mounts::parse_mount_table(task.read("mountinfo"));
    report(evidence);

    // A path waits for the lock on the process's memory, which a stuck page fault holds.
    if (is_writing_core(evidence.stack)) {
        if (auto core = find_core_file(task, evidence)) evidence.targets.push_back(*std::move(core));
    } else if (waits_for_its_arguments(evidence.stack)) {
        for (const FileArgument& argument : call.files) {
            auto target = task.find(argument, evidence);
            if (!target) return;  // the others alone would be a guess
            evidence.targets.push_back(*std::move(target));
        }
    }
    report(evidence);
}

}  // namespace cleanstep::diagnose
