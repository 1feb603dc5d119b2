#include "tools/cleanstep/sweep/decide.h"

#include <gtest/gtest.h>

#include <functional>

#include "tools/cleanstep/sweep/standing.h"

namespace cleanstep::sweep {
namespace {

using slurm::NodeChange;
using state::Standing;

constexpr const char* cause = "/data (nfs4 filer:/vol) blocks python3, job 812";
constexpr const char* ours = "Kill task failed: /data nfs4 filer:/vol blocks python3, job 812 - cleanstep";
constexpr const char* slurms = "Kill task failed";
constexpr const char* admins = "new cable";

// A node that we drained, and that has nothing against its return.
Situation ready_to_return() {
    Situation situation;
    situation.node.drained = true;
    situation.node.reason = ours;
    situation.custody.standing = Standing::in_service;
    situation.custody.reasons = {ours};
    situation.custody.cause = cause;
    situation.custody.looked_at = 1000;
    return situation;
}

// Every combination of the node's flags, its reason, its standing, the stage, the proofs and the settings.
void for_all_facts(const std::function<void(const Situation&)>& test) {
    Situation situation = ready_to_return();
    situation.custody.other_reason = admins;
    slurm::NodeView& node = situation.node;
    const std::vector<bool*> flags{&node.drained,
                                   &node.failed,
                                   &node.down,
                                   &node.completing,
                                   &node.rebooting,
                                   &node.changing_power,
                                   &node.unregistered,
                                   &situation.auto_resume,
                                   &situation.resumes_left,
                                   &situation.settings_valid,
                                   &situation.records_saved,
                                   &situation.proofs.is_check_due,
                                   &situation.has_new_incident,
                                   &situation.waited_long};
    const std::vector<std::string> reasons{"", ours, slurms, admins};
    for (unsigned bits = 0; bits < 1U << flags.size(); ++bits) {
        for (size_t at = 0; at < flags.size(); ++at) *flags[at] = (bits >> at & 1U) != 0;
        for (unsigned rest = 0; rest < 4 * 4 * 4 * 3; ++rest) {
            node.reason = reasons[rest % 4];
            situation.custody.standing = static_cast<Standing>(rest / 4 % 4);
            const auto hold_if = [&](unsigned which) {
                return rest / 16 % 4 == which ? std::optional(Objection{"why", Objection::Lasts::for_good})
                                              : std::nullopt;
            };
            situation.proofs = {hold_if(1), hold_if(2), hold_if(3), situation.proofs.is_check_due};
            situation.stage = static_cast<Stage>(rest / 64);
            test(situation);
            if (testing::Test::HasFailure()) FAIL() << "with flags " << bits << " and case " << rest;
        }
    }
}

bool is_in_service(const slurm::NodeView& node) {
    return !node.drained && !node.failed && !node.down;
}

bool is_ours_or_slurms(const slurm::NodeView& node) {
    return node.drained && (node.reason == ours || node.reason == slurms);
}

Situation once_explained(Situation situation) {
    if (const Decision decision = decide(situation); decision.action == Action::explain) {
        situation.node.reason = decision.reason;
        situation.custody.reasons = {decision.reason};
    }
    return situation;
}

TEST(Decide, UndrainsExactlyWhenEveryConditionHolds) {
    for_all_facts([](const Situation& situation) {
        const slurm::NodeView& node = situation.node;
        const Proofs& proofs = situation.proofs;
        const bool is_checked = !proofs.scripts && !proofs.processes && !proofs.check && !proofs.is_check_due;
        const bool may_return = situation.stage == Stage::clear && is_ours_or_slurms(node) &&
                                situation.custody.standing == Standing::in_service && !node.failed &&
                                !node.down && !node.completing && !node.rebooting && !node.changing_power &&
                                !node.unregistered && situation.auto_resume && situation.resumes_left &&
                                situation.settings_valid && situation.records_saved && is_checked;
        EXPECT_EQ(decide(situation).action == Action::undrain, may_return);
    });
}

TEST(Decide, NeverTouchesANodeThatSomeoneElseKeepsOut) {
    for_all_facts([](const Situation& situation) {
        if (is_in_service(situation.node) || is_ours_or_slurms(situation.node)) return;
        EXPECT_EQ(decide(situation).action, Action::none);
    });
}

TEST(Decide, DrainsANodeInServiceOnlyForANewStuckStep) {
    for_all_facts([](const Situation& situation) {
        if (!is_in_service(situation.node)) return;
        const bool must_drain = situation.stage == Stage::stuck && situation.has_new_incident;
        EXPECT_EQ(decide(situation).action, must_drain ? Action::drain : Action::none);
    });
}

TEST(Decide, PutsBackWhatSlurmOverwrote) {
    for_all_facts([](const Situation& situation) {
        const Standing standing = situation.custody.standing;
        const bool was_others =
            standing == Standing::drained_by_other || standing == Standing::failed_by_other;
        const Decision decision = decide(situation);
        ASSERT_EQ(decision.action == Action::restore, was_others && is_ours_or_slurms(situation.node));
        if (decision.action != Action::restore) return;
        EXPECT_EQ(decision.reason, admins);
        EXPECT_EQ(change_for(decision.action, situation) == NodeChange::fail,
                  standing == Standing::failed_by_other);
    });
}

TEST(Decide, SettlesOnlyWhenClearAndSaysWhyADrainOfOursStays) {
    for_all_facts([](const Situation& situation) {
        const Decision decision = decide(situation);
        if (!decision.settles) return;
        EXPECT_EQ(situation.stage, Stage::clear);
        if (!is_ours_or_slurms(situation.node) || decision.action == Action::undrain ||
            decision.action == Action::restore)
            return;
        ASSERT_TRUE(decision.objection);
        EXPECT_NE(decision.reason.find(decision.objection->words), std::string::npos);
    });
}

TEST(Decide, WritesEachReasonOnceAndClearsNoMark) {
    for_all_facts([](const Situation& situation) {
        const Decision decision = decide(situation);
        if (decision.action != Action::explain) return;
        EXPECT_FALSE(situation.node.failed &&
                     change_for(decision.action, situation) != NodeChange::reason_only);
        EXPECT_EQ(decide(once_explained(situation)).action, Action::none);
    });
}

TEST(Decide, RebootsOnlyAnIdleNodeThatNobodyElseWantsOut) {
    for_all_facts([](const Situation& given) {
        if (given.stage != Stage::stuck || given.node.reason != ours) return;
        for (const Reboot reboot : {Reboot::none, Reboot::due, Reboot::asked}) {
            Situation situation = given;
            situation.reboot = reboot;
            situation.node.busy = situation.waited_long;
            const slurm::NodeView& node = situation.node;
            const bool may = reboot != Reboot::none && node.drained && !node.busy && !node.down &&
                             !node.failed && !node.changing_power && situation.records_saved &&
                             situation.custody.standing == Standing::in_service;
            const Action action = decide(once_explained(situation)).action;
            EXPECT_EQ(action == Action::reboot, may && reboot == Reboot::due && !node.rebooting);
            EXPECT_EQ(action == Action::mark_down, may && node.rebooting && node.completing);
        }
    });
}

TEST(Reasons, OnlySlurmsBareWordsOrAnOldReasonOfOursGainAScriptsFailure) {
    for (const char* reason :
         {"Prolog error", "Epilog error", "Returned to service - cleanstep", "Epilog error: x - cleanstep"})
        EXPECT_TRUE(lacks_cause_of_script_failure(reason)) << reason;
    for (const char* reason :
         {admins, ours, "", "Epilog error: see ticket 7", "Epilog error : Not responding",
          "Epilog error: x, cleared, but stays drained: y - cleanstep"})
        EXPECT_FALSE(lacks_cause_of_script_failure(reason)) << reason;
}

TEST(Decide, AHangSaysIfTheSettingsWillKeepTheNodeOut) {
    Situation situation;
    situation.stage = Stage::stuck;
    situation.has_new_incident = true;
    situation.custody.cause = "cause";
    EXPECT_EQ(decide(situation).reason, "Kill task failed: cause - cleanstep");
    situation.auto_resume = false;
    EXPECT_EQ(decide(situation).reason,
              "Kill task failed: cause, will stay drained: AutoResume=no - cleanstep");
}

TEST(Decide, TheReasonBeginsWithSlurmsWords) {
    Situation situation = ready_to_return();
    situation.stage = Stage::stuck;
    situation.node.reason = "Kill task failed (JobId=812 StepId=batch)";
    EXPECT_EQ(decide(situation).reason, ours);
}

TEST(Decide, ACompletingJobIsWrittenIntoTheReasonOnlyIfItLasts) {
    Situation situation = ready_to_return();
    situation.node.completing = true;
    EXPECT_EQ(decide(situation).action, Action::none);
    situation.waited_long = true;
    EXPECT_EQ(decide(situation).action, Action::explain);
    EXPECT_FALSE(decide(situation).settles);
}

TEST(Decide, RunsTheCheckLast) {
    Situation situation = ready_to_return();
    situation.proofs.is_check_due = true;
    EXPECT_EQ(decide(situation).action, Action::run_check);
    situation.node.completing = true;
    EXPECT_EQ(decide(situation).action, Action::none);
}

TEST(Drainer, AReasonThatOnlyResemblesOursOrSlurmsIsSomeoneElses) {
    Situation situation = ready_to_return();
    for (const std::string& reason :
         {std::string(ours) + " : do not resume", std::string("Kill task failed, do not resume"),
          std::string("Kill task failed (JobId=812 StepId=0) see ticket"),
          std::string("Kill task failed: an earlier incident - cleanstep")}) {
        situation.node.reason = reason;
        EXPECT_EQ(drainer_of(situation.node, situation.custody), Drainer::other) << reason;
    }
}

TEST(Drainer, WhatSlurmAppendsLeavesAReasonOurs) {
    Situation situation = ready_to_return();
    situation.node.reason += " : Not responding : reboot issued";
    EXPECT_EQ(decide(situation).action, Action::undrain);
}

TEST(Reason, IsHarmlessInAShellWhateverItIsMadeFrom) {
    EXPECT_EQ(make_reason("a'$(b);`c`  \\x1b *\n"), "Kill task failed: a__b__c_ _x1b __ - cleanstep");
}

state::Custody after_look(const state::Custody& custody, const slurm::NodeView& node,
                          const std::vector<state::FiredTimer>& timers = {}) {
    return observe(custody, timers, {node, 5000, 5001});
}

state::FiredTimer hook_that_saw(const slurm::NodeView& node) {
    return {"812.batch@1", false, state::Sighting{node, 4000}};
}

Standing standing_after_slurms_timer(const std::vector<state::FiredTimer>& timers, int64_t time) {
    const slurm::NodeView node{.drained = true, .reason = slurms, .reason_time = time, .seen_at = time + 500};
    return after_look(ready_to_return().custody, node, timers).standing;
}

TEST(Observe, OnlyAHookShowsThatTheNodeWasInServiceBeforeSlurmsDrain) {
    const state::FiredTimer hook = hook_that_saw({.reason = "", .seen_at = 2000});
    EXPECT_EQ(standing_after_slurms_timer({hook}, 2000 + seconds_to_drain), Standing::in_service);
    EXPECT_EQ(standing_after_slurms_timer({hook}, 2001 + seconds_to_drain), Standing::unknown);
    EXPECT_EQ(standing_after_slurms_timer({hook}, 1999), Standing::unknown);
    EXPECT_EQ(standing_after_slurms_timer({hook, {"813.0@2", false, std::nullopt}}, 2000), Standing::unknown);
    EXPECT_EQ(standing_after_slurms_timer({}, 1000), Standing::unknown);
}

TEST(Observe, OurReasonIsNoLongerOursOnceTheNodeHasBeenInService) {
    const Situation situation = ready_to_return();
    EXPECT_EQ(drainer_of(situation.node, after_look(situation.custody, {.reason = ours})), Drainer::other);
}

TEST(Observe, AnAdminsDrainIsRememberedHoweverOld) {
    EXPECT_EQ(standing_after_slurms_timer({hook_that_saw({.drained = true, .reason = admins})}, 99999),
              Standing::drained_by_other);
}

TEST(Decide, ASilentNodeIsLeftToReturnToServiceUnlessItHasRebooted) {
    Situation situation = ready_to_return();
    situation.node.down = true;
    situation.node.reason += " : Not responding";
    situation.custody = after_look(situation.custody, situation.node);
    EXPECT_EQ(decide(situation).action, Action::undrain);
    EXPECT_EQ(decide(situation).reason, "Not responding");
    situation.has_rebooted = true;
    EXPECT_EQ(decide(situation).objection->words, "it is down");
}

}  // namespace
}  // namespace cleanstep::sweep
