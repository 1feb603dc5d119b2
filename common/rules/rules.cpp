#include "common/rules/rules.h"

#include "common/rules/conf_text.h"
#include "common/slurm/dialect.h"

namespace cleanstep::rules {
namespace {

std::string list_line(const Setting& list, std::string_view drop, std::string_view add) {
    const auto written = parse_assignment(list.text);
    std::string items;
    for (const std::string_view item : sys::split(written ? written->value : list.value, ',')) {
        if (!sys::equal_ignoring_case(item, drop) && !item.ends_with("none")) items.append(item).append(",");
    }
    items += add;
    if (items.ends_with(',')) items.pop_back();
    return excerpt(items.empty() ? "#" + list.text : list.key + "=" + items);
}

}  // namespace

Tracker tracker_of(const Facts& facts) {
    const std::string type = facts.slurm.get("ProctrackType").value;
    if (slurm::is_our_tracker(type)) return Tracker::ours;
    if (type == "proctrack/cgroup" || type.empty()) return Tracker::stock_cgroup;
    if (type == "proctrack/linuxproc" || type == "proctrack/pgid") return Tracker::escapable;
    return Tracker::other;
}

bool tracks_with_cgroups(const Facts& facts) {
    const Tracker tracker = tracker_of(facts);
    return tracker == Tracker::ours || tracker == Tracker::stock_cgroup;
}

std::string_view containing_flag(const Facts& facts) {
    for (const char* flag : {"X11", "RunInJob", "Contain"}) {
        if (facts.slurm.lists("PrologFlags", flag)) return flag;
    }
    return {};
}

bool has_task_plugin(const Facts& facts, std::string_view name) {
    return facts.slurm.lists("TaskPlugin", name) ||
           facts.slurm.lists("TaskPlugin", sys::format("task/{}", name));
}

std::string line_with(const Setting& list, std::string_view item) {
    return list_line(list, {}, item);
}

std::string line_without(const Setting& list, std::string_view item) {
    return list_line(list, item, {});
}

std::string excerpt(std::string_view text) {
    constexpr size_t longest = 300;
    return sys::printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

Objection object_to(const Setting& setting, std::string problem, std::string fix) {
    std::string shown(sys::trim(setting.text));
    if (shown.empty()) shown = setting.key + (setting.value.empty() ? " is not set" : "=" + setting.value);
    return {setting.place, excerpt(shown), std::move(problem), std::move(fix)};
}

}  // namespace cleanstep::rules
