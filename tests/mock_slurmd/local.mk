check_PROGRAMS += tests/mock_slurmd/mock_slurmd_test
TESTS += tests/mock_slurmd/mock_slurmd_test

tests_mock_slurmd_mock_slurmd_test_CPPFLAGS = $(test_cppflags)
tests_mock_slurmd_mock_slurmd_test_SOURCES = \
	tests/mock_slurmd/cgroup_layer.cpp \
	tests/mock_slurmd/concurrency_test.cpp \
	tests/mock_slurmd/fault.cpp \
	tests/mock_slurmd/fault.h \
	tests/mock_slurmd/fault_test.cpp \
	tests/mock_slurmd/host.cpp \
	tests/mock_slurmd/host.h \
	tests/mock_slurmd/interface_test.cpp \
	tests/mock_slurmd/kill_test.cpp \
	tests/mock_slurmd/lifecycle_test.cpp \
	tests/mock_slurmd/plugin.cpp \
	tests/mock_slurmd/plugin.h \
	tests/mock_slurmd/records.c \
	tests/mock_slurmd/records.h \
	tests/mock_slurmd/signal_test.cpp \
	tests/mock_slurmd/slurmd_test.cpp \
	tests/mock_slurmd/slurmstepd.cpp \
	tests/mock_slurmd/slurmstepd.h
# As in Slurm's daemons, the plugins find their imports in the program first and in libslurmfull after it.
tests_mock_slurmd_mock_slurmd_test_LDFLAGS = \
	$(AM_LDFLAGS) -rdynamic -L$(SLURM_OWN_PLUGINDIR) -Wl,-rpath,$(SLURM_OWN_PLUGINDIR)
tests_mock_slurmd_mock_slurmd_test_LDADD = $(testbed_libs) -lslurmfull
EXTRA_tests_mock_slurmd_mock_slurmd_test_DEPENDENCIES = tests/libtestbed.a libcommon.a $(slurmplugin_PROGRAMS)
