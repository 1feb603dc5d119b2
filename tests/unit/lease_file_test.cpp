// The state directory, and leases as other processes see them.
#include "common/state/lease_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/sys/file.h"
#include "tests/testbed/must.h"
#include "tests/testbed/processes.h"

namespace cleanstep::state {
namespace {

using namespace testbed;

Directory make_state() {
    return must(Directory::create("/run/spool", "n1"));
}

Lease sample() {
    return must(parse_lease(must(sys::read_file(AT_FDCWD, SOURCE_DIR "/tests/unit/samples/lease-format-1"))));
}

void expect_seen(const Directory& state, const Lease& lease, bool held) {
    in_branch([&] {
        auto found = must(read_leases(state));
        ASSERT_EQ(found.size(), 1U);
        Lease expected = lease;
        if (held) expected.manager = getppid();
        EXPECT_TRUE(must(std::move(found[0].lease)) == expected);
        EXPECT_EQ(found[0].held, held);
    });
}

ISOLATED_TEST(StateDirectory, IsRootsAloneOrIsRefused) {
    umask(0);
    const Directory state = make_state();
    struct stat status {};
    fstat(state.fd(), &status);
    EXPECT_EQ(status.st_mode & 0777, 0700U);

    must_call(fchmod(state.fd(), 0720), "fchmod");
    EXPECT_EQ(code_of(Directory::open(state.path())), EPERM);
    must_call(fchmod(state.fd(), 0700) | fchown(state.fd(), 61001, 0), "fchown");
    EXPECT_EQ(code_of(Directory::create("/run/spool", "n1")), EPERM);
    must_call(symlink("/run", "/run/spool/cleanstep/n2"), "symlink");
    EXPECT_FALSE(Directory::create("/run/spool", "n2"));
}

ISOLATED_TEST(StateDirectory, OneUsersLockHoldsUpNoOther) {
    const Directory state = make_state();
    const sys::Flock held = must(state.lock_user(5, sys::Clock::now()));
    EXPECT_EQ(code_of(state.lock_user(5, sys::Clock::now())), ETIMEDOUT);
    EXPECT_TRUE(state.lock_user(6, sys::Clock::now()));
}

ISOLATED_TEST(LeaseFile, IsHeldUpdatedFreedAndTakenAgain) {
    const Directory state = make_state();
    EXPECT_TRUE(must(read_leases(state)).empty());
    Lease lease = sample();
    {
        const HeldLease held = must(HeldLease::take(state, lease));
        spawn();
        expect_seen(state, lease, true);
        lease.phase = Phase::ending;
        lease.deadline.reset();
        must_call(seteuid(61001), "seteuid");
        must(held.update(lease));
        must_call(seteuid(0), "seteuid");
        expect_seen(state, lease, true);
    }
    expect_seen(state, lease, false);

    const HeldLease again = must(HeldLease::take(state, sample()));
    expect_seen(state, sample(), true);
    must(again.remove());
    must(remove_lease(state, lease.id()));
    EXPECT_TRUE(must(read_leases(state)).empty());
}

ISOLATED_TEST(LeaseFile, DamagedOnesAreReportedAndHideNoOthers) {
    const Directory state = make_state();
    const sys::Fd leases = must(state.subdirectory(leases_subdirectory));
    const std::string text = to_text(sample());
    must(sys::replace_file(leases.get(), "1.empty", ""));
    must(sys::replace_file(leases.get(), "2.huge", text + std::string(1 << 20, '\n')));
    must(sys::replace_file(leases.get(), "3.misnamed", text));
    must_call(mkfifoat(leases.get(), "4.fifo", 0600), "mkfifoat");
    must_call(symlinkat("812.batch", leases.get(), "5.link"), "symlinkat");
    must(sys::replace_file(leases.get(), "6.0.tmp", text));
    must(sys::replace_file(leases.get(), "812.batch", text));

    const auto found = must(read_leases(state));
    ASSERT_EQ(found.size(), 6U);
    for (const FoundLease& one : found) EXPECT_EQ(one.lease.has_value(), one.name == "812.batch") << one.name;
}

}  // namespace
}  // namespace cleanstep::state
