bin_PROGRAMS = cleanstep
cleanstep_SOURCES = \
	tools/cleanstep/advice.cpp \
	tools/cleanstep/advice.h \
	tools/cleanstep/bounded.cpp \
	tools/cleanstep/bounded.h \
	tools/cleanstep/check.cpp \
	tools/cleanstep/check.h \
	tools/cleanstep/check_node.cpp \
	tools/cleanstep/check_parser.cpp \
	tools/cleanstep/check_plugins.cpp \
	tools/cleanstep/check_report.cpp \
	tools/cleanstep/footprint.cpp \
	tools/cleanstep/footprint.h \
	tools/cleanstep/hardware.cpp \
	tools/cleanstep/hardware.h \
	tools/cleanstep/incidents.cpp \
	tools/cleanstep/incidents.h \
	tools/cleanstep/json_views.cpp \
	tools/cleanstep/json_views.h \
	tools/cleanstep/main.cpp \
	tools/cleanstep/metrics.cpp \
	tools/cleanstep/metrics.h \
	tools/cleanstep/node.cpp \
	tools/cleanstep/node.h \
	tools/cleanstep/print_json.cpp \
	tools/cleanstep/print_json.h \
	tools/cleanstep/report.cpp \
	tools/cleanstep/report.h \
	tools/cleanstep/snapshot.cpp \
	tools/cleanstep/snapshot.h \
	tools/cleanstep/status.cpp \
	tools/cleanstep/status.h \
	tools/cleanstep/subcommand.h \
	tools/cleanstep/sweep.cpp \
	tools/cleanstep/terminal.cpp \
	tools/cleanstep/terminal.h \
	tools/cleanstep/users.cpp \
	tools/cleanstep/users.h \
	tools/cleanstep/words.cpp \
	tools/cleanstep/words.h
cleanstep_LDADD = $(common_libs) $(SLURM_LIBS) $(HWLOC_LIBS) $(DW_LIBS)
