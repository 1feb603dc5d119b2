pkglibexec_PROGRAMS += tools/holders/cleanstep-holders
tools_holders_cleanstep_holders_SOURCES = \
	%D%/hold_report.cpp %D%/hold_report.h \
	%D%/main.cpp \
	%D%/policy.cpp %D%/policy.h \
	%D%/survey.cpp %D%/survey.h
tools_holders_cleanstep_holders_LDADD = libcommon.a
