// Reads back the reasons that sweeps have written on many nodes, to find what the nodes have in common.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "tools/cleanstep/sweep/standing.h"
#include "tools/cleanstep/views/nodes.h"

namespace cleanstep::tool {
namespace {

constexpr auto npos = std::string_view::npos;

// How the objections end that pass by themselves.
constexpr std::array<std::string_view, 7> passing_objections{
    "is tried again", "is running",        "has not ended either", "is completing",
    "is pending",     "state is changing", "has not registered"};

struct Reason {
    std::vector<std::string> causes;
    std::string objection;
    bool needs_human = true;
};

// Takes MARK and the job that follows it out of the text, and notes the job.
void take_job(std::string& text, size_t mark, size_t mark_size, std::string& job) {
    if (mark == npos) return;
    const size_t start = mark + mark_size;
    const size_t end = std::min(text.find_first_not_of("0123456789_+", start), text.size());
    if (job.empty()) job = text.substr(start, end - start);
    if (end != start) text.erase(mark, end - mark);
}

// All that follows the first of the marks, which is cut from the text.
std::string cut_at(std::string& text, std::initializer_list<std::string_view> marks) {
    for (const std::string_view mark : marks) {
        const size_t at = text.find(mark);
        if (at == npos) continue;
        std::string rest = text.substr(at + mark.size());
        text.resize(at);
        return rest;
    }
    return "";
}

Reason read_reason(std::string_view whole, std::string& job) {
    constexpr std::string_view of_job = " of job ", at_job = ", job ", in_timer = " (JobId=";
    std::string text(sweep::own_part_of(whole));
    if (!sweep::looks_like_ours(whole)) {
        if (text.starts_with(state::timer_heading)) job = cut_at(text, {in_timer});
        job.resize(std::min(job.find_first_not_of("0123456789"), job.size()));
        return {.causes = {text.empty() ? "no reason is given" : text}, .objection = ""};
    }
    text.resize(text.size() - sweep::our_suffix.size());
    Reason reason;
    reason.objection = cut_at(text, {", cleared, but stays drained: ", ", will stay drained: "});
    const std::string others = cut_at(text, {" more cause: ", " more causes: "});
    const size_t counts = text.rfind(at_job);
    take_job(text, counts, at_job.size(), job);
    text.resize(std::min(counts, text.size()));
    take_job(text, text.find(of_job), of_job.size(), job);
    take_job(reason.objection, reason.objection.find(of_job), of_job.size(), job);

    // A failed script's reason has no ", job".
    const bool is_hang = counts != npos;
    if (is_hang) text = text.substr(text.find(": ") + 2);
    if (is_hang) cut_at(text, {" blocks "});
    reason.causes = {text};
    for (std::string rest = others; !rest.empty();) rest = cut_at(reason.causes.emplace_back(rest), {" + "});

    const auto passes = [&](std::string_view ending) { return reason.objection.ends_with(ending); };
    // Such a hang seldom ends before a reboot.
    const bool is_driver = text.starts_with("the GPU driver") || text.starts_with("the InfiniBand driver");
    reason.needs_human =
        !is_hang || (reason.objection.empty() ? is_driver : std::ranges::none_of(passing_objections, passes));
    return reason;
}

class Grouper {
public:
    explicit Grouper(const slurm::Cluster& cluster) : cluster_(cluster) {
        for (const auto& [id, job] : cluster.jobs) {
            ids_[job.name] = id;
            for (const std::string& node : job.completing_on) completing_[node].push_back(id);
        }
    }

    std::vector<NodeGroup> run() {
        for (const auto& [name, node] : cluster_.nodes) {
            if (node.drained || node.failed) {
                add_drained(name, node);
            } else {
                add_completing(name, node);
            }
        }
        std::vector<NodeGroup> groups;
        groups.reserve(groups_.size());
        for (auto& entry : groups_) groups.push_back(std::move(entry.second));
        std::ranges::stable_sort(groups, std::greater{},
                                 [](const NodeGroup& group) { return group.nodes.size(); });
        return groups;
    }

private:
    void add_drained(const std::string& name, const slurm::NodeView& node) {
        std::string job;
        const Reason reason = read_reason(node.reason, job);
        for (const std::string& cause : reason.causes) {
            NodeGroup& group = add_node(cause, reason.objection, name);
            group.needs_human = reason.needs_human;
            if (node.reason_time != 0)
                group.age_seconds = std::max(group.age_seconds, node.seen_at - node.reason_time);
            // The reason names the job of its first cause only.
            if (&cause == &reason.causes.front()) add_named_job(group, job);
            if (reason.causes.size() > 1) continue;
            for (const uint32_t id : completing_[name]) add_job(group, id);
        }
    }

    void add_completing(const std::string& name, const slurm::NodeView& node) {
        int64_t age = -1;
        for (const uint32_t id : completing_[name])
            age = std::max(age, node.seen_at - cluster_.jobs.at(id).ended_at);
        const bool is_hidden = cluster_.hides_jobs && completing_[name].empty();
        if (age < cluster_.unkillable_timeout.count() && !is_hidden) return;
        NodeGroup& group = add_node("a job is still completing", "", name);
        group.is_drained = group.needs_human = false;
        group.age_seconds = std::max(group.age_seconds, age);
        for (const uint32_t id : completing_[name]) add_job(group, id);
    }

    NodeGroup& add_node(const std::string& cause, const std::string& objection, const std::string& name) {
        NodeGroup& group = groups_[{cause, objection}];
        if (group.nodes.empty()) {
            group.cause = sys::printable(cause);
            group.objection = sys::printable(objection);
        }
        if (group.nodes.empty() || group.nodes.back() != name) group.nodes.push_back(name);
        return group;
    }

    void add_job(NodeGroup& group, uint32_t id) const {
        const slurm::ClusterJob& job = cluster_.jobs.at(id);
        group.jobs.insert(job.name);
        group.users.insert(job.user);
    }

    // The controller may have forgotten it, or keep it from the caller.
    void add_named_job(NodeGroup& group, const std::string& name) const {
        const auto number = sys::parse_number<uint32_t>(name.substr(0, name.find_first_of("_+")));
        if (const auto known = ids_.find(name); known != ids_.end()) return add_job(group, known->second);
        if (number && name == std::to_string(*number) && cluster_.jobs.contains(*number))
            return add_job(group, *number);
        if (number && !cluster_.hides_jobs) group.jobs.insert(name);
    }

    const slurm::Cluster& cluster_;
    std::unordered_map<std::string, uint32_t> ids_;
    std::unordered_map<std::string, std::vector<uint32_t>> completing_;
    std::map<std::pair<std::string, std::string>, NodeGroup> groups_;
};

}  // namespace

std::vector<NodeGroup> group_by_cause(const slurm::Cluster& cluster) {
    return Grouper(cluster).run();
}

}  // namespace cleanstep::tool
