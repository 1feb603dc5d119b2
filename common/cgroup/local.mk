libcommon_a_SOURCES += \
	%D%/dying.cpp %D%/dying.h \
	%D%/escaped.cpp %D%/escaped.h \
	%D%/kill.cpp %D%/kill.h \
	%D%/location.cpp %D%/location.h \
	%D%/step_layout.cpp %D%/step_layout.h \
	%D%/tree.cpp %D%/tree.h
