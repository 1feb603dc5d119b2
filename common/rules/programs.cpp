#include "common/rules/programs.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>

#include "common/state/site_check.h"
#include "common/sys/disposable.h"
#include "common/sys/file.h"

namespace cleanstep::rules {
namespace {

using namespace std::chrono_literals;
using enum Program::State;

// One dead server often holds every script, so after the first silence we wait less.
constexpr auto first_patience = 3000ms;
constexpr auto later_patience = 500ms;

enum class Kind { job_script, task_script, program };

struct Fitness {
    Program::State state;
    std::string why{};
};

bool means_missing(int code) {
    return code == ENOENT || code == ENOTDIR || code == ELOOP || code == ENAMETOOLONG;
}

Fitness examine_interpreter(const std::string& path) {
    const auto file = sys::open_at(AT_FDCWD, path, O_RDONLY);
    std::array<char, 256> start;
    const ssize_t size = file ? read(file->get(), start.data(), start.size()) : 0;
    if (size <= 0) return {runs};
    const std::string name(parse_interpreter({start.data(), static_cast<size_t>(size)}).value_or(""));
    if (!name.starts_with('/') || access(name.c_str(), F_OK) == 0 || !means_missing(errno)) return {runs};
    return {broken, sys::format("{} needs {}, which does not exist{}", sys::printable(path),
                                sys::printable(name), name.ends_with('\r') ? " (CRLF line ends)" : "")};
}

// Goes by the mode, not by access(2): whoever asks is seldom who will run it.
Fitness examine_file(const std::string& path, Kind kind) {
    const std::string name = sys::printable(path);
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) {
        if (means_missing(errno)) return {broken, name + " does not exist"};
        return {unknown, fail_errno("cannot examine {}", name).value().message};
    }
    if (!S_ISREG(status.st_mode)) return {broken, name + " is not a file"};
    if ((status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) == 0) return {broken, name + " is not executable"};
    if (struct statvfs mount{}; statvfs(path.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
        return {broken, name + " is on a noexec mount"};
    }
    if (Fitness fitness = examine_interpreter(path); fitness.state != runs) return fitness;
    if (kind == Kind::task_script && (status.st_mode & (S_IXGRP | S_IXOTH)) == 0) {
        return {only_owner_runs, "only its owner can run " + name};
    }
    return {runs};
}

Fitness examine_path(const std::string& path, Kind kind) {
    const bool is_pattern = kind == Kind::job_script && path.find_first_of("*?[\\") != std::string::npos;
    if (!is_pattern) return examine_file(path, kind);
    const auto matches = sys::expand_pattern(path);
    if (!matches) return {unknown, matches.error().message};
    if (matches->empty()) return {matches_nothing, "no file matches " + sys::printable(path)};
    Fitness worst{runs};
    for (const std::string& match : *matches) {
        Fitness fitness = examine_file(match, kind);
        if (fitness.state == broken) return fitness;
        if (fitness.state != runs) worst = std::move(fitness);
    }
    return worst;
}

class Examiner {
public:
    explicit Examiner(const Facts& facts) : facts_(facts) {}

    void add(const Setting& setting, Kind kind) {
        if (setting.value.empty()) return;
        Fitness fitness = examine(setting.value, kind);
        programs_.push_back({setting, fitness.state, std::move(fitness.why)});
    }

    std::vector<Program> take() { return std::move(programs_); }

private:
    Fitness examine(const std::string& path, Kind kind) {
        if (path.starts_with('/')) return examine_apart(path, kind);
        if ((kind == Kind::job_script && facts_.dialect.job_scripts_beside_slurm_conf) ||
            (kind == Kind::task_script && facts_.dialect.task_scripts_beside_slurm_conf)) {
            // Inside slurmd the folder is in front already.
            const std::string folder = beside(facts_.slurm.path, "");
            return examine_apart(path.starts_with(folder) ? path : folder + path, kind);
        }
        if (kind == Kind::job_script) return {broken, "this release of Slurm needs an absolute path"};
        return {unknown, "a relative path depends on the folder in which it is run"};
    }

    Fitness examine_apart(const std::string& path, Kind kind) {
        const auto work = [&](const sys::Send& send) {
            const Fitness fitness = examine_path(path, kind);
            send(sys::to_part(fitness.state));
            send(fitness.why);
            return Result<>{};
        };
        const auto answer = sys::run_disposable(work, sys::from_now(patience_));
        if (!answer) return {unknown, answer.error().message};
        if (!answer->failure) return {sys::from_part<Program::State>(answer->parts[0]), answer->parts[1]};
        patience_ = later_patience;
        return {unknown, "the file system of " + sys::printable(path) + " does not answer"};
    }

    const Facts& facts_;
    std::chrono::milliseconds patience_ = first_patience;
    std::vector<Program> programs_;
};

}  // namespace

std::vector<Setting> job_scripts(const Facts& facts, std::string_view key) {
    auto scripts =
        facts.dialect.several_job_scripts ? facts.slurm.all(key) : std::vector{facts.slurm.get(key)};
    std::erase_if(scripts, [](const Setting& script) { return script.value.empty(); });
    return scripts;
}

std::vector<Program> examine_programs(const Facts& facts) {
    Examiner examiner(facts);
    for (const char* key : {"Prolog", "Epilog"}) {
        for (const Setting& script : job_scripts(facts, key)) examiner.add(script, Kind::job_script);
    }
    for (const char* key : {"TaskProlog", "TaskEpilog"})
        examiner.add(facts.slurm.get(key), Kind::task_script);
    examiner.add(facts.slurm.get("UnkillableStepProgram"), Kind::program);
    const auto& check = facts.settings.resume_check;
    const std::string program = state::split_command(check.value).value_or(std::vector{check.value}).front();
    examiner.add({"ResumeCheck", program, {check.source.file, check.source.line}, {}}, Kind::program);
    return examiner.take();
}

bool health_check_gives_verdict(const Facts& facts) {
    const std::string program = facts.slurm.get("HealthCheckProgram").value;
    return !program.empty() && state::status_is_verdict(program, later_patience);
}

std::optional<std::string_view> parse_interpreter(std::string_view start) {
    if (!start.starts_with("#!")) return std::nullopt;
    const size_t first = start.find_first_not_of(" \t", 2);
    const size_t end = start.find_first_of(std::string_view(" \t\n\0", 4), first);
    if (end == std::string_view::npos || end == first) return std::nullopt;
    return start.substr(first, end - first);
}

}  // namespace cleanstep::rules
