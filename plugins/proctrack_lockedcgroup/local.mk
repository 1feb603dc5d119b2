slurmplugin_PROGRAMS += plugins/proctrack_lockedcgroup/proctrack_lockedcgroup.so
plugins_proctrack_lockedcgroup_proctrack_lockedcgroup_so_SOURCES = \
	common/slurm/plugin_version.c \
	plugins/proctrack_lockedcgroup/added_processes.cpp \
	plugins/proctrack_lockedcgroup/added_processes.h \
	plugins/proctrack_lockedcgroup/container_watch.cpp \
	plugins/proctrack_lockedcgroup/container_watch.h \
	plugins/proctrack_lockedcgroup/entry.cpp \
	plugins/proctrack_lockedcgroup/lease_watch.cpp \
	plugins/proctrack_lockedcgroup/lease_watch.h \
	plugins/proctrack_lockedcgroup/script_leftovers.cpp \
	plugins/proctrack_lockedcgroup/script_leftovers.h \
	plugins/proctrack_lockedcgroup/script_watch.cpp \
	plugins/proctrack_lockedcgroup/script_watch.h \
	plugins/proctrack_lockedcgroup/silence_watch.cpp \
	plugins/proctrack_lockedcgroup/silence_watch.h \
	plugins/proctrack_lockedcgroup/step_account.cpp \
	plugins/proctrack_lockedcgroup/step_account.h \
	plugins/proctrack_lockedcgroup/step_cgroups.cpp \
	plugins/proctrack_lockedcgroup/step_cgroups.h \
	plugins/proctrack_lockedcgroup/step_lease.cpp \
	plugins/proctrack_lockedcgroup/step_lease.h \
	plugins/proctrack_lockedcgroup/step_tracker.cpp \
	plugins/proctrack_lockedcgroup/step_tracker.h \
	plugins/proctrack_lockedcgroup/sweep_run.cpp \
	plugins/proctrack_lockedcgroup/sweep_run.h \
	plugins/proctrack_lockedcgroup/task_waiter.cpp \
	plugins/proctrack_lockedcgroup/task_waiter.h \
	plugins/proctrack_lockedcgroup/timer_handover.cpp \
	plugins/proctrack_lockedcgroup/timer_handover.h \
	plugins/proctrack_lockedcgroup/warden.cpp \
	plugins/proctrack_lockedcgroup/warden.h
plugins_proctrack_lockedcgroup_proctrack_lockedcgroup_so_LDFLAGS = \
	$(plugin_ldflags) -Wl,--version-script=$(srcdir)/plugins/proctrack_lockedcgroup/exports.map
plugins_proctrack_lockedcgroup_proctrack_lockedcgroup_so_LDADD = $(common_libs)
EXTRA_DIST += plugins/proctrack_lockedcgroup/exports.map

# Slurm allows srun --wait-for-children only to trackers whose name contains "proctrack/cgroup".
.PHONY: link-tracker
link-tracker:
	cd '$(DESTDIR)$(slurmplugindir)' && $(LN_S) -f proctrack_lockedcgroup.so proctrack_cgroup_locked.so
uninstall-hook:
	rm -f '$(DESTDIR)$(slurmplugindir)/proctrack_cgroup_locked.so'
