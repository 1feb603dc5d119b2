libclients_a_SOURCES = \
	%D%/answers.cpp %D%/answers.h \
	%D%/controller.cpp %D%/controller.h \
	%D%/docker.cpp %D%/docker.h \
	%D%/fired_timer.cpp %D%/fired_timer.h \
	%D%/hostlist.cpp %D%/hostlist.h \
	%D%/http.cpp %D%/http.h \
	%D%/json.cpp %D%/json.h \
	%D%/private_client.c %D%/private_client.h
