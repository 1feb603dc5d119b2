pkglibexec_PROGRAMS = tools/reaper/cleanstep-reaper
tools_reaper_cleanstep_reaper_SOURCES = tools/reaper/main.cpp
