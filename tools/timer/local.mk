pkglibexec_PROGRAMS += tools/timer/cleanstep-timer
tools_timer_cleanstep_timer_SOURCES = tools/timer/main.cpp
tools_timer_cleanstep_timer_LDADD = $(client_libs) $(SLURM_LIBS)
