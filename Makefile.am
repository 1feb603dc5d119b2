warnings = -Wall -Wextra -Wshadow -Wconversion $(WERROR)
code_generation = -fPIC -pthread -ffunction-sections -fdata-sections

AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE -DFMT_HEADER_ONLY \
	-DFMT_USE_FLOAT=0 -DFMT_USE_DOUBLE=0 -DFMT_USE_LONG_DOUBLE=0 -DFMT_USE_INT128=0 \
	-DCLEANSTEP_BINDIR='"$(bindir)"' -DSLURM_CONFDIR='"$(slurmconfdir)"' \
	-DCLEANSTEP_LIBEXECDIR='"$(pkglibexecdir)"' -DCLEANSTEP_PREPDIR='"$(prepdir)"' \
	-DSLURM_PLUGINDIR='"$(SLURM_OWN_PLUGINDIR)"' \
	$(SLURM_CPPFLAGS) $(FMT_CFLAGS) $(JSON_CFLAGS) $(CLI11_CFLAGS) $(HWLOC_CFLAGS) $(DW_CFLAGS) $(LIBCGROUP_CFLAGS)
AM_CXXFLAGS = -std=c++20 $(warnings) $(code_generation) $(FORCED_INCLUDES)
# Only C files see Slurm's private headers, which are not valid C++.
AM_CFLAGS = -std=gnu11 $(warnings) $(code_generation) -isystem $(SLURM_SOURCE)
AM_LDFLAGS = -Wl,--gc-sections -Wl,--as-needed
ARFLAGS = cr

# Every slurmstepd loads the plugins, and a shared libstdc++ or a further segment would cost as much as they do.
# libgcc stays shared: a private unwinder aborts when the process's own passes through its frames.
# They are never unloaded, because threads and fork handlers outlive fini().
plugin_ldflags = $(AM_LDFLAGS) -shared -static-libstdc++ -Wl,-z,nodelete,-z,relro,-z,now,-z,noseparate-code
# Their time goes into system calls and page faults, so half the code is worth more than faster code.
common/%.o plugins/%.o: CXXFLAGS := $(CXXFLAGS:-O2=-Os)
# These parse thousands of lines at a time.
common/sys/proc.o common/state/history.o: CXXFLAGS := $(CXXFLAGS)

# A plugin links the first of these alone.
noinst_LIBRARIES = libcommon.a libclients.a libcommand.a
client_libs = libclients.a libcommon.a
libcommon_a_SOURCES =
slurmplugin_PROGRAMS =
check_PROGRAMS =
TESTS =
EXTRA_PROGRAMS = $(fixtures)
EXTRA_DIST =
CLEANFILES = $(EXTRA_PROGRAMS)
fixtures =
tidy_cppflags =

include common/sys/local.mk
include common/cgroup/local.mk
include common/slurm/local.mk
include common/state/local.mk
include common/mounts/local.mk
include common/rules/local.mk
include common/clients/local.mk
include plugins/proctrack_lockedcgroup/local.mk
include plugins/task_reaper/local.mk
include plugins/prep_script/local.mk
include plugins/spank_x11guard/local.mk
include tools/reaper/local.mk
include tools/holders/local.mk
include tools/timer/local.mk
include tools/relay/local.mk
include tools/cleanstep/local.mk
include man/local.mk
include packaging/local.mk
include tests/fixtures/local.mk
include tests/bench/local.mk
if UNIT_TESTS
include tests/unit/local.mk
include tests/mock_slurmd/local.mk
include tests/simulation/local.mk
endif

# The programs that the cluster tests run as jobs.
.PHONY: fixtures
fixtures: $(fixtures)

# For scripts/sanitize. It would add code to the product.
tests/testbed/precompiled.h.gch: tests/testbed/precompiled.h
	$(AM_V_GEN)mkdir -p $(@D) && $(CXXCOMPILE) -x c++-header $< -o $@

# For scripts/lint. A test that needs further definitions to parse adds them to tidy_cppflags.
tidy_flags = $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(tidy_cppflags)
%.cpp.tidy: %.cpp tidy.pch
	clang-tidy-22 --quiet $< -- $(tidy_flags) -std=c++20 -include-pch $(abs_builddir)/tidy.pch
%.c.tidy: %.c
	clang-tidy-22 --quiet $< -- $(tidy_flags) -std=gnu11 -isystem $(SLURM_SOURCE)
# Made anew each time, since an upgrade of any system header spoils it.
.PHONY: tidy.pch
tidy.pch: tests/testbed/precompiled.h
	clang++-22 $(tidy_flags) -std=c++20 -fpch-instantiate-templates -x c++-header $< -o $@
CLEANFILES += tidy.pch tests/testbed/precompiled.h.gch
