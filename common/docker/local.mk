libcommon_a_SOURCES += \
	common/docker/engine.cpp \
	common/docker/engine.h \
	common/docker/http.cpp \
	common/docker/http.h \
	common/docker/sockets.cpp \
	common/docker/sockets.h
