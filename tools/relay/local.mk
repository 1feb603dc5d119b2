pkglibexec_PROGRAMS += tools/relay/cleanstep-relay
tools_relay_cleanstep_relay_SOURCES = \
	%D%/connection.cpp %D%/connection.h \
	%D%/contexts.cpp %D%/contexts.h \
	%D%/main.cpp \
	%D%/responses.cpp %D%/responses.h
tools_relay_cleanstep_relay_LDADD = $(client_libs)
