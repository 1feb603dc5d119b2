#include "common/state/lease.h"

#include <algorithm>
#include <array>

#include "common/slurm/dialect.h"

namespace cleanstep::state {
namespace {

constexpr std::array<std::string_view, 4> phase_names{"starting", "running", "killing", "ending"};

int64_t to_milliseconds(sys::Deadline time) {
    return std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

class Fields {
public:
    explicit Fields(std::string_view text) : text_(text) {}

    Result<std::string> text(std::string_view key) const {
        const auto value = sys::find_field(text_, sys::format("{}=", key));
        if (!value || value->empty()) return fail(EINVAL, "no {}", key);
        return std::string(*value);
    }

    template <std::integral Number>
    Result<Number> number(std::string_view key) const {
        if (const auto value = sys::parse_number<Number>(TRY(text(key)))) return *value;
        return fail(EINVAL, "{} is not a valid number", key);
    }

    Result<sys::Deadline> time(std::string_view key) const {
        const auto milliseconds = TRY(number<int64_t>(key));
        if (milliseconds < 0 || milliseconds > to_milliseconds(sys::Deadline::max()) / 2) {
            return fail(EINVAL, "{} is out of range", key);
        }
        return sys::Deadline(std::chrono::milliseconds(milliseconds));
    }

private:
    std::string_view text_;
};

Result<cgroup::Location> parse_location(const Fields& fields, std::string_view step) {
    const int version = TRY(fields.number<int>("CgroupVersion"));
    if (version != 1 && version != 2) return fail(EINVAL, "unknown CgroupVersion {}", version);
    cgroup::Location location;
    location.hierarchy.version = static_cast<cgroup::Version>(version);
    location.hierarchy.mount = TRY(fields.text("CgroupMount"));
    location.directory = TRY(fields.text("CgroupDirectory"));
    location.membership = TRY(fields.text("CgroupMembership"));
    location.inode = TRY(fields.number<uint64_t>("CgroupInode"));
    // A damaged record must never point a sweep at a wider cgroup.
    const std::string ending = sys::format("/step_{}", step);
    if (location.inode == 0 || !location.directory.ends_with(ending) ||
        !location.membership.ends_with(ending)) {
        return fail(EINVAL, "its cgroup is not the step's");
    }
    return location;
}

}  // namespace

std::string_view name_of(Phase phase) {
    return phase_names.at(static_cast<size_t>(phase));
}

std::string Lease::id() const {
    return sys::format("{}.{}", job, step);
}

std::string Lease::shown_id() const {
    return sys::format("{}.{}", slurm::shown_job(job, job_name), step);
}

std::string Lease::file_name() const {
    return format == 1 ? id() : sys::format("{}@{}", id(), manager_start_ticks);
}

std::string to_text(const Lease& lease) {
    const cgroup::Location& cgroup = lease.cgroup;
    std::string of_format_1 = sys::format(
        "Format={}\nPhase={:<8}\nPhaseBeganMs={:<16}\nDeadlineMs={:<16}\n"
        "Job={}\nStep={}\nUser={}\nManager={}\nManagerStartTicks={}\nBootId={}\nCreated={}\n"
        "CgroupVersion={}\nCgroupMount={}\nCgroupInode={}\nCgroupDirectory={}\nCgroupMembership={}\n",
        lease.format, name_of(lease.phase), to_milliseconds(lease.phase_began),
        lease.deadline ? to_milliseconds(*lease.deadline) : 0, lease.job, lease.step, lease.user,
        lease.manager, lease.manager_start_ticks, lease.boot_id, lease.created,
        static_cast<int>(cgroup.hierarchy.version), cgroup.hierarchy.mount, cgroup.inode, cgroup.directory,
        cgroup.membership);
    if (lease.format == 1) return of_format_1;
    const std::string name = lease.job_name.empty() ? "" : sys::format("JobName={}\n", lease.job_name);
    return of_format_1 + name +
           sys::format("Reaper={}\nReaperStartTicks={}\nUnkillableStepProgram=\"{}\"\n", lease.reaper,
                       lease.reaper_start_ticks, sys::printable(lease.unkillable_program));
}

Result<Lease> parse_lease(std::string_view text) {
    const Fields fields(text);
    const int format = TRY(fields.number<int>("Format"));
    if (format != 1 && format != 2) return fail(ENOTSUP, "format {} is not known to this release", format);
    const auto* const phase = std::ranges::find(phase_names, TRY(fields.text("Phase")));
    if (phase == phase_names.end()) return fail(EINVAL, "unknown Phase");

    Lease lease;
    lease.format = format;
    if (format == 2) {
        lease.job_name = fields.text("JobName").value_or("");
        if (lease.job_name.find_first_not_of("0123456789_+") != std::string::npos)
            return fail(EINVAL, "JobName is not a job id");
        lease.reaper = TRY(fields.number<pid_t>("Reaper"));
        lease.reaper_start_ticks = TRY(fields.number<uint64_t>("ReaperStartTicks"));
        const std::string quoted = TRY(fields.text("UnkillableStepProgram"));
        if (quoted.size() < 2 || !quoted.ends_with('"'))
            return fail(EINVAL, "UnkillableStepProgram is cut short");
        lease.unkillable_program = sys::from_printable(quoted.substr(1, quoted.size() - 2));
    }
    lease.job = TRY(fields.number<uint32_t>("Job"));
    lease.step = TRY(fields.text("Step"));
    lease.user = TRY(fields.number<uid_t>("User"));
    lease.manager = TRY(fields.number<pid_t>("Manager"));
    lease.manager_start_ticks = TRY(fields.number<uint64_t>("ManagerStartTicks"));
    lease.boot_id = TRY(fields.text("BootId"));
    lease.created = TRY(fields.number<int64_t>("Created"));
    lease.cgroup = TRY(parse_location(fields, lease.step));
    lease.phase = static_cast<Phase>(phase - phase_names.begin());
    lease.phase_began = TRY(fields.time("PhaseBeganMs"));
    if (const auto deadline = TRY(fields.time("DeadlineMs")); deadline != sys::Deadline{})
        lease.deadline = deadline;
    return lease;
}

}  // namespace cleanstep::state
