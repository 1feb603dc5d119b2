#include <gtest/gtest.h>

#include "tools/holders/policy.h"

namespace cleanstep::holders {
namespace {

using namespace std::chrono_literals;
using state::HoldReason;

constexpr sys::Deadline exit_time{1000s};
constexpr Graces usual{.idle = 300s, .daemon = 10s};

constexpr Holding working{.session_holds = true, .session_worked = true};
constexpr Holding idle{.session_holds = true};
constexpr Holding idle_with_daemon{.session_holds = true, .daemon_holds = true};
constexpr Holding daemon{.daemon_holds = true};
constexpr Holding unseen{};

struct Look {
    sys::Clock::duration after_exit;
    Holding holding;
};

Wait after(std::initializer_list<Look> looks, Graces graces = usual) {
    Past past{exit_time};
    Wait wait{};
    for (const Look& look : looks) {
        past = remember(past, look.holding, exit_time + look.after_exit);
        wait = judge(past, look.holding, graces);
    }
    return wait;
}

Wait ends(HoldReason reason, sys::Clock::duration after_exit) {
    return {reason, exit_time + after_exit};
}

TEST(ScriptPolicy, WorkIsWaitedForHoweverLong) {
    const Wait wait = after({{1s, idle}, {1000h, working}});
    EXPECT_EQ(wait, (Wait{HoldReason::working, std::nullopt}));
    EXPECT_FALSE(wait.is_due(sys::Deadline::max()));
}

TEST(ScriptPolicy, IdleGraceRunsFromTheLastWork) {
    EXPECT_EQ(after({{1s, idle}}), ends(HoldReason::idle, 300s));
    const Wait wait = after({{1s, idle}, {299s, working}, {400s, idle}});
    EXPECT_EQ(wait, ends(HoldReason::idle, 599s));
    EXPECT_FALSE(wait.is_due(exit_time + 599s - 1ns));
    EXPECT_TRUE(wait.is_due(exit_time + 599s));
}

TEST(ScriptPolicy, DaemonGraceRunsFromWhenTheSessionLetGo) {
    EXPECT_EQ(after({{1s, daemon}, {9s, daemon}}), ends(HoldReason::daemon, 10s));
    EXPECT_EQ(after({{50s, working}, {55s, daemon}}), ends(HoldReason::daemon, 65s));
}

TEST(ScriptPolicy, WorkThatDoesNotHoldTheOutputDelaysNoDaemon) {
    EXPECT_EQ(after({{9s, {.daemon_holds = true, .session_worked = true}}}), ends(HoldReason::daemon, 10s));
}

TEST(ScriptPolicy, AnIdleHolderBesideADaemonGetsTheLongerGrace) {
    EXPECT_EQ(after({{1s, idle_with_daemon}}), ends(HoldReason::idle, 300s));
    EXPECT_EQ(after({{1s, idle_with_daemon}}, {5s, 20s}), ends(HoldReason::idle, 20s));
    EXPECT_EQ(after({{1s, idle_with_daemon}}, {5s, 0s}).ends, std::nullopt);
}

TEST(ScriptPolicy, AGraceOfZeroIsForEver) {
    EXPECT_EQ(after({{1000h, idle}}, {0s, 10s}).ends, std::nullopt);
    EXPECT_EQ(after({{1000h, daemon}}, {300s, 0s}).ends, std::nullopt);
}

TEST(ScriptPolicy, TheLongestGraceDoesNotOverflow) {
    const std::chrono::seconds longest(UINT32_MAX);
    EXPECT_EQ(after({{1s, idle}}, {longest, longest}), ends(HoldReason::idle, longest));
}

TEST(ScriptPolicy, AHolderThatCannotBeSeenCountsAsADaemon) {
    EXPECT_EQ(after({{1s, unseen}}), ends(HoldReason::daemon, 10s));
}

TEST(ScriptPolicy, OneLookThatMissesTheSessionEndsNothing) {
    // However long ago the last look was, and however short the grace.
    for (const Holding& miss : {unseen, daemon}) {
        EXPECT_FALSE(after({{1000s, working}, {1005s, miss}}, {300s, 1s}).is_due(exit_time + 1005s));
    }
}

TEST(ScriptPolicy, OneLookFallsOnTheEnd) {
    const auto pause = [](sys::Clock::duration age, const Wait& wait) {
        return next_look(wait, exit_time + age) - (exit_time + age);
    };
    EXPECT_EQ(pause(200s, ends(HoldReason::idle, 300s)), 1s);
    EXPECT_EQ(pause(299900ms, ends(HoldReason::idle, 300s)), 100ms);
    EXPECT_GT(pause(301s, ends(HoldReason::idle, 300s)), 0s);
}

TEST(ScriptPolicy, ABrokenSettingsFileEndsNoIdleWaitByDefault) {
    const auto idle_grace = [](std::string_view text) {
        return graces_from(state::parse_settings(text, "file")).idle;
    };
    EXPECT_EQ(idle_grace(""), 300s);
    EXPECT_EQ(idle_grace("ScriptIdelGrace=0"), 0s);
    EXPECT_EQ(idle_grace("ScriptIdleGrace=2h"), 0s);
    EXPECT_EQ(idle_grace("ScriptIdleGrace=60\nAutoResume=maybe"), 60s);
}

}  // namespace
}  // namespace cleanstep::holders
