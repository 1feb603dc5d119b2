prepdir = $(slurmplugindir)/cleanstep
prep_PROGRAMS = plugins/prep_script/prep_script.so
plugins_prep_script_prep_script_so_SOURCES = \
	common/slurm/plugin_runtime.cpp common/slurm/plugin_version.c \
	%D%/containers.cpp %D%/containers.h \
	%D%/entry.cpp \
	%D%/job_scripts.cpp %D%/job_scripts.h \
	%D%/script.cpp %D%/script.h \
	%D%/stock_call.cpp %D%/stock_call.h
plugins_prep_script_prep_script_so_LDFLAGS = \
	$(plugin_ldflags) -Wl,--version-script=$(srcdir)/plugins/prep_script/exports.map
plugins_prep_script_prep_script_so_LDADD = libcommon.a
EXTRA_DIST += plugins/prep_script/exports.map
