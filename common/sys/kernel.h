#pragma once

#include <sys/types.h>

#include <functional>
#include <string_view>

// System calls that glibc 2.28, as on Enterprise Linux 8, has no function for. All are async-signal-safe.
namespace cleanstep::sys {

pid_t thread_id();

// Calls visit(name, is_directory) for each entry but "." and "..". False, with errno set, on failure.
bool for_each_entry(int directory, const std::function<void(std::string_view, bool)>& visit);

void for_each_descriptor(const std::function<void(int)>& visit);

// Closes this descriptor and every higher one.
void close_from(int first);

}  // namespace cleanstep::sys
