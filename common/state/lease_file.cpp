#include "common/state/lease_file.h"

#include <unistd.h>

#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

constexpr size_t largest_lease = 16384;

constexpr const char* hooks_subdirectory = "hooks";

std::string path_of(const std::string& name, const char* folder = leases_subdirectory) {
    return sys::format("{}/{}", folder, name);
}

Result<Lease> load(int file, const std::string& name, std::optional<pid_t> holder) {
    Lease lease = TRY(parse_lease(TRY(sys::read_all(file, largest_lease))));
    if (lease.file_name() != name) return fail(EINVAL, "it is the record of another step");
    // In a job's own pid namespace slurmstepd does not know the pid that it has here. The kernel translates
    // it.
    if (holder.value_or(0) > 0) lease.manager = *holder;
    return lease;
}

Result<FoundLease> read_once(const Directory& state, const std::string& name) {
    const sys::Fd file = TRY(sys::open_at(state.fd(), path_of(name), O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
    const std::optional<pid_t> holder = TRY(sys::find_lock_holder(file.get()));
    return FoundLease{name, load(file.get(), name, holder), holder.has_value()};
}

Result<> remove_with_link(int state, const std::string& name) {
    TRY(sys::remove_file(state, path_of(name, hooks_subdirectory)));
    return sys::remove_file(state, path_of(name));
}

}  // namespace

Result<HeldLease> HeldLease::take(const Directory& state, const Lease& lease) {
    const sys::Fd directory = TRY(state.subdirectory(leases_subdirectory));
    sys::Fd own_state = TRY(sys::open_directory(state.fd(), "."));
    sys::Fd file = TRY(sys::publish_locked_file(directory.get(), lease.file_name(), to_text(lease)));
    return HeldLease(std::move(own_state), lease.file_name(), std::move(file));
}

Result<std::string> HeldLease::link_hook(const Directory& state, const std::string& hook) const {
    const sys::Fd directory = TRY(state.subdirectory(hooks_subdirectory));
    if (symlinkat(hook.c_str(), directory.get(), name_.c_str()) != 0)
        return fail_errno("cannot link to {}", hook);
    return sys::format("{}/{}", state.path(), path_of(name_, hooks_subdirectory));
}

Result<> HeldLease::update(const Lease& lease) const {
    const std::string text = to_text(lease);
    const ssize_t written = TEMP_FAILURE_RETRY(pwrite(file_.get(), text.data(), text.size(), 0));
    if (written == static_cast<ssize_t>(text.size())) return {};
    return fail_with_cause(written < 0 ? errno : ENOSPC, "cannot write step record " + name_);
}

Result<> HeldLease::remove() const {
    return remove_with_link(state_.get(), name_);
}

Result<FoundLease> read_lease(const Directory& state, const std::string& name) {
    auto found = read_once(state, name);
    // For an instant, a lease looks free as its step ends well, and damaged as it changes phase.
    if (found && (!found->held || !found->lease)) return read_once(state, name);
    return found;
}

Result<std::vector<FoundLease>> read_leases(const Directory& state) {
    std::vector<FoundLease> leases;
    for (const std::string& name : TRY(state.list(leases_subdirectory))) {
        if (auto found = read_lease(state, name)) {
            leases.push_back(std::move(*found));
        } else if (!found.error().is_gone()) {
            // Unreadable, so it may well be held.
            leases.push_back({name, Failure(found.error()), true});
        }
    }
    return leases;
}

Result<> remove_lease(const Directory& state, const std::string& name) {
    return remove_with_link(state.fd(), name);
}

}  // namespace cleanstep::state
