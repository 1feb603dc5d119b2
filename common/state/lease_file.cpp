#include "common/state/lease_file.h"

#include <unistd.h>

#include <cstdio>

#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

constexpr size_t largest_lease = 16384;

std::string path_of(const std::string& id) {
    return sys::format("{}/{}", leases_subdirectory, id);
}

Result<Lease> load(int file, const std::string& id) {
    Lease lease = TRY(parse_lease(TRY(sys::read_all(file, largest_lease))));
    if (lease.id() != id) return fail(EINVAL, "it is the lease of another step");
    return lease;
}

Result<FoundLease> read_once(const Directory& state, const std::string& id) {
    const sys::Fd file = TRY(sys::open_at(state.fd(), path_of(id), O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
    const bool held = TRY(sys::has_process_lock(file.get()));
    return FoundLease{id, load(file.get(), id), held};
}

}  // namespace

Result<HeldLease> HeldLease::take(const Directory& state, const Lease& lease) {
    // Nobody may see the file before it is locked and whole.
    sys::Fd directory = TRY(state.subdirectory(leases_subdirectory));
    const std::string unfinished = lease.id() + std::string(sys::unfinished_suffix);
    sys::Fd file = TRY(sys::open_at(directory.get(), unfinished, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW));
    HeldLease held(std::move(directory), lease.id(), std::move(file));

    const int folder = held.directory_.get();
    Result<> outcome = sys::take_process_lock(held.file_.get());
    if (outcome) outcome = held.update(lease);
    if (outcome && renameat(folder, unfinished.c_str(), folder, held.id_.c_str()) != 0) {
        outcome = fail_errno("cannot publish lease {}", held.id_);
    }
    if (outcome) return held;
    unlinkat(folder, unfinished.c_str(), 0);
    return Failure(outcome.error());
}

Result<> HeldLease::update(const Lease& lease) const {
    const std::string text = to_text(lease);
    const ssize_t written = TEMP_FAILURE_RETRY(pwrite(file_.get(), text.data(), text.size(), 0));
    if (written == static_cast<ssize_t>(text.size())) return {};
    return fail_with_cause(written < 0 ? errno : ENOSPC, "cannot write lease " + id_);
}

Result<> HeldLease::remove() const {
    return sys::remove_file(directory_.get(), id_);
}

Result<FoundLease> read_lease(const Directory& state, const std::string& id) {
    auto found = read_once(state, id);
    // For an instant, a lease looks free as its step ends well, and damaged as it changes phase.
    if (found && (!found->held || !found->lease)) return read_once(state, id);
    return found;
}

Result<std::vector<FoundLease>> read_leases(const Directory& state) {
    std::vector<FoundLease> leases;
    for (const std::string& id : TRY(state.list(leases_subdirectory))) {
        if (auto found = read_lease(state, id)) {
            leases.push_back(std::move(*found));
        } else if (!found.error().is_gone()) {
            // Unreadable, so it may well be held.
            leases.push_back({id, Failure(found.error()), true});
        }
    }
    return leases;
}

Result<> remove_lease(const Directory& state, const std::string& id) {
    return sys::remove_file(state.fd(), path_of(id));
}

}  // namespace cleanstep::state
