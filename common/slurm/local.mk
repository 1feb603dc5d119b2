libcommon_a_SOURCES += \
	common/slurm/client_config.c \
	common/slurm/client_config.h \
	common/slurm/controller.cpp \
	common/slurm/controller.h \
	common/slurm/daemon_api.c \
	common/slurm/daemon_api.h \
	common/slurm/dialect.h \
	common/slurm/entry.h \
	common/slurm/hostlist.cpp \
	common/slurm/hostlist.h \
	common/slurm/in_force.cpp \
	common/slurm/in_force.h \
	common/slurm/log.cpp \
	common/slurm/log.h \
	common/slurm/prep_api.c \
	common/slurm/prep_api.h \
	common/slurm/private_api.c \
	common/slurm/private_api.h \
	common/slurm/reaper.h \
	common/slurm/spank.cpp \
	common/slurm/spank.h \
	common/slurm/thread.cpp \
	common/slurm/thread.h \
	common/slurm/tracker_names.h \
	common/slurm/trial.cpp \
	common/slurm/trial.h
