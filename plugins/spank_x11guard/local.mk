slurmplugin_PROGRAMS += plugins/spank_x11guard/spank_x11guard.so
plugins_spank_x11guard_spank_x11guard_so_SOURCES = \
	common/slurm/plugin_version.c \
	plugins/spank_x11guard/entry.cpp \
	plugins/spank_x11guard/guard.cpp \
	plugins/spank_x11guard/guard.h
# srun would load libgcc for this plugin alone.
plugins_spank_x11guard_spank_x11guard_so_LDFLAGS = \
	$(plugin_ldflags) -static-libgcc -Wl,--version-script=$(srcdir)/plugins/spank_x11guard/exports.map
# Not $(common_libs): srun loads this plugin on login hosts, which need not have libcgroup.
plugins_spank_x11guard_spank_x11guard_so_LDADD = libcommon.a
EXTRA_DIST += plugins/spank_x11guard/exports.map
