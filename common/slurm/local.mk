libcommon_a_SOURCES += \
	%D%/client_copy.cpp %D%/client_copy.h \
	%D%/daemon.cpp %D%/daemon.h \
	%D%/dialect.h \
	%D%/entry.h \
	%D%/in_force.cpp %D%/in_force.h \
	%D%/log.cpp %D%/log.h \
	%D%/prep_api.c %D%/prep_api.h \
	%D%/private_api.c %D%/private_api.h \
	%D%/programs.h \
	%D%/since.h \
	%D%/spank.cpp %D%/spank.h
