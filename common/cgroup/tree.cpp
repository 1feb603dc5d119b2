#include "common/cgroup/tree.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "common/sys/file.h"
#include "common/sys/proc.h"

namespace cleanstep::cgroup {
namespace {

Result<> append_members(int directory, std::vector<pid_t>& pids) {
    const auto text = sys::read_file(directory, "cgroup.procs");
    // A threaded cgroup has no list of its own: its processes are listed further up.
    if (!text && text.error().code == EOPNOTSUPP) return {};
    if (!text) return Failure(text.error());
    sys::append_pids(*text, '\n', pids);
    return {};
}

std::vector<pid_t> sorted_once(std::vector<pid_t> pids) {
    std::ranges::sort(pids);
    pids.erase(std::unique(pids.begin(), pids.end()), pids.end());
    return pids;
}

Result<> set_frozen(int directory, const Traits& traits, bool frozen) {
    return sys::write_file(directory, traits.freezer_file, frozen ? traits.frozen : traits.thawed);
}

Result<> remove_directory(int parent, const std::string& name) {
    if (unlinkat(parent, name.c_str(), AT_REMOVEDIR) == 0) return {};
    return unless_gone(fail_errno("cannot remove cgroup {}", sys::printable(name)));
}

}  // namespace

Result<Tree> Tree::open(Location location) {
    sys::Fd directory = TRY(sys::open_directory(AT_FDCWD, location.directory));
    struct stat status {};
    if (fstat(directory.get(), &status) != 0) return fail_errno("cannot examine a cgroup");
    if (location.inode != 0 && location.inode != status.st_ino) {
        return fail(ENOENT, "cgroup {} has been made anew", sys::printable(location.directory));
    }
    location.inode = status.st_ino;
    return Tree(std::move(location), std::move(directory));
}

Result<std::vector<pid_t>> Tree::list() const {
    std::vector<pid_t> pids;
    TRY(walk(directory_.get(), {.enter = [&](int directory) { return append_members(directory, pids); }}));
    return sorted_once(std::move(pids));
}

Result<std::vector<pid_t>> Tree::list_top_only() const {
    std::vector<pid_t> pids;
    TRY(unless_gone(append_members(directory_.get(), pids)));
    return sorted_once(std::move(pids));
}

bool Tree::covers(std::string_view membership) const {
    const std::string& top = location_.membership;
    return membership.starts_with(top) && (membership.size() == top.size() || membership[top.size()] == '/');
}

Result<bool> Tree::contains(pid_t pid) const {
    const auto membership = read_membership(pid, location_.hierarchy.version);
    if (membership && covers(*membership)) return true;
    if (!membership && membership.error().is_gone()) return false;
    // /proc cannot spell a path longer than PATH_MAX.
    if (!membership) return std::ranges::binary_search(TRY(list()), pid);
    if (pid == getpid()) return false;

    // A leader that has exited no longer shows its cgroup, but its other threads do.
    const auto threads = sys::list_threads(pid).value_or(std::vector<pid_t>{});
    return std::ranges::any_of(threads, [&](pid_t thread) {
        return thread != pid && covers(read_membership(thread, location_.hierarchy.version).value_or(""));
    });
}

Result<bool> Tree::has_children() const {
    return cgroup::has_children(directory_.get());
}

Result<bool> Tree::is_populated() const {
    const auto events = open_events();
    if (!events) return events.error().is_gone() ? Result<bool>(false) : Failure(events.error());
    return cgroup::is_populated(events->get());
}

Result<> Tree::adopt(pid_t pid) const {
    return unless_gone(sys::write_file(directory_.get(), "cgroup.procs", std::to_string(pid)));
}

Result<> Tree::freeze() const {
    auto frozen = set_frozen(directory_.get(), traits(), true);
    if (!frozen && frozen.error().is_gone() && faccessat(directory_.get(), "cgroup.procs", F_OK, 0) == 0) {
        return fail(ENOTSUP, "this kernel cannot freeze a v2 cgroup");
    }
    return unless_gone(std::move(frozen));
}

Result<> Tree::thaw() const {
    return unless_gone(set_frozen(directory_.get(), traits(), false));
}

Result<> Tree::thaw_all() const {
    return walk(directory_.get(),
                {.enter = [&](int directory) { return set_frozen(directory, traits(), false); }});
}

Result<> Tree::kill_atomically() const {
    return sys::write_file(directory_.get(), "cgroup.kill", "1");
}

Result<sys::Fd> Tree::open_events() const {
    return sys::open_at(directory_.get(), "cgroup.events", O_RDONLY);
}

Result<> Tree::remove_descendants() const {
    return walk(directory_.get(), {.leave = remove_directory});
}

Result<> Tree::remove_if_empty() const {
    // Removal goes by path, which may have passed to a later cgroup.
    if (const auto same = open(location_); !same) return unless_gone(Failure(same.error()));
    return remove_directory(AT_FDCWD, location_.directory);
}

Result<> Tree::remove() const {
    TRY(remove_descendants());
    return remove_if_empty();
}

Result<bool> is_populated(int events) {
    lseek(events, 0, SEEK_SET);
    const auto text = sys::read_all(events);
    if (!text && text.error().is_gone()) return false;
    if (!text) return Failure(text.error());
    return sys::find_field(*text, "populated ") != "0";
}

Result<bool> has_children(int directory) {
    struct stat status {};
    if (fstat(directory, &status) != 0) return fail_errno("cannot examine a cgroup");
    return status.st_nlink > 2;
}

Result<> walk(int top, const Visitor& visitor) {
    Result<> outcome;
    // For each level down to the current one, the children still to do. The last of each is the way down.
    std::vector<std::vector<std::string>> pending;
    const auto enter = [&](int directory) -> Result<> {
        pending.emplace_back();
        if (visitor.enter) keep_first_failure(outcome, unless_gone(visitor.enter(directory)));
        if (TRY(has_children(directory))) {
            pending.back() = TRY(sys::list_directory(directory, ".", sys::Entries::directories));
        }
        return {};
    };

    sys::Fd below_top;
    const auto current = [&] { return pending.size() == 1 ? top : below_top.get(); };
    keep_first_failure(outcome, unless_gone(enter(top)));
    while (pending.size() > 1 || !pending.back().empty()) {
        if (pending.back().empty()) {
            pending.pop_back();
            // A cgroup cannot change its parent, so ".." is the way back even from a removed one.
            if (pending.size() > 1) below_top = TRY(sys::open_directory(below_top.get(), ".."));
            if (visitor.leave) {
                keep_first_failure(outcome, unless_gone(visitor.leave(current(), pending.back().back())));
            }
            pending.back().pop_back();
        } else if (auto child = sys::open_directory(current(), pending.back().back())) {
            below_top = std::move(*child);
            keep_first_failure(outcome, unless_gone(enter(below_top.get())));
        } else {
            keep_first_failure(outcome, unless_gone(Failure(child.error())));
            pending.back().pop_back();
        }
    }
    return outcome;
}

}  // namespace cleanstep::cgroup
