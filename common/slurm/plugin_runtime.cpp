// Linked into each plugin, in place of the handler in its copy of libstdc++. That one has nobody to print for
// in a daemon, and brings a demangler that is a fifth of a plugin's code.
#include <cstdlib>
#include <exception>

void __gnu_cxx::__verbose_terminate_handler() {
    std::abort();
}
