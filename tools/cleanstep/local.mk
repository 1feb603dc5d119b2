bin_PROGRAMS = cleanstep
cleanstep_SOURCES = %D%/main.cpp
cleanstep_LDADD = $(command_libs) $(SLURM_LIBS) $(HWLOC_LIBS) $(LIBCGROUP_LIBS)

# A library, so that the tests can link it too.
command_libs = libcommand.a $(client_libs) $(DW_LIBS)
libcommand_a_SOURCES = \
	%D%/bounded.cpp %D%/bounded.h \
	%D%/node.cpp %D%/node.h \
	%D%/subcommand.h \
	%D%/terminal.cpp %D%/terminal.h \
	%D%/check/check.cpp %D%/check/check.h \
	%D%/check/node.cpp \
	%D%/check/node_lines.cpp %D%/check/node_lines.h \
	%D%/check/parser.cpp \
	%D%/check/plugin_version.cpp %D%/check/plugin_version.h \
	%D%/check/plugins.cpp \
	%D%/check/rejection.cpp %D%/check/rejection.h \
	%D%/check/report.cpp \
	%D%/diagnose/classify.cpp %D%/diagnose/classify.h \
	%D%/diagnose/diagnosis.cpp %D%/diagnose/diagnosis.h \
	%D%/diagnose/examine.cpp %D%/diagnose/examine.h \
	%D%/diagnose/hardware.cpp %D%/diagnose/hardware.h \
	%D%/diagnose/json.cpp %D%/diagnose/json.h \
	%D%/diagnose/path_walk.cpp %D%/diagnose/path_walk.h \
	%D%/diagnose/probe.cpp %D%/diagnose/probe.h \
	%D%/diagnose/slurmstepd.cpp %D%/diagnose/slurmstepd.h \
	%D%/diagnose/stack.cpp %D%/diagnose/stack.h \
	%D%/diagnose/summary.cpp %D%/diagnose/summary.h \
	%D%/diagnose/survey.cpp %D%/diagnose/survey.h \
	%D%/diagnose/system_call.cpp %D%/diagnose/system_call.h \
	%D%/diagnose/user_stack.cpp %D%/diagnose/user_stack.h \
	%D%/slurm/cluster.cpp %D%/slurm/cluster.h \
	%D%/slurm/trial.cpp %D%/slurm/trial.h \
	%D%/state/incident.h \
	%D%/state/node_records.cpp %D%/state/node_records.h \
	%D%/state/record_files.cpp \
	%D%/state/record_json.cpp \
	%D%/sweep/command.cpp \
	%D%/sweep/decide.cpp %D%/sweep/decide.h \
	%D%/sweep/incidents.cpp %D%/sweep/incidents.h \
	%D%/sweep/ledger.cpp %D%/sweep/ledger.h \
	%D%/sweep/machine.h \
	%D%/sweep/machine_containers.cpp \
	%D%/sweep/machine_fuse.cpp \
	%D%/sweep/machine_site.cpp \
	%D%/sweep/machine_steps.cpp \
	%D%/sweep/machine_waits.cpp \
	%D%/sweep/pass.h \
	%D%/sweep/proofs.cpp %D%/sweep/proofs.h \
	%D%/sweep/reboot.cpp %D%/sweep/reboot.h \
	%D%/sweep/standing.cpp %D%/sweep/standing.h \
	%D%/sweep/sweep.cpp %D%/sweep/sweep.h \
	%D%/sweep/tend_containers.cpp \
	%D%/sweep/tend_node.cpp \
	%D%/sweep/tend_scripts.cpp \
	%D%/sweep/tend_slurmstepd.cpp %D%/sweep/tend_slurmstepd.h \
	%D%/sweep/tend_step.cpp %D%/sweep/tend_step.h \
	%D%/sweep/tend_steps.cpp \
	%D%/sweep/write_history.cpp \
	%D%/views/advice.cpp %D%/views/advice.h \
	%D%/views/blocked.cpp %D%/views/blocked.h \
	%D%/views/footprint.cpp %D%/views/footprint.h \
	%D%/views/history.cpp %D%/views/history.h \
	%D%/views/history_views.cpp \
	%D%/views/incidents.cpp %D%/views/incidents.h \
	%D%/views/job_id.cpp %D%/views/job_id.h \
	%D%/views/json_views.cpp %D%/views/json_views.h \
	%D%/views/metrics.cpp %D%/views/metrics.h \
	%D%/views/node_groups.cpp \
	%D%/views/nodes.cpp %D%/views/nodes.h \
	%D%/views/report.cpp %D%/views/report.h \
	%D%/views/snapshot.cpp %D%/views/snapshot.h \
	%D%/views/status.cpp %D%/views/status.h \
	%D%/views/words.cpp %D%/views/words.h
