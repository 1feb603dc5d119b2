// One subtree of real cgroups, of whichever version the machine has.
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/cgroup/kill.h"
#include "common/cgroup/step_layout.h"
#include "common/cgroup/tree.h"
#include "common/sys/file.h"
#include "tests/testbed/cgroups.h"
#include "tests/testbed/must.h"
#include "tests/testbed/processes.h"

namespace cleanstep::cgroup {
namespace {

using namespace std::chrono_literals;
using namespace testbed;

Hierarchy hierarchy() {
    return must(find_hierarchy(cgroup_mountpoint));
}

Location location_of(const std::string& directory) {
    return {hierarchy(), directory, directory.substr(cgroup_mount().size())};
}

std::string top() {
    return test_cgroups() + "/top";
}

Tree make_tree() {
    return must(Tree::open(location_of(make_cgroup(top()))));
}

ISOLATED_TEST(Hierarchy, IsFoundOrTheMountpointIsNamed) {
    EXPECT_TRUE(hierarchy() == (Hierarchy{on_v2() ? Version::v2 : Version::v1, cgroup_mount()}));
    EXPECT_NE(find_hierarchy("/run/none").error().message.find("/run/none"), std::string::npos);
}

ISOLATED_TEST(Location, OfSelfIsFoundWhereAContainerMountsOnlyASubtree) {
    move_to(make_cgroup(top() + "/inner"));
    const Location self = location_of(top() + "/inner");
    EXPECT_TRUE(must(locate_self(hierarchy())) == self);

    must_call(mkdir("/run/part", 0700), "mkdir");
    must_call(mount(top().c_str(), "/run/part", nullptr, MS_BIND, nullptr), "mount");
    const Location seen = must(locate_self({self.hierarchy.version, "/run/part"}));
    EXPECT_EQ(seen.directory, "/run/part/inner");
    EXPECT_EQ(seen.membership, self.membership);
}

ISOLATED_TEST(Walk, EntersParentsFirstAndLeavesThemLast) {
    make_cgroup(top() + "/a/b/c");
    std::string order;
    const Visitor visitor{
        .enter = [&](int) -> Result<> {
            order += '>';
            return {};
        },
        .leave = [&](int, const std::string& name) -> Result<> {
            order += name;
            return name == "a" ? Result<>{} : fail(name == "c" ? EBUSY : EIO, "busy");
        },
    };
    EXPECT_EQ(code_of(walk(must(sys::open_directory(AT_FDCWD, top())).get(), visitor)), EBUSY);
    EXPECT_EQ(order, ">>>>cba");
}

ISOLATED_TEST(Walk, PassesOverCgroupsThatVanish) {
    for (const char* const path : {"/a/inner", "/b/inner"}) make_cgroup(top() + path);
    int entered = 0;
    const auto remove_all_from_the_bottom = [&](int) -> Result<> {
        if (++entered != 3) return {};
        for (const char* const path : {"/a/inner", "/b/inner", "/a", "/b"}) rmdir((top() + path).c_str());
        return {};
    };
    must(walk(must(sys::open_directory(AT_FDCWD, top())).get(), {.enter = remove_all_from_the_bottom}));
    EXPECT_EQ(entered, 3);
}

ISOLATED_TEST(Tree, HoldsItsDescendantsAndNoNamesake) {
    const Tree tree = make_tree();
    const pid_t nested = spawn_in(top() + "/a/b");
    const pid_t direct = spawn();
    must(tree.adopt(direct));
    const pid_t namesake = spawn_in(top() + "2");
    EXPECT_EQ(must(tree.list()), (std::vector{nested, direct}));
    EXPECT_EQ(must(tree.list_top_only()), std::vector{direct});
    EXPECT_TRUE(must(tree.contains(nested)));
    EXPECT_FALSE(must(tree.contains(namesake)));
    must(signal_member(tree, namesake, SIGKILL));
    EXPECT_TRUE(is_untouched(namesake));
}

ISOLATED_TEST(Tree, RemovalNeverMovesASurvivor) {
    const Tree tree = make_tree();
    const pid_t survivor = spawn_in(top() + "/busy");
    make_cgroup(top() + "/idle/inner");
    EXPECT_EQ(code_of(tree.remove()), EBUSY);
    EXPECT_EQ(children_of(top()), std::vector<std::string>{"busy"});
    EXPECT_EQ(cgroup_of(survivor), top() + "/busy");
}

ISOLATED_TEST(Tree, OnceRemovedItLeavesItsSuccessorAlone) {
    const Tree tree = make_tree();
    must(tree.remove());
    const pid_t newcomer = spawn_in(top() + "/inner");
    make_cgroup(top() + "/empty");
    EXPECT_EQ(code_of(Tree::open(tree.location())), ENOENT);
    EXPECT_TRUE(must(tree.list()).empty());
    must(tree.freeze());
    must(kill_members(tree, CoreDumps::kill));
    must(tree.remove());
    EXPECT_TRUE(must(await_empty(tree, sys::Clock::now())));
    EXPECT_TRUE(is_untouched(newcomer) && is_thawed(top()));
    EXPECT_EQ(children_of(top()).size(), 2U);
}

ISOLATED_TEST(Tree, ThawAllAlsoUndoesNestedFreezes) {
    const Tree tree = make_tree();
    spawn_in(top() + "/inner");
    freeze(top() + "/inner");
    must(tree.freeze());
    EXPECT_TRUE(eventually([] { return is_frozen(top()); }));
    must(tree.thaw());
    EXPECT_FALSE(is_thawed(top() + "/inner"));
    must(tree.thaw_all());
    EXPECT_TRUE(eventually([] { return is_thawed(top() + "/inner"); }));
}

// As where v1 controllers share a mount. A freeze or cgroup.kill would take the caller too.
ISOLATED_TEST(KillMembers, SparesACallerThatIsAMember) {
    const Tree tree = make_tree();
    move_to(make_cgroup(top() + "/task_0"));
    const pid_t member = spawn();
    must(kill_members(tree, CoreDumps::spare));
    EXPECT_TRUE(must(await_empty(tree, generous_deadline())));
    EXPECT_FALSE(is_alive(member));
    EXPECT_EQ(must(tree.list()), std::vector{getpid()});
}

ISOLATED_TEST(AwaitEmpty, EndsAtTheDeadlineOrWithTheLastExit) {
    const Tree tree = make_tree();
    const pid_t member = spawn_in(top() + "/inner");
    const pid_t tracer = make_unkillable(member);
    must(kill_members(tree, CoreDumps::kill));
    EXPECT_FALSE(must(await_empty(tree, sys::from_now(20ms))));
    kill(tracer, SIGKILL);
    EXPECT_TRUE(must(await_empty(tree, generous_deadline())));
}

ISOLATED_TEST(RemoveStep, TakesTheParentsOnlyWithTheLastStep) {
    const std::string job = test_cgroups() + (on_v2() ? "/job_1" : "/uid_5/job_1");
    make_cgroup(job + "/step_0/user/nested");
    const pid_t member = spawn_in(job + "/step_1");
    must(remove_step(location_of(job + "/step_0"), 5, generous_deadline()));
    EXPECT_EQ(children_of(job), std::vector<std::string>{"step_1"});
    kill(member, SIGKILL);
    for (int twice = 0; twice < 2; ++twice) {
        must(remove_step(location_of(job + "/step_1"), 5, generous_deadline()));
        EXPECT_TRUE(children_of(test_cgroups()).empty());
    }
}

}  // namespace
}  // namespace cleanstep::cgroup
