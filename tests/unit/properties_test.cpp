// Properties of the parsers. Each run tries the same cases unless RC_PARAMS gives another seed.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "common/cgroup/location.h"
#include "common/state/lease.h"
#include "common/sys/proc.h"
#include "tests/fuzz/target.h"

namespace cleanstep {
namespace {

namespace gen = rc::gen;

void expect_always(void (*property)()) {
    setenv("RC_PARAMS", "seed=1 max_success=500", 0);
    EXPECT_TRUE(rc::check(property));
}

uint64_t any_below(uint64_t bound) {
    return *gen::resize(rc::kNominalSize, gen::inRange<uint64_t>(0, bound));
}

// Half of it is characters that mean something to a parser.
std::string any_text() {
    std::string text = *gen::arbitrary<std::string>();
    constexpr char telling[] = " \t\r\n():=,/\\\"#-019\xff";  // with its NUL
    for (char& c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (byte % 2 == 0) c = telling[byte / 2 % sizeof telling];
    }
    return text;
}

std::string any_line() {
    std::string line = any_text();
    std::erase(line, '\n');
    return line;
}

TEST(Property, SplittingLosesOnlyTheSeparators) {
    expect_always([] {
        std::string text = any_text();
        std::string joined;
        for (const std::string_view piece : sys::split(text, ',')) {
            RC_ASSERT(!piece.empty());
            joined += piece;
        }
        std::erase(text, ',');
        RC_ASSERT(joined == text);
    });
}

TEST(Property, BlanksAroundTextMakeNoDifference) {
    expect_always([] {
        const std::string text = any_text();
        RC_ASSERT(std::string(sys::trim(" \t" + text + "\r\n")) == std::string(sys::trim(text)));
    });
}

TEST(Property, ANumberIsReadExactlyOrRefused) {
    expect_always([] {
        const auto number = static_cast<int64_t>(any_below(uint64_t{1} << 34)) - (int64_t{1} << 33);
        const auto parsed = sys::parse_number<pid_t>(std::to_string(number));
        RC_ASSERT(parsed.has_value() == std::in_range<pid_t>(number));
        if (parsed) RC_ASSERT(*parsed == number);
    });
}

TEST(Property, NoNameChangesWhatAStatFileSays) {
    expect_always([] {
        const std::string name = any_text();
        const auto stat =
            sys::parse_stat("77 (" + name + ") D 5 6 7 0 -1 0 0 0 0 0 10 20 300 400 20 0 1 0 98765 0\n");
        RC_ASSERT(stat && stat->name == name && stat->parent == 5 && stat->start_ticks == 98765);
    });
}

// The kernel escapes a newline in this name.
TEST(Property, NoNameChangesWhatAStatusFileSays) {
    expect_always([] {
        const auto status =
            sys::parse_status("Name:\t" + any_line() + "PPid:\t1\nPPid:\t5\nUid:\t7\t0\t0\t0\n");
        RC_ASSERT(status && status->parent == 5 && status->user == 7);
    });
}

// The kernel refuses a newline in the name of a cgroup.
TEST(Property, NoCgroupNameChangesAMembership) {
    expect_always([] {
        const std::string v1 = "/" + any_line();
        const std::string v2 = "/" + any_line();
        const std::string text =
            "7:memory:/" + any_line() + ":freezer:\n6:freezer:" + v1 + "\n0::" + v2 + "\n";
        RC_ASSERT(cgroup::parse_membership(text, cgroup::Version::v1).value_or("") == v1);
        RC_ASSERT(cgroup::parse_membership(text, cgroup::Version::v2).value_or("") == v2);
    });
}

void set_any_phase(state::Lease& lease) {
    const auto any_time = [] {
        return sys::Deadline(std::chrono::milliseconds(1 + any_below(uint64_t{1} << 41)));
    };
    lease.phase = static_cast<state::Phase>(any_below(4));
    lease.phase_began = any_time();
    lease.deadline = any_below(2) == 0 ? std::nullopt : std::optional(any_time());
}

TEST(Property, ALeaseComesBackAsItWasAndKeepsItsLengthInEveryPhase) {
    expect_always([] {
        state::Lease lease;
        lease.job = static_cast<uint32_t>(any_below(UINT32_MAX));
        lease.step = std::to_string(any_below(UINT32_MAX));
        lease.user = static_cast<uid_t>(any_below(UINT32_MAX));
        lease.manager = static_cast<pid_t>(2 + any_below(1 << 22));
        lease.manager_start_ticks = any_below(UINT64_MAX);
        lease.boot_id = "b";
        const std::string path = "/" + any_line() + "/step_" + lease.step;
        lease.cgroup = {{cgroup::Version::v2, "/m"}, "/m" + path, path, 1 + any_below(UINT64_MAX)};
        set_any_phase(lease);
        const std::string text = state::to_text(lease);
        const auto parsed = state::parse_lease(text);
        RC_ASSERT(parsed && *parsed == lease);
        set_any_phase(lease);
        RC_ASSERT(state::to_text(lease).size() == text.size());
    });
}

// Cuts pieces out, and puts in noise or pieces from elsewhere in the text.
std::string damaged(std::string text) {
    for (uint64_t edits = 1 + any_below(3); edits > 0; --edits) {
        const auto any_place = [&] { return any_below(text.size() + 1); };
        std::string piece = any_below(2) == 0 ? any_text() : text.substr(any_place());
        piece.resize(std::min<size_t>(piece.size(), any_below(12)));
        const size_t place = any_place();
        text.replace(place, any_below(6), piece);
    }
    return text;
}

class EachParser : public testing::TestWithParam<std::string> {};

TEST_P(EachParser, KeepsItsPropertiesWhenItsSeedIsDamaged) {
    static fuzz::Target target;
    const auto targets = fuzz::all_targets();
    target = *std::ranges::find(targets, GetParam(), &fuzz::Target::name);
    EXPECT_TRUE(target.run(target.seed));
    expect_always([] {
        const std::string text = damaged(target.seed);
        RC_LOG() << sys::printable(text);
        target.run(text);
    });
}

std::vector<std::string> target_names() {
    std::vector<std::string> names;
    for (const fuzz::Target& target : fuzz::all_targets()) names.push_back(target.name);
    return names;
}

INSTANTIATE_TEST_SUITE_P(Property, EachParser, testing::ValuesIn(target_names()),
                         [](const auto& parameter) { return parameter.param; });

}  // namespace
}  // namespace cleanstep
