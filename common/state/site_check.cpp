#include "common/state/site_check.h"

#include <wordexp.h>

#include <algorithm>
#include <array>
#include <memory>

#include "common/sys/disposable.h"
#include "common/sys/file.h"

namespace cleanstep::state {
namespace {

bool may_detach(std::string_view line) {
    constexpr std::string_view key = "DETACHED_MODE=";
    line = sys::trim(line.substr(0, line.find('#')));
    const size_t at = line.find(key);
    if (at == std::string_view::npos) return false;
    const std::string_view value = line.substr(at + key.size());
    return value != "0" && value != "\"0\"" && value != "'0'";
}

// NHC runs the file of its own name in one of these folders.
bool is_set_to_detach(std::string_view name) {
    return std::ranges::any_of(
        std::array{"/etc/default", "/etc/sysconfig", "/etc/nhc/sysconfig"}, [&](auto folder) {
            const auto settings = sys::read_file(AT_FDCWD, sys::format("{}/{}", folder, name));
            return settings ? std::ranges::any_of(sys::split(*settings, '\n'), may_detach)
                            : !settings.error().is_gone();
        });
}

bool is_attached_nhc(const std::string& health_check) {
    constexpr size_t largest_script = size_t{1} << 20;
    constexpr size_t header = 200;
    const std::string script = sys::read_file(AT_FDCWD, health_check, largest_script).value_or("");
    return script.find("\n# LBNL Node Health Check Script\n") < header &&
           !is_set_to_detach(std::string_view(health_check).substr(health_check.rfind('/') + 1));
}

}  // namespace

Result<std::vector<std::string>> split_command(const std::string& command) {
    wordexp_t words{};
    if (wordexp(command.c_str(), &words, WRDE_NOCMD | WRDE_UNDEF) != 0) {
        return fail(EINVAL, "one program with its arguments, and quotes that match");
    }
    const std::unique_ptr<wordexp_t, decltype(&wordfree)> owner(&words, wordfree);
    if (words.we_wordc == 0 || words.we_wordv[0][0] != '/')
        return fail(EINVAL, "the absolute path of a program");
    return std::vector<std::string>(words.we_wordv, words.we_wordv + words.we_wordc);
}

bool status_is_verdict(const std::string& health_check, sys::Clock::duration patience) {
    return sys::ask_disposable([&] { return is_attached_nhc(health_check); }, patience).value_or(false);
}

}  // namespace cleanstep::state
