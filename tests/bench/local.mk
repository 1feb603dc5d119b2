fixtures += tests/fixtures/litter tests/fixtures/stopwatch
tests_fixtures_litter_SOURCES = tests/bench/litter.cpp
tests_fixtures_litter_LDADD = libcommon.a
tests_fixtures_litter_LDFLAGS = $(AM_LDFLAGS) -static-libstdc++
tests_fixtures_stopwatch_SOURCES = tests/bench/stopwatch.cpp
