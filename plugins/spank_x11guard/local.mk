slurmplugin_PROGRAMS += plugins/spank_x11guard/spank_x11guard.so
plugins_spank_x11guard_spank_x11guard_so_SOURCES = \
	common/slurm/plugin_runtime.cpp common/slurm/plugin_version.c \
	%D%/entry.cpp \
	%D%/slurmd.cpp %D%/slurmd.h
# srun would load libgcc for this plugin alone, and nothing that it calls unwinds.
plugins_spank_x11guard_spank_x11guard_so_LDFLAGS = \
	$(plugin_ldflags) -static-libgcc -Wl,--version-script=$(srcdir)/plugins/spank_x11guard/exports.map
plugins_spank_x11guard_spank_x11guard_so_LDADD = libcommon.a
EXTRA_DIST += plugins/spank_x11guard/exports.map
