pkglibexec_PROGRAMS += tools/holders/cleanstep-holders
tools_holders_cleanstep_holders_SOURCES = \
	tools/holders/hold.cpp \
	tools/holders/hold.h \
	tools/holders/hold_report.cpp \
	tools/holders/hold_report.h \
	tools/holders/main.cpp \
	tools/holders/policy.cpp \
	tools/holders/policy.h \
	tools/holders/survey.cpp \
	tools/holders/survey.h
tools_holders_cleanstep_holders_LDADD = libcommon.a
