pkglibexec_PROGRAMS = tools/reaper/cleanstep-reaper
tools_reaper_cleanstep_reaper_SOURCES = tools/reaper/main.cpp
# Each further segment is a page for every step.
tools_reaper_cleanstep_reaper_LDFLAGS = $(AM_LDFLAGS) -Wl,-z,noseparate-code
