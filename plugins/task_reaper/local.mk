slurmplugin_PROGRAMS += plugins/task_reaper/task_reaper.so
plugins_task_reaper_task_reaper_so_SOURCES = \
	common/slurm/plugin_version.c \
	plugins/task_reaper/adoption.cpp \
	plugins/task_reaper/adoption.h \
	plugins/task_reaper/children.cpp \
	plugins/task_reaper/children.h \
	plugins/task_reaper/descriptor_leak.cpp \
	plugins/task_reaper/descriptor_leak.h \
	plugins/task_reaper/drain.cpp \
	plugins/task_reaper/drain.h \
	plugins/task_reaper/entry.cpp \
	plugins/task_reaper/fork_hooks.cpp \
	plugins/task_reaper/fork_hooks.h \
	plugins/task_reaper/hold_report.cpp \
	plugins/task_reaper/hold_report.h \
	plugins/task_reaper/holders.cpp \
	plugins/task_reaper/holders.h \
	plugins/task_reaper/interrupt.cpp \
	plugins/task_reaper/interrupt.h \
	plugins/task_reaper/output_wait.cpp \
	plugins/task_reaper/output_wait.h \
	plugins/task_reaper/policy.cpp \
	plugins/task_reaper/policy.h \
	plugins/task_reaper/recent_forks.cpp \
	plugins/task_reaper/recent_forks.h \
	plugins/task_reaper/watchdog.cpp \
	plugins/task_reaper/watchdog.h
plugins_task_reaper_task_reaper_so_LDFLAGS = \
	$(plugin_ldflags) -Wl,--version-script=$(srcdir)/plugins/task_reaper/exports.map
plugins_task_reaper_task_reaper_so_LDADD = $(common_libs)
EXTRA_DIST += plugins/task_reaper/exports.map
