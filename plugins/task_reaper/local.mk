slurmplugin_PROGRAMS += plugins/task_reaper/task_reaper.so
plugins_task_reaper_task_reaper_so_SOURCES = \
	common/slurm/plugin_runtime.cpp common/slurm/plugin_version.c \
	%D%/entry.cpp \
	%D%/slurmd/launch.cpp %D%/slurmd/launch.h \
	%D%/slurmd/split.cpp %D%/slurmd/split.h \
	%D%/slurmstepd/docker_relay.cpp %D%/slurmstepd/docker_relay.h \
	%D%/slurmstepd/step.cpp %D%/slurmstepd/step.h
plugins_task_reaper_task_reaper_so_LDFLAGS = \
	$(plugin_ldflags) -Wl,--version-script=$(srcdir)/plugins/task_reaper/exports.map
plugins_task_reaper_task_reaper_so_LDADD = libcommon.a
EXTRA_DIST += plugins/task_reaper/exports.map
