in_source = $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/,$1)))

nobase_dist_doc_DATA = $(call in_source,README.md docs/*.* examples/*.*)

install-data-hook: link-tracker point-example-at-command
.PHONY: point-example-at-command
point-example-at-command:
	sed -i 's|^\( *local folder=\).*|\1$(bindir)|' '$(DESTDIR)$(docdir)/examples/cleanstep.nhc'

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = packaging/completion/cleanstep

# Distributed whole. Named in EXTRA_DIST, a folder would also bring what the build made under that name.
whole_folders = .ci debian examples packaging scripts tests
made_in_tree = '*.o' '*.log' '*.trs' .deps .dirstamp $(check_PROGRAMS) $(check_LIBRARIES) $(EXTRA_PROGRAMS)
EXTRA_DIST += $(call in_source,*.md) .clang-format .clang-tidy

dist-hook:
	tar -c -C $(srcdir) $(addprefix --exclude=,$(made_in_tree)) $(call in_source,$(whole_folders)) | \
		tar -x -C $(distdir) --skip-old-files

# distcheck installs below a prefix of its own, which Slurm's plugin folder is not.
AM_DISTCHECK_CONFIGURE_FLAGS = --with-slurm='$(SLURM_PREFIX)' --with-slurm-source='$(SLURM_SOURCE)' \
	--with-slurm-plugindir='$${libdir}/slurm'
