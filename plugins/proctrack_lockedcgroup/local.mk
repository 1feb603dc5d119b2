slurmplugin_PROGRAMS += plugins/proctrack_lockedcgroup/proctrack_lockedcgroup.so
plugins_proctrack_lockedcgroup_proctrack_lockedcgroup_so_SOURCES = \
	common/slurm/plugin_runtime.cpp common/slurm/plugin_version.c \
	%D%/entry.cpp \
	%D%/slurmd/container_watch.cpp %D%/slurmd/container_watch.h \
	%D%/slurmd/inotify.cpp %D%/slurmd/inotify.h \
	%D%/slurmd/lease_watch.cpp %D%/slurmd/lease_watch.h \
	%D%/slurmd/script_watch.cpp %D%/slurmd/script_watch.h \
	%D%/slurmd/silence_watch.cpp %D%/slurmd/silence_watch.h \
	%D%/slurmd/sweep_run.cpp %D%/slurmd/sweep_run.h \
	%D%/slurmd/warden.cpp %D%/slurmd/warden.h \
	%D%/slurmstepd/added_processes.cpp %D%/slurmstepd/added_processes.h \
	%D%/slurmstepd/script_leftovers.cpp %D%/slurmstepd/script_leftovers.h \
	%D%/slurmstepd/step_account.cpp %D%/slurmstepd/step_account.h \
	%D%/slurmstepd/step_cgroups.cpp %D%/slurmstepd/step_cgroups.h \
	%D%/slurmstepd/step_lease.cpp %D%/slurmstepd/step_lease.h \
	%D%/slurmstepd/step_tracker.cpp %D%/slurmstepd/step_tracker.h \
	%D%/slurmstepd/task_waiter.cpp %D%/slurmstepd/task_waiter.h \
	%D%/slurmstepd/timer_handover.cpp %D%/slurmstepd/timer_handover.h
plugins_proctrack_lockedcgroup_proctrack_lockedcgroup_so_LDFLAGS = \
	$(plugin_ldflags) -Wl,--version-script=$(srcdir)/plugins/proctrack_lockedcgroup/exports.map
plugins_proctrack_lockedcgroup_proctrack_lockedcgroup_so_LDADD = libcommon.a
EXTRA_DIST += plugins/proctrack_lockedcgroup/exports.map

# Slurm allows srun --wait-for-children only to trackers whose name contains "proctrack/cgroup".
.PHONY: link-tracker
link-tracker:
	cd '$(DESTDIR)$(slurmplugindir)' && $(LN_S) -f proctrack_lockedcgroup.so proctrack_cgroup_locked.so
uninstall-hook:
	rm -f '$(DESTDIR)$(slurmplugindir)/proctrack_cgroup_locked.so'
