#pragma once

#include <cerrno>
#include <string>
#include <tl/expected.hpp>
#include <type_traits>
#include <utility>

#include "common/sys/text.h"

namespace cleanstep {

struct Error {
    int code;  // an errno value
    std::string message;

    // The file, process or cgroup no longer exists, which cleanup counts as success.
    [[nodiscard]] bool is_gone() const { return code == ENOENT || code == ESRCH || code == ENODEV; }
};

template <typename Value = void>
struct [[nodiscard]] Result : tl::expected<Value, Error> {
    using tl::expected<Value, Error>::expected;

    // Move only: tl::expected copies inside a noexcept function, so running out of memory would abort.
    Result() = default;
    Result(Result&&) noexcept = default;
    Result& operator=(Result&&) noexcept = default;
    ~Result() = default;
};

using Failure = tl::unexpected<Error>;

// Cold, so that the code of a healthy step lies on few pages.
template <typename... Args>
[[gnu::cold]] Failure fail(int code, fmt::format_string<Args...> pattern, Args&&... args) {
    return Failure(Error{code, sys::format_erased(pattern, fmt::make_format_args(args...))});
}

[[gnu::cold]] Failure fail_with_cause(int code, std::string context);

// Reports the system call that just failed: "<context>: <strerror(errno)>".
template <typename... Args>
[[gnu::cold]] Failure fail_errno(fmt::format_string<Args...> context, Args&&... args) {
    const int code = errno;
    return fail_with_cause(code, sys::format_erased(context, fmt::make_format_args(args...)));
}

inline Result<> unless_gone(Result<> result) {
    return !result && result.error().is_gone() ? Result<>{} : std::move(result);
}

template <typename Value>
Result<Value> empty_if_gone(Result<Value> result) {
    return !result && result.error().is_gone() ? Result<Value>(Value{}) : std::move(result);
}

[[gnu::cold]] Failure take_error(Error& error) noexcept;

// Lets cleanup carry on after a failure and report the first one.
inline void keep_first_failure(Result<>& outcome, Result<> next) {
    if (outcome && !next) outcome = std::move(next);
}

template <typename Value>
Value take_value(Result<Value>&& result) {
    if constexpr (!std::is_void_v<Value>) return *std::move(result);
}

}  // namespace cleanstep

// Yields the value of a Result, or returns its error from the enclosing function.
#define TRY(...) CLEANSTEP_TRY_AS(CLEANSTEP_NAME(__COUNTER__), __VA_ARGS__)
#define CLEANSTEP_NAME(number) CLEANSTEP_PASTE(tried_, number)
#define CLEANSTEP_PASTE(left, right) left##right
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here
#define CLEANSTEP_TRY_AS(name, ...)                              \
    __extension__({                                              \
        auto name = (__VA_ARGS__);                               \
        if (!name) return ::cleanstep::take_error(name.error()); \
        ::cleanstep::take_value(std::move(name));                \
    })
// NOLINTEND(bugprone-macro-parentheses)
