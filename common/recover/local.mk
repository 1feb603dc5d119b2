libcommon_a_SOURCES += \
	common/recover/decide.cpp \
	common/recover/decide.h \
	common/recover/incidents.cpp \
	common/recover/incidents.h \
	common/recover/ledger.cpp \
	common/recover/ledger.h \
	common/recover/machine.h \
	common/recover/machine_site.cpp \
	common/recover/machine_steps.cpp \
	common/recover/pass.h \
	common/recover/proofs.cpp \
	common/recover/proofs.h \
	common/recover/report.cpp \
	common/recover/report.h \
	common/recover/standing.cpp \
	common/recover/standing.h \
	common/recover/sweep.cpp \
	common/recover/sweep.h \
	common/recover/tend_node.cpp \
	common/recover/tend_step.cpp \
	common/recover/tend_step.h \
	common/recover/tend_steps.cpp \
	common/recover/timing.cpp \
	common/recover/timing.h
