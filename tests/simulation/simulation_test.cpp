// The whole sweep, in seeded histories. CLEANSTEP_HISTORIES says how many, and CLEANSTEP_FIRST_SEED which.
#include <gtest/gtest.h>

#include <filesystem>

#include "tests/simulation/history.h"

namespace cleanstep::simulation {
namespace {

uint64_t number_from(const char* variable, uint64_t otherwise) {
    return getenv(variable) != nullptr ? sys::parse_number<uint64_t>(getenv(variable)).value() : otherwise;
}

TEST(Simulation, ANodeReturnsOnlyOnProofAndAlwaysWithIt) {
    std::string path = testing::TempDir() + "simulation.XXXXXX";
    const state::Directory folder = state::Directory::open(mkdtemp(path.data())).value();
    const uint64_t first = number_from("CLEANSTEP_FIRST_SEED", 1);
    const uint64_t count = number_from("CLEANSTEP_HISTORIES", 10'000);
    uint64_t had_to_return = 0;
    uint64_t kept_out = 0;
    uint64_t violations = 0;
    for (uint64_t seed = first; seed < first + count; ++seed) {
        const Outcome outcome = play(seed, folder, false);
        had_to_return += outcome.had_to_return ? 1 : 0;
        kept_out += outcome.kept_admins_drain ? 1 : 0;
        if (outcome.violation.empty() || ++violations > 20) continue;
        ADD_FAILURE() << "seed " << seed << ": " << outcome.violation << '\n'
                      << (violations == 1 ? play(seed, folder, true).story : "");
    }
    std::filesystem::remove(path);
    std::printf("%lu violations; %lu nodes had to return, and %lu to stay out for an admin\n", violations,
                had_to_return, kept_out);
    // Otherwise the histories prove little.
    EXPECT_GE(had_to_return, count / 10);
    EXPECT_GE(kept_out, count / 10);
}

}  // namespace
}  // namespace cleanstep::simulation
