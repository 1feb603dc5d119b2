# The sweep's own logic, linked to a made-up node in place of the code that touches the machine and the records.
check_PROGRAMS += tests/simulation/simulation_test
TESTS += tests/simulation/simulation_test
tests_simulation_simulation_test_CPPFLAGS = $(test_cppflags)
tests_simulation_simulation_test_SOURCES = \
	tests/simulation/controller.cpp \
	tests/simulation/controller.h \
	tests/simulation/history.cpp \
	tests/simulation/history.h \
	tests/simulation/node.cpp \
	tests/simulation/node.h \
	tests/simulation/simulation_test.cpp \
	tests/simulation/timeline.h
tests_simulation_simulation_test_LDADD = $(command_libs) $(GTEST_LIBS)
# The made-up node's functions come first, and so take the place of the libraries' own.
tests_simulation_simulation_test_LDFLAGS = $(AM_LDFLAGS) -Wl,--allow-multiple-definition
