// Each rule on a configuration that trips it and on a near miss.
#include <gtest/gtest.h>

#include <set>

#include "common/rules/gather.h"
#include "common/rules/table.h"
#include "tests/unit/rules_files.h"

namespace cleanstep::rules {
namespace {

using enum Program::State;

struct Site {
    std::string slurm{};
    std::string cgroup{};
    std::string plugstack{};
    std::string settings{};
    std::function<void(Facts&)> machine = [](Facts&) {};
    unsigned series = 2411;
};

// Few of the sites have all three lines or a private /dev/shm, so those two rules speak only when tried.
std::vector<Finding> judge(const Site& site, std::string_view tried = "") {
    const Files files = files_of(
        {{"/c/slurm.conf", "ProctrackType=proctrack/lockedcgroup\nTaskPlugin=task/reaper\n" + site.slurm},
         {"/c/cgroup.conf", site.cgroup},
         {"/c/plugstack.conf", site.plugstack}});
    Facts facts = read_slurm_files("/c/slurm.conf", slurm::dialect_of(site.series), files);
    add_plugstack(facts, files);
    facts.settings = state::parse_settings(site.settings, "/c/cleanstep.conf");
    facts.machine.emplace().has_cgroup_v2 = true;
    site.machine(facts);
    std::vector<Finding> findings = rules::judge(facts);
    std::erase_if(findings, [&](const Finding& finding) {
        return finding.id != tried && (finding.id == "half-rollout" || finding.id == "shared-shm");
    });
    return findings;
}

std::string ids_for(const Site& site, std::string_view tried) {
    std::string ids;
    for (const Finding& finding : judge(site, tried)) ids.append(ids.empty() ? "" : " ").append(finding.id);
    return ids;
}

Site with_program(const char* key, Program::State state) {
    return {.machine = [=](Facts& facts) { facts.programs.push_back({{key, "/p", {}, {}}, state, "why"}); }};
}

Site with_plugin(bool found, const char* built_for) {
    return {.machine = [=](Facts& facts) {
        facts.plugins.push_back({{}, "task_reaper.so", found, built_for});
    }};
}

Site with_pam(std::string slurm, std::vector<PamLine> pam) {
    return {.slurm = std::move(slurm),
            .machine = [pam = std::move(pam)](Facts& facts) { facts.machine->sshd_pam = pam; }};
}

Site with_node(std::string slurm, Topology configured) {
    return {.slurm = std::move(slurm), .machine = [=](Facts& facts) {
                facts.node = {{}, configured, {16, 2, 4, 2}};
            }};
}

void has_v1(Facts& facts) {
    facts.machine = {false, true, {"freezer"}, false, false, {}};
}

void has_shared_v1(Facts& facts) {
    facts.machine = {false, true, {"cpuacct", "freezer"}, false, false, {}};
}

void has_no_cgroups(Facts& facts) {
    facts.machine.emplace();
}

void has_systemd(Facts& facts) {
    facts.machine->runs_systemd = true;
}

void is_elsewhere(Facts& facts) {
    facts.machine.reset();
}

struct Case {
    std::string_view id;
    Site trips;
    Site near_miss;
};

std::vector<Case> cases() {
    const std::string pgid = "ProctrackType=proctrack/pgid\n";
    const std::string stock = "ProctrackType=proctrack/cgroup\n";
    const std::string accounting = "PrologFlags=Contain\nJobAcctGatherType=jobacct_gather/cgroup\n";
    const std::string kills = "JobAcctGatherParams=UsePss,OverMemoryKill\nTaskPlugin=affinity,cgroup\n";
    const std::string adopts = "PrologFlags=X11\nTaskPlugin=task/cgroup\n";
    const PamLine adopt{{}, "pam_slurm_adopt.so"}, systemd{{}, "pam_systemd.so"};
    const std::string guard = " /usr/lib/slurm/spank_x11guard.so";
    return {
        {"slurm-rejects",
         {.machine =
              [](Facts& facts) {
                  facts.rejections.push_back({{}, "no"});
              }},
         {}},
        {"x11-tracker", {pgid + "PrologFlags=Contain,x11"}, {stock + "PrologFlags=X11"}},
        {"contain-tracker",
         {pgid + "PrologFlags=Contain"},
         {"ProctrackType=proctrack/cray_aries\nPrologFlags=Contain"}},
        {"contain-tracker", {pgid + "PrologFlags=RunInJob"}, {"PrologFlags=RunInJob"}},
        {"cgroup-disabled", {"", "CgroupPlugin=disabled"}, {"", "CgroupPlugin=autodetect"}},
        {"cgroup-hierarchy",
         {"", "CgroupPlugin=cgroup/v1"},
         {.cgroup = "CgroupPlugin=cgroup/v1", .machine = has_v1}},
        {"cgroup-hierarchy", {.cgroup = "CgroupPlugin=cgroup/v2", .machine = has_v1}, {.machine = has_v1}},
        {"cgroup-hierarchy",
         {.cgroup = "CgroupAutomount=yes", .machine = has_no_cgroups, .series = 2311},
         {.cgroup = "CgroupAutomount=yes", .machine = has_no_cgroups, .series = 2302}},
        {"slurmd-user", {"SlurmdUser=slurm"}, {"SlurmUser=slurm\nSlurmdUser=0"}},
        {"shared-freezer",
         {.slurm = stock + accounting, .machine = has_shared_v1},
         {.slurm = stock + accounting, .machine = has_v1}},
        {"shared-freezer",
         {.slurm = stock + accounting, .machine = has_shared_v1},
         {.slurm = accounting, .machine = has_shared_v1}},
        {"memory-enforcers",
         {kills, "ConstrainSwapSpace=Yes"},
         {kills, "ConstrainRAMSpace=no\nConstrainCores=yes"}},
        {"script-unusable", with_program("Epilog", broken), with_program("Epilog", runs)},
        {"program-unusable", with_program("ResumeCheck", broken), with_program("ResumeCheck", runs)},
        {"serial-in-job", {"PrologFlags=Serial,RunInJob"}, {"PrologFlags=Serial,Contain"}},
        {"settings-invalid", {.settings = "DaemonGrace=1m"}, {.settings = "DaemonGrace=60"}},
        {"plugin-name", {"TaskPlugin=task/Reaper"}, {"TASKPLUGIN=task/reaper"}},
        {"plugin-name", {.plugstack = "required a.so\r\n"}, {.plugstack = "required a.so # b\r\n\r\n"}},
        {"plugin-missing", with_plugin(false, ""), with_plugin(true, "")},
        {"plugin-version", with_plugin(true, "23.02.8"), with_plugin(true, "")},
        {"weak-tracker", {"ProctrackType=proctrack/linuxproc"}, {stock}},
        {"script-pattern", with_program("Prolog", matches_nothing), with_program("Prolog", runs)},
        {"script-private", with_program("TaskProlog", only_owner_runs), with_program("TaskProlog", runs)},
        {"path-unchecked", with_program("ResumeCheck", unknown), with_program("ResumeCheck", runs)},
        {"script-timeout", {"Prolog=/p"}, {"Prolog=/p\nPrologEpilogTimeout=5"}},
        {"script-timeout", {"Epilog=/e\nPrologTimeout=5"}, {"Epilog=/e\nEpilogTimeout=5"}},
        {"script-timeout", {"Epilog=/e\nPrologEpilogTimeout=5\nEpilogTimeout=65534"}, {"Epilog=\"\""}},
        {"resume-check",
         {"ProctrackType=proctrack/lockedcgroup\nHealthCheckProgram=/h"},
         {.slurm = "ProctrackType=proctrack/lockedcgroup\nHealthCheckProgram=/h",
          .settings = "ResumeCheck=/h"}},
        {"reboot-after",
         {.slurm = "ResumeTimeout=900", .settings = "RebootAfter=1"},
         {.slurm = "ResumeTimeout=900\nRebootProgram=/r", .settings = "RebootAfter=1"}},
        {"reboot-after",
         {.slurm = "RebootProgram=/r", .settings = "RebootAfter=1"},
         {.settings = "RebootAfter=0"}},
        {"unkillable-timeout", {"UnkillableStepTimeout=49"}, {"UnkillableStepTimeout=50"}},
        {"unkillable-timeout",
         {.slurm = "MessageTimeout=13", .series = 2311},
         {.slurm = "MessageTimeout=13", .series = 2405}},
        {"constrain-unused",
         {"TaskPlugin=task/affinity", "ConstrainCores=yes"},
         {"TaskPlugin=task/cgroup", "ConstrainCores=yes"}},
        {"adopt-contain", with_pam("TaskPlugin=task/cgroup", {adopt}), with_pam(adopts, {adopt})},
        {"adopt-task-cgroup", with_pam("PrologFlags=Contain", {adopt}), with_pam("PrologFlags=Contain", {})},
        {"adopt-systemd", with_pam(adopts, {adopt, systemd}), with_pam(adopts, {systemd})},
        {"ignore-systemd",
         {.cgroup = "IgnoreSystemd=yes", .machine = has_systemd},
         {.cgroup = "IgnoreSystemd=yes"}},
        {"no-init", {.machine = [](Facts& facts) { facts.machine->slurmd_is_process_1 = true; }}, {}},
        {"guard-optional",
         {.plugstack = "optional" + guard},
         {.plugstack = "optional other.so\nrequired" + guard}},
        {"guard-optional",
         {.plugstack = "Required" + guard},
         {.plugstack = "required" + guard + "\noptional" + guard}},
        {"node-topology", with_node("", {.cpus = 17}), with_node("", {.cpus = 8})},
        {"node-topology", with_node("", {0, 4, 2, 2}),
         with_node("SlurmdParameters=l3cache_as_socket", {0, 4, 2, 2})},
        {"node-topology", with_node("", {0, 1, 16, 1}), with_node("", {16, 16, 1, 1})},
        {"node-topology", with_node("", {.cpus = 64}),
         with_node("SlurmdParameters=config_overrides", {.cpus = 64})},
        {"plugin-typo",
         {.slurm = "ProctrackType=proctrack/locked_cgroup", .machine = is_elsewhere},
         {.slurm = "ProctrackType=proctrack/of_the_site", .machine = is_elsewhere}},
        {"plugin-typo",
         {.slurm = "ProctrackType=lockedcgroup", .machine = is_elsewhere},
         {"ProctrackType=proctrack/cgroup2"}},
        {"plugin-typo",
         {.slurm = "TaskPlugin=affinity,task/raeper", .machine = is_elsewhere},
         {.slurm = "TaskPlugin=affinity,reaper", .machine = is_elsewhere}},
        {"plugin-typo", {.plugstack = "required spank_x11gaurd.so"}, {.plugstack = "required spank_x11.so"}},
        {"half-rollout", {}, {.plugstack = "required" + guard}},
        {"half-rollout",
         {stock + "TaskPlugin=reaper", "", "required" + guard},
         {stock + "TaskPlugin=affinity"}},
        {"no-return",
         {"TaskPlugin=affinity\nEpilog=/e\nPrologEpilogTimeout=5"},
         {.slurm = "TaskPlugin=affinity\nEpilog=/e\nPrologEpilogTimeout=5", .settings = "ResumeCheck=/h"}},
        {"no-return", {.settings = "MaxResumesPerDay=0"}, {.settings = "MaxResumesPerDay=1"}},
        {"resume-check",
         {.slurm = "HealthCheckProgram=/h", .machine = is_elsewhere},
         {.slurm = "HealthCheckProgram=/usr/sbin/nhc", .machine = is_elsewhere}},
        {"auto-resume", {.settings = "AutoResume=no"}, {.slurm = stock, .settings = "AutoResume=no"}},
        {"shared-shm", {}, {"JobContainerType=job_container/tmpfs"}},
        {"shared-shm", {.series = 2511}, {.slurm = "NamespaceType=namespace/linux", .series = 2511}},
        {"unknown-rule", {.settings = "IgnoreRules=x11"}, {.settings = "IgnoreRules=x11-tracker"}},
    };
}

TEST(Rules, EachTripsAloneAndLetsItsNearMissPass) {
    std::set<std::string_view> tried;
    for (const Case& each : cases()) {
        EXPECT_EQ(ids_for(each.trips, each.id), each.id);
        EXPECT_EQ(ids_for(each.near_miss, each.id), "") << "the near miss of " << each.id;
        tried.insert(each.id);
    }
    for (const Rule& rule : all_rules()) EXPECT_TRUE(tried.contains(rule.id)) << rule.id << " has no case";
}

TEST(Rules, AFixIsTheLineAsWrittenWithOneChange) {
    const auto fix_for = [](const Site& site) { return judge(site).at(0).fix; };
    EXPECT_EQ(fix_for({"PrologFlags=DeferBatch,runinjob,Serial"}), "Write PrologFlags=DeferBatch,Serial.");
    EXPECT_EQ(fix_for({"TaskPlugin=task/none", "ConstrainCores=1"}),
              "Write TaskPlugin=task/cgroup in slurm.conf.");
    EXPECT_EQ(fix_for({"JobAcctGatherParams=OverMemoryKill\nTaskPlugin=cgroup", "ConstrainRAMSpace=1"}),
              "Write #JobAcctGatherParams=OverMemoryKill.");
    EXPECT_EQ(fix_for({"MessageTimeout=30\nUnkillableStepTimeout=60"}), "Write UnkillableStepTimeout=150.");
    const auto has_freezer_elsewhere = [](Facts& facts) {
        has_no_cgroups(facts);
        facts.machine->freezer_mount = "/cgroup/freezer";
    };
    EXPECT_EQ(fix_for({.machine = has_freezer_elsewhere}),
              "The freezer is mounted at /cgroup/freezer: correct CgroupMountpoint in cgroup.conf.");
}

TEST(Rules, ARetiredRuleMayStillBeIgnored) {
    EXPECT_TRUE(judge({.settings = "IgnoreRules=reaper-tracker"}).empty());
}

TEST(Rules, AnIgnoredFindingIsKeptButNotCounted) {
    const auto findings =
        judge({.slurm = "SlurmdUser=a\nPrologFlags=Serial,RunInJob", .settings = "IgnoreRules=slurmd-user"});
    ASSERT_EQ(findings.size(), 2U);
    EXPECT_TRUE(findings[0].ignored);
    EXPECT_EQ(count_in_force(findings, Level::refuse), 1U);
}

}  // namespace
}  // namespace cleanstep::rules
