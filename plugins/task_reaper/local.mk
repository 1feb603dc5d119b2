slurmplugin_PROGRAMS += plugins/task_reaper/task_reaper.so
plugins_task_reaper_task_reaper_so_SOURCES = \
	common/slurm/plugin_version.c \
	plugins/task_reaper/docker_relay.cpp \
	plugins/task_reaper/docker_relay.h \
	plugins/task_reaper/entry.cpp \
	plugins/task_reaper/slurmd.cpp \
	plugins/task_reaper/slurmd.h \
	plugins/task_reaper/slurmstepd.cpp \
	plugins/task_reaper/slurmstepd.h \
	plugins/task_reaper/split.cpp \
	plugins/task_reaper/split.h
plugins_task_reaper_task_reaper_so_LDFLAGS = \
	$(plugin_ldflags) -Wl,--version-script=$(srcdir)/plugins/task_reaper/exports.map
plugins_task_reaper_task_reaper_so_LDADD = $(common_libs)
EXTRA_DIST += plugins/task_reaper/exports.map
