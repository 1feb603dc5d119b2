#include "tools/cleanstep/views/nodes.h"

#include <unistd.h>

#include "common/clients/hostlist.h"
#include "tools/cleanstep/subcommand.h"
#include "tools/cleanstep/terminal.h"
#include "tools/cleanstep/views/words.h"

namespace cleanstep::tool {
namespace {

std::string list_some(const std::vector<std::string>& words) {
    constexpr size_t most = 10;
    std::string text;
    for (size_t at = 0; at < std::min(words.size(), most); ++at) text += (at == 0 ? "" : ", ") + words[at];
    return words.size() > most ? sys::format("{} and {} more", text, words.size() - most) : text;
}

// Shorter numbers first.
std::vector<std::string> jobs_of(const NodeGroup& group) {
    std::vector<std::string> jobs(group.jobs.begin(), group.jobs.end());
    std::ranges::stable_sort(
        jobs, {}, [](const std::string& job) { return std::min(job.find_first_of("_+"), job.size()); });
    return jobs;
}

std::vector<std::string> users_of(const NodeGroup& group, const UserNames& names) {
    std::vector<std::string> users;
    users.reserve(group.users.size());
    for (const uid_t user : group.users) users.push_back(names.at(user));
    return users;
}

Cell outlook_of(const NodeGroup& group) {
    if (group.needs_human)
        return {"needs a human" + (group.objection.empty() ? "" : ": " + group.objection), Style::bad};
    if (!group.is_drained)
        return {"not drained; cleanstep status on the node says what the job waits for", Style::warning};
    return "returns by itself " +
           (group.objection.empty() ? "once the hang is over" : "later: " + group.objection);
}

Result<> print_groups(const std::vector<NodeGroup>& groups, const UserNames& names) {
    Page page;
    if (groups.empty()) page.paragraph({"No node is drained or has been completing for long.", Style::good});
    for (const NodeGroup& group : groups) {
        page.heading(group.cause);
        std::vector<Row> rows{
            {sys::counted(group.nodes.size(), "node"), sys::printable(slurm::make_hostlist(group.nodes))}};
        if (!group.jobs.empty()) rows.push_back({"Jobs", list_some(jobs_of(group))});
        if (!group.users.empty()) rows.push_back({"Users", list_some(users_of(group, names))});
        if (group.age_seconds >= 0) rows.push_back({"For", duration_in_words(group.age_seconds)});
        rows.push_back({"Outlook", outlook_of(group)});
        page.table(rows, 2);
    }
    return page.print();
}

Result<> print_groups_json(const std::vector<NodeGroup>& groups, const UserNames& names) {
    Json list = Json::array();
    for (const NodeGroup& group : groups) {
        list.push_back({{"cause", group.cause},
                        {"hold", group.objection},
                        {"state", group.is_drained ? "drained" : "completing"},
                        {"needs_human", group.needs_human},
                        {"nodes", sys::printable(slurm::make_hostlist(group.nodes))},
                        {"node_count", group.nodes.size()},
                        {"jobs", jobs_of(group)},
                        {"users", users_of(group, names)},
                        {"age_seconds", group.age_seconds >= 0 ? Json(group.age_seconds) : Json()}});
    }
    return print_json({{"format", 1}, {"groups", std::move(list)}});
}

}  // namespace

Result<int> run_nodes(const Options& options) {
    // Slurm would wait a minute for a missing file to appear.
    const char* const file = options.slurm_conf.empty() ? getenv("SLURM_CONF") : options.slurm_conf.c_str();
    if (file != nullptr && access(file, R_OK) != 0) return fail_errno("cannot read {}", sys::printable(file));
    const std::vector<NodeGroup> groups = group_by_cause(TRY(slurm::look_at_cluster(options.slurm_conf)));
    std::set<uid_t> users;
    for (const NodeGroup& group : groups) users.insert(group.users.begin(), group.users.end());
    const UserNames names = name_users(users);
    TRY(options.json ? print_groups_json(groups, names) : print_groups(groups, names));
    return 0;
}

}  // namespace cleanstep::tool
