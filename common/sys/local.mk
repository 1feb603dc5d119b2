libcommon_a_SOURCES += \
	%D%/clock.cpp %D%/clock.h \
	%D%/detachment.h \
	%D%/disposable.cpp %D%/disposable.h \
	%D%/fd.cpp %D%/fd.h \
	%D%/file.cpp %D%/file.h \
	%D%/kernel.cpp %D%/kernel.h \
	%D%/line_reader.cpp %D%/line_reader.h \
	%D%/lock.cpp %D%/lock.h \
	%D%/parallel.cpp %D%/parallel.h \
	%D%/proc.cpp %D%/proc.h \
	%D%/process.cpp %D%/process.h \
	%D%/program.cpp %D%/program.h \
	%D%/result.cpp %D%/result.h \
	%D%/signals.h \
	%D%/text.cpp %D%/text.h
