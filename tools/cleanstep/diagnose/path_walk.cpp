#include "tools/cleanstep/diagnose/path_walk.h"

#include <algorithm>

#include "common/sys/text.h"

namespace cleanstep::diagnose {
namespace {

constexpr int max_links = 40;  // as in the kernel
constexpr int max_names = 1024;

// The next name to look up is last.
void push_names(std::string_view path, std::vector<std::string>& pending) {
    const auto names = sys::split(path, '/');
    pending.insert(pending.end(), names.rbegin(), names.rend());
}

}  // namespace

Target walk_path(std::string_view path, const MountTable& table, const Stack& stack,
                 const LinkReader& read_link) {
    Target target;
    // Whether we can look into the mount that holds this place. If not, it is noted.
    const auto enter = [&](const MountEntry* entry) {
        if (entry == nullptr) return false;
        if (is_safe_to_read(entry->mount, stack)) return true;
        if (std::ranges::count(target.mounts, *entry) == 0) target.mounts.push_back(*entry);
        return false;
    };

    std::vector<std::string> pending;
    push_names(path, pending);
    std::string reached;
    // Below a name that may be a link, even a safe mount is reached through the unsafe one.
    bool blind = false;
    for (int links = 0, names = 0; !pending.empty(); ++names) {
        if (links > max_links || names > max_names) return {std::string(path), {}, true};
        const std::string name = std::move(pending.back());
        pending.pop_back();
        if (name == ".") continue;
        if (name == ".." && !blind) {
            reached.erase(std::min(reached.rfind('/'), reached.size()));
            continue;
        }
        const MountEntry* const holder = mount_holding(table, reached);
        blind = !enter(holder) || blind;
        const std::string next = sys::format("{}/{}", reached, name);
        const bool is_mount_point = mount_holding(table, next) != holder;
        const auto link = blind || is_mount_point ? std::nullopt : read_link(next);
        target.may_lead_on = blind && (!is_mount_point || target.may_lead_on);
        if (link) {
            ++links;
            if (link->starts_with('/')) reached.clear();
            push_names(*link, pending);
        } else {
            reached = next;
        }
    }
    enter(mount_holding(table, reached));
    target.file = reached.empty() ? "/" : reached;
    return target;
}

}  // namespace cleanstep::diagnose
