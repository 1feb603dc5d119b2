test_cppflags = $(AM_CPPFLAGS) $(GTEST_CFLAGS) $(test_places)
test_places = -DSOURCE_DIR='"$(abs_top_srcdir)"' -DBUILD_DIR='"$(abs_top_builddir)"'
tidy_cppflags += $(test_places)

# These tests take longer to optimise than to run.
tests/unit/%.o tests/mock_slurmd/%.o tests/testbed/%.o tests/fuzz/libfuzztargets_%.o: CXXFLAGS += -O0

# For tests on real processes and cgroups. It brings the main function, which enters the sandbox.
check_LIBRARIES = tests/libtestbed.a
tests_libtestbed_a_CPPFLAGS = $(test_cppflags)
tests_libtestbed_a_SOURCES = \
	tests/testbed/cgroups.cpp \
	tests/testbed/cgroups.h \
	tests/testbed/isolation.cpp \
	tests/testbed/isolation.h \
	tests/testbed/must.h \
	tests/testbed/processes.cpp \
	tests/testbed/processes.h \
	tests/testbed/system_calls.cpp \
	tests/testbed/system_calls.h
testbed_libs = tests/libtestbed.a libcommon.a -lgtest

include tests/fuzz/local.mk

check_PROGRAMS += tests/unit/parsers_test tests/unit/kernel_test
TESTS += tests/unit/parsers_test tests/unit/kernel_test
EXTRA_DIST += tests/unit/samples/lease-format-1

tests_unit_parsers_test_CPPFLAGS = $(test_cppflags)
tests_unit_parsers_test_SOURCES = \
	tests/unit/parsers_test.cpp \
	tests/unit/properties_test.cpp
tests_unit_parsers_test_LDADD = tests/libfuzztargets.a $(command_libs) $(GTEST_LIBS) -lrapidcheck

tests_unit_kernel_test_CPPFLAGS = $(test_cppflags)
tests_unit_kernel_test_SOURCES = \
	tests/unit/cgroup_test.cpp \
	tests/unit/lease_file_test.cpp \
	tests/unit/sys_test.cpp
tests_unit_kernel_test_LDADD = $(testbed_libs)

check_PROGRAMS += tests/unit/diagnose_test
TESTS += tests/unit/diagnose_test
tests_unit_diagnose_test_CPPFLAGS = $(test_cppflags)
tests_unit_diagnose_test_SOURCES = \
	tests/unit/diagnose_properties_test.cpp \
	tests/unit/diagnose_test.cpp
tests_unit_diagnose_test_LDADD = $(command_libs) $(GTEST_LIBS) -lrapidcheck

check_PROGRAMS += tests/unit/sweep_test
TESTS += tests/unit/sweep_test
tests_unit_sweep_test_SOURCES = tests/unit/decide_test.cpp tests/unit/records_test.cpp
tests_unit_sweep_test_CPPFLAGS = $(test_cppflags)
tests_unit_sweep_test_LDADD = $(command_libs) $(GTEST_LIBS)

check_PROGRAMS += tests/unit/rules_test
TESTS += tests/unit/rules_test
slurm_release_flag = -DSLURM_RELEASE='"$(SLURM_VERSION)"'
tidy_cppflags += $(slurm_release_flag)
tests_unit_rules_test_CPPFLAGS = $(test_cppflags) $(slurm_release_flag)
tests_unit_rules_test_SOURCES = \
	tests/unit/rules_files.h \
	tests/unit/rules_parsers_test.cpp \
	tests/unit/rules_properties_test.cpp \
	tests/unit/rules_test.cpp
tests_unit_rules_test_LDADD = $(command_libs) $(GTEST_LIBS) -lrapidcheck
EXTRA_tests_unit_rules_test_DEPENDENCIES = plugins/spank_x11guard/spank_x11guard.so

check_PROGRAMS += tests/unit/reaper_test
TESTS += tests/unit/reaper_test
tests_unit_reaper_test_CPPFLAGS = $(test_cppflags)
tests_unit_reaper_test_SOURCES = \
	tools/holders/policy.cpp \
	tests/unit/script_policy_test.cpp \
	tests/unit/settings_test.cpp
tests_unit_reaper_test_LDADD = libcommon.a $(GTEST_LIBS)
