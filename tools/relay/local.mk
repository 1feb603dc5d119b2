pkglibexec_PROGRAMS += tools/relay/cleanstep-relay
tools_relay_cleanstep_relay_SOURCES = \
	tools/relay/connection.cpp \
	tools/relay/connection.h \
	tools/relay/contexts.cpp \
	tools/relay/contexts.h \
	tools/relay/main.cpp \
	tools/relay/responses.cpp \
	tools/relay/responses.h
tools_relay_cleanstep_relay_LDADD = libcommon.a
