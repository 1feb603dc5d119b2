libcommon_a_SOURCES += \
	%D%/container_record.cpp %D%/container_record.h \
	%D%/directory.cpp %D%/directory.h \
	%D%/docker_sockets.cpp %D%/docker_sockets.h \
	%D%/held_script.cpp %D%/held_script.h \
	%D%/history.cpp %D%/history.h \
	%D%/lease.cpp %D%/lease.h \
	%D%/lease_file.cpp %D%/lease_file.h \
	%D%/leftovers.cpp %D%/leftovers.h \
	%D%/open_script.cpp %D%/open_script.h \
	%D%/rolling_log.cpp %D%/rolling_log.h \
	%D%/script_log.cpp %D%/script_log.h \
	%D%/settings.cpp %D%/settings.h \
	%D%/silence.cpp %D%/silence.h \
	%D%/site_check.cpp %D%/site_check.h \
	%D%/sweep_report.cpp %D%/sweep_report.h \
	%D%/timing.cpp %D%/timing.h \
	%D%/upkeep.cpp %D%/upkeep.h
