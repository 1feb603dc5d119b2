libcommon_a_SOURCES += \
	%D%/dead_mounts.cpp %D%/dead_mounts.h \
	%D%/fuse.cpp %D%/fuse.h \
	%D%/table.cpp %D%/table.h
