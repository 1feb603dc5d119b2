#include "common/recover/decide.h"

#include <gtest/gtest.h>

#include <functional>

#include "common/recover/standing.h"

namespace cleanstep::recover {
namespace {

using slurm::NodeChange;
using state::Standing;

constexpr const char* cause = "/data (nfs4 filer:/vol) blocks python3, job 812";
constexpr const char* ours = "Kill task failed: /data nfs4 filer:/vol blocks python3, job 812 - cleanstep";
constexpr const char* slurms = "Kill task failed";
constexpr const char* admins = "new cable";

// A node that we drained, and that has nothing against its return.
Facts ready_to_return() {
    Facts facts;
    facts.node.drained = true;
    facts.node.reason = ours;
    facts.custody.standing = Standing::in_service;
    facts.custody.reasons = {ours};
    facts.custody.cause = cause;
    facts.custody.looked_at = 1000;
    return facts;
}

// Every combination of the node's flags, its reason, its standing, the stage, the proofs and the settings.
void for_all_facts(const std::function<void(const Facts&)>& test) {
    Facts facts = ready_to_return();
    facts.custody.other_reason = admins;
    slurm::NodeView& node = facts.node;
    const std::vector<bool*> flags{&node.drained,           &node.failed,         &node.down,
                                   &node.completing,        &node.rebooting,      &node.changing_power,
                                   &node.unregistered,      &facts.auto_resume,   &facts.resumes_left,
                                   &facts.settings_valid,   &facts.records_saved, &facts.proofs.is_check_due,
                                   &facts.has_new_incident, &facts.waited_long};
    const std::vector<std::string> reasons{"", ours, slurms, admins};
    for (unsigned bits = 0; bits < 1U << flags.size(); ++bits) {
        for (size_t at = 0; at < flags.size(); ++at) *flags[at] = (bits >> at & 1U) != 0;
        for (unsigned rest = 0; rest < 4 * 4 * 4 * 3; ++rest) {
            node.reason = reasons[rest % 4];
            facts.custody.standing = static_cast<Standing>(rest / 4 % 4);
            const auto hold_if = [&](unsigned which) {
                return rest / 16 % 4 == which ? std::optional(Hold{"why", Hold::Lasts::for_good})
                                              : std::nullopt;
            };
            facts.proofs = {hold_if(1), hold_if(2), hold_if(3), facts.proofs.is_check_due};
            facts.stage = static_cast<Stage>(rest / 64);
            test(facts);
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

TEST(Decide, UndrainsExactlyWhenEveryConditionHolds) {
    for_all_facts([](const Facts& facts) {
        const slurm::NodeView& node = facts.node;
        const Proofs& proofs = facts.proofs;
        const bool is_checked = !proofs.scripts && !proofs.processes && !proofs.check && !proofs.is_check_due;
        const bool may_return = facts.stage == Stage::clear && is_ours_or_slurms(node) &&
                                facts.custody.standing == Standing::in_service && !node.failed &&
                                !node.down && !node.completing && !node.rebooting && !node.changing_power &&
                                !node.unregistered && facts.auto_resume && facts.resumes_left &&
                                facts.settings_valid && facts.records_saved && is_checked;
        EXPECT_EQ(decide(facts).action == Action::undrain, may_return);
    });
}

TEST(Decide, NeverTouchesANodeThatSomeoneElseKeepsOut) {
    for_all_facts([](const Facts& facts) {
        if (is_in_service(facts.node) || is_ours_or_slurms(facts.node)) return;
        EXPECT_EQ(decide(facts).action, Action::none);
    });
}

TEST(Decide, DrainsANodeInServiceOnlyForANewStuckStep) {
    for_all_facts([](const Facts& facts) {
        if (!is_in_service(facts.node)) return;
        const bool must_drain = facts.stage == Stage::stuck && facts.has_new_incident;
        EXPECT_EQ(decide(facts).action, must_drain ? Action::drain : Action::none);
    });
}

TEST(Decide, PutsBackWhatSlurmOverwrote) {
    for_all_facts([](const Facts& facts) {
        const Standing standing = facts.custody.standing;
        const bool was_others =
            standing == Standing::drained_by_other || standing == Standing::failed_by_other;
        const Decision decision = decide(facts);
        ASSERT_EQ(decision.action == Action::restore, was_others && is_ours_or_slurms(facts.node));
        if (decision.action != Action::restore) return;
        EXPECT_EQ(decision.reason, admins);
        EXPECT_EQ(change_for(decision.action, facts) == NodeChange::fail,
                  standing == Standing::failed_by_other);
    });
}

TEST(Decide, SettlesOnlyWhenClearAndSaysWhyADrainOfOursStays) {
    for_all_facts([](const Facts& facts) {
        const Decision decision = decide(facts);
        if (!decision.settles) return;
        EXPECT_EQ(facts.stage, Stage::clear);
        if (!is_ours_or_slurms(facts.node) || decision.action == Action::undrain ||
            decision.action == Action::restore)
            return;
        ASSERT_TRUE(decision.hold);
        EXPECT_NE(decision.reason.find(decision.hold->words), std::string::npos);
    });
}

TEST(Decide, WritesEachReasonOnceAndClearsNoMark) {
    for_all_facts([](const Facts& facts) {
        const Decision decision = decide(facts);
        if (decision.action != Action::explain) return;
        EXPECT_FALSE(facts.node.failed && change_for(decision.action, facts) != NodeChange::reason_only);
        Facts after = facts;
        after.node.reason = decision.reason;
        after.custody.reasons = {decision.reason};
        EXPECT_EQ(decide(after).action, Action::none);
    });
}

TEST(Decide, RebootsOnlyAnIdleNodeThatNobodyElseWantsOut) {
    for_all_facts([](const Facts& given) {
        if (given.stage != Stage::stuck || given.node.reason != ours) return;
        for (const Reboot reboot : {Reboot::none, Reboot::due, Reboot::asked}) {
            Facts facts = given;
            facts.reboot = reboot;
            facts.node.busy = facts.waited_long;
            const slurm::NodeView& node = facts.node;
            const bool may = reboot != Reboot::none && node.drained && !node.busy && !node.down &&
                             !node.failed && !node.changing_power && facts.records_saved &&
                             facts.custody.standing == Standing::in_service;
            const Action action = decide(facts).action;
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

TEST(Decide, TheReasonBeginsWithSlurmsWords) {
    Facts facts = ready_to_return();
    facts.stage = Stage::stuck;
    facts.node.reason = "Kill task failed (JobId=812 StepId=batch)";
    EXPECT_EQ(decide(facts).reason, ours);
}

TEST(Decide, ACompletingJobIsWrittenIntoTheReasonOnlyIfItLasts) {
    Facts facts = ready_to_return();
    facts.node.completing = true;
    EXPECT_EQ(decide(facts).action, Action::none);
    facts.waited_long = true;
    EXPECT_EQ(decide(facts).action, Action::explain);
    EXPECT_FALSE(decide(facts).settles);
}

TEST(Decide, RunsTheCheckLast) {
    Facts facts = ready_to_return();
    facts.proofs.is_check_due = true;
    EXPECT_EQ(decide(facts).action, Action::run_check);
    facts.node.completing = true;
    EXPECT_EQ(decide(facts).action, Action::none);
}

TEST(Holder, AReasonThatOnlyResemblesOursOrSlurmsIsSomeoneElses) {
    Facts facts = ready_to_return();
    for (const std::string& reason :
         {std::string(ours) + " : do not resume", std::string("Kill task failed, do not resume"),
          std::string("Kill task failed (JobId=812 StepId=0) see ticket"),
          std::string("Kill task failed: an earlier incident - cleanstep")}) {
        facts.node.reason = reason;
        EXPECT_EQ(holder_of(facts.node, facts.custody), Holder::other) << reason;
    }
}

TEST(Holder, WhatSlurmAppendsLeavesAReasonOurs) {
    Facts facts = ready_to_return();
    facts.node.reason += " : Not responding : reboot issued";
    EXPECT_EQ(decide(facts).action, Action::undrain);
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
    const Facts facts = ready_to_return();
    EXPECT_EQ(holder_of(facts.node, after_look(facts.custody, {.reason = ours})), Holder::other);
}

TEST(Observe, AnAdminsDrainIsRememberedHoweverOld) {
    EXPECT_EQ(standing_after_slurms_timer({hook_that_saw({.drained = true, .reason = admins})}, 99999),
              Standing::drained_by_other);
}

TEST(Decide, ASilentNodeIsLeftToReturnToServiceUnlessItHasRebooted) {
    Facts facts = ready_to_return();
    facts.node.down = true;
    facts.node.reason += " : Not responding";
    facts.custody = after_look(facts.custody, facts.node);
    EXPECT_EQ(decide(facts).action, Action::undrain);
    EXPECT_EQ(decide(facts).reason, "Not responding");
    facts.has_rebooted = true;
    EXPECT_EQ(decide(facts).hold->words, "it is down");
}

}  // namespace
}  // namespace cleanstep::recover
