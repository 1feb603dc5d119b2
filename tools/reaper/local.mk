pkglibexec_PROGRAMS = tools/reaper/cleanstep-reaper
tools_reaper_cleanstep_reaper_SOURCES = \
	tools/reaper/hold.cpp \
	tools/reaper/hold.h \
	tools/reaper/hold_report.cpp \
	tools/reaper/hold_report.h \
	tools/reaper/holders.cpp \
	tools/reaper/holders.h \
	tools/reaper/main.cpp \
	tools/reaper/policy.cpp \
	tools/reaper/policy.h
# One runs beside every step, and the shared libstdc++ would be most of its memory.
tools_reaper_cleanstep_reaper_LDFLAGS = $(AM_LDFLAGS) -static-libstdc++ -static-libgcc
tools_reaper_cleanstep_reaper_LDADD = libcommon.a
