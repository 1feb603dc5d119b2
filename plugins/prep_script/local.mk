prepdir = $(slurmplugindir)/cleanstep
prep_PROGRAMS = plugins/prep_script/prep_script.so
plugins_prep_script_prep_script_so_SOURCES = \
	common/slurm/plugin_version.c \
	plugins/prep_script/containers.cpp \
	plugins/prep_script/containers.h \
	plugins/prep_script/entry.cpp \
	plugins/prep_script/job_scripts.cpp \
	plugins/prep_script/job_scripts.h \
	plugins/prep_script/script.cpp \
	plugins/prep_script/script.h \
	plugins/prep_script/stock_call.cpp \
	plugins/prep_script/stock_call.h
plugins_prep_script_prep_script_so_LDFLAGS = \
	$(plugin_ldflags) -Wl,--version-script=$(srcdir)/plugins/prep_script/exports.map
plugins_prep_script_prep_script_so_LDADD = libcommon.a
EXTRA_DIST += plugins/prep_script/exports.map
