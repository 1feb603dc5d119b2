libcommon_a_SOURCES += \
	common/state/counters.h \
	common/state/custody.h \
	common/state/directory.cpp \
	common/state/directory.h \
	common/state/fired_timer.cpp \
	common/state/fired_timer.h \
	common/state/held_script.cpp \
	common/state/held_script.h \
	common/state/incident.h \
	common/state/lease.cpp \
	common/state/lease.h \
	common/state/lease_file.cpp \
	common/state/lease_file.h \
	common/state/record_files.cpp \
	common/state/record_json.cpp \
	common/state/script_log.cpp \
	common/state/script_log.h \
	common/state/settings.cpp \
	common/state/settings.h \
	common/state/site_check.cpp \
	common/state/site_check.h \
	common/state/upkeep.cpp \
	common/state/upkeep.h
