libcommon_a_SOURCES += \
	common/cgroup/dying.cpp \
	common/cgroup/dying.h \
	common/cgroup/escaped.cpp \
	common/cgroup/escaped.h \
	common/cgroup/freezer_mount.cpp \
	common/cgroup/freezer_mount.h \
	common/cgroup/hierarchy.cpp \
	common/cgroup/hierarchy.h \
	common/cgroup/kill.cpp \
	common/cgroup/kill.h \
	common/cgroup/location.cpp \
	common/cgroup/location.h \
	common/cgroup/shared_memory.cpp \
	common/cgroup/shared_memory.h \
	common/cgroup/step_layout.cpp \
	common/cgroup/step_layout.h \
	common/cgroup/tree.cpp \
	common/cgroup/tree.h \
	common/cgroup/walk.cpp \
	common/cgroup/walk.h
