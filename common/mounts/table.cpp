#include "common/mounts/table.h"

#include <algorithm>

#include "common/sys/text.h"

namespace cleanstep::mounts {
namespace {

// The kernel writes blanks, newlines and backslashes as \ooo.
std::string unescape(std::string_view field) {
    std::string raw;
    while (!field.empty()) {
        const bool escaped = field.front() == '\\' && field.size() >= 4;
        const auto byte = escaped ? sys::parse_number<uint8_t>(field.substr(1, 3), 8) : std::nullopt;
        raw += byte ? static_cast<char>(*byte) : field.front();
        field.remove_prefix(byte ? 4 : 1);
    }
    return raw;
}

std::optional<MountEntry> parse_line(std::string_view line) {
    const size_t dash = line.find(" - ");
    if (dash == std::string_view::npos) return std::nullopt;
    const auto head = sys::split(line.substr(0, dash), ' ');
    const auto tail = sys::split(line.substr(dash + 3), ' ');
    if (head.size() < 6 || tail.size() < 2) return std::nullopt;
    const auto id = sys::parse_number<int>(head[0]);
    const auto parent = sys::parse_number<int>(head[1]);
    if (!id || !parent) return std::nullopt;
    const std::string_view source = tail.size() > 2 ? tail[1] : "";  // it can be empty
    return MountEntry{*id,
                      *parent,
                      std::string(head[2]),
                      {unescape(head[4]), unescape(tail[0]), unescape(source)},
                      head.size() > 6};
}

// Follows mounts stacked on one point to the uppermost. Going by parents passes over hidden mounts.
const MountEntry* cross(const MountTable& table, const MountEntry* below, std::string_view point) {
    const auto covers = [&](const MountEntry& entry) {
        if (entry.mount.point != point || &entry == below) return false;
        if (below != nullptr) return entry.parent == below->id;
        return entry.parent == entry.id || find_mount(table, entry.parent) == nullptr;
    };
    for (size_t left = table.size(); left > 0; --left) {
        const auto above = std::ranges::find_if(table, covers);
        if (above == table.end()) break;
        below = &*above;
    }
    return below;
}

}  // namespace

MountTable parse_mount_table(std::string_view text) {
    MountTable table;
    for (const std::string_view line : sys::split(text, '\n')) {
        if (auto entry = parse_line(line)) table.push_back(*std::move(entry));
    }
    return table;
}

const MountEntry* find_mount(const MountTable& table, int id) {
    const auto found = std::ranges::find(table, id, &MountEntry::id);
    return found == table.end() ? nullptr : &*found;
}

const MountEntry* mount_holding(const MountTable& table, std::string_view path) {
    const MountEntry* holder = cross(table, nullptr, "/");
    std::string reached;
    for (const std::string_view name : sys::split(path, '/')) {
        holder = cross(table, holder, reached.append("/").append(name));
    }
    return holder;
}

}  // namespace cleanstep::mounts
