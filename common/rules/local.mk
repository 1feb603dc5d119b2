libcommon_a_SOURCES += \
	%D%/cgroup_rules.cpp \
	%D%/conf_text.cpp %D%/conf_text.h \
	%D%/config.cpp %D%/config.h \
	%D%/facts.h \
	%D%/files.cpp %D%/files.h \
	%D%/gather.cpp %D%/gather.h \
	%D%/host_rules.cpp \
	%D%/loading_rules.cpp \
	%D%/module_lists.cpp %D%/module_lists.h \
	%D%/programs.cpp %D%/programs.h \
	%D%/rollout_rules.cpp \
	%D%/rules.cpp %D%/rules.h \
	%D%/script_rules.cpp \
	%D%/table.cpp %D%/table.h \
	%D%/tracker_rules.cpp
