check_LIBRARIES += tests/libfuzztargets.a
tests_libfuzztargets_a_CPPFLAGS = $(test_cppflags)
tests_libfuzztargets_a_SOURCES = \
	tests/fuzz/configuration_targets.cpp \
	tests/fuzz/kernel_targets.cpp \
	tests/fuzz/record_targets.cpp \
	tests/fuzz/target.h
EXTRA_tests_libfuzztargets_a_DEPENDENCIES = tests/fuzz/seed_plugin.so

# The smallest file that has a plugin_version.
tests/fuzz/seed_plugin.so: common/slurm/plugin_version.c
	$(AM_V_CCLD)$(MKDIR_P) tests/fuzz && $(CC) $(SLURM_CPPFLAGS) -shared -nostdlib -s -Wl,-z,noseparate-code -o $@ $<
CLEANFILES += tests/fuzz/seed_plugin.so

# Only scripts/fuzz builds it, as it needs clang.
EXTRA_PROGRAMS += tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/fuzzer.cpp
tests_fuzz_fuzzer_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer
tests_fuzz_fuzzer_LDADD = tests/libfuzztargets.a $(command_libs)
