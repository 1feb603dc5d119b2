# shellcheck shell=bash
# shellcheck disable=SC2153 # The cluster's library sets WORK.
# The benchmarks. Each bench_NAME starts a cluster of $SIDE's plugins and calls `sample` for each measurement.

# sample WORK UNIT VALUE [SIDE]
sample() { printf '%s\t%s\t%s\t%s\n' "$1" "$2" "${4:-$SIDE}" "$3" >>"$SAMPLES"; }

now_us() { echo "${EPOCHREALTIME/./}"; }
ms_since() { awk -v us=$(($(now_us) - $1)) 'BEGIN { print us / 1000 }'; }

# spin_until COMMAND...: like wait_until, at a resolution of a millisecond.
spin_until() {
    local deadline=$((SECONDS + $(scaled 120)))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
        read -r -t 0.001 -u "$NEVER" || true
    done
}

# Steps of one allocation, so that the scheduler's tick is not part of the time.
allocate() {
    JOB=$(submit --wrap 'sleep 3000')
    wait_until job_is "$JOB" RUNNING
}
time_step() { as_user stopwatch srun --quiet --overlap --jobid="$JOB" "$@"; }

time_floor() {
    [[ $CLUSTER_CGROUP == v2 ]] || { stopwatch --floor "$@" && return; }
    mkdir /sys/fs/cgroup/floor
    stopwatch --floor=/sys/fs/cgroup/floor "$@"
    rmdir /sys/fs/cgroup/floor
}

# teardown_of WORK RUNS LITTER_ARGUMENT...: from the task's exit to srun's return, and the floor beside ours.
teardown_of() {
    local work=$1 runs=$2 times
    shift 2
    for _ in $(seq "$runs"); do
        times=$(time_step litter "$@")
        sample "$work" ms "${times% *}"
        wait_until not pgrep --exact --full 'sleep 600'
        [[ $SIDE == ours ]] || continue
        times=$(time_floor litter "$@")
        sample "$work" ms "${times% *}" floor
    done
}

bench_clean() {
    cluster_start "$SIDE" && allocate
    local times
    for _ in $(seq 40); do
        times=$(time_step litter processes 0)
        sample "No leftover" ms "${times% *}"
        times=$(time_step sh -c 'sleep 0.05; exec litter processes 0')
        sample "No leftover, after the same 50 ms pause" ms "${times% *}"
    done
}

# Both sides at once, on two nodes and in turn: the machine's speed drifts by more than they differ.
bench_launch() {
    [[ $SIDE == ours ]] || return 0
    slurm_conf DebugFlags=NO_CONF_HASH
    cluster_start stock --nodes 2 --no-slurmd
    local side times pause
    local -A nodes=([stock]=n1 [ours]=n2) jobs=()
    for side in stock ours; do
        use_plugins "$side"
        cp -a /etc/slurm "$CLUSTER/$side"
        SLURM_CONF=$CLUSTER/$side/slurm.conf slurmd_start "${nodes[$side]}"
        jobs[$side]=$(submit --nodelist="${nodes[$side]}" --wrap 'sleep 3000')
        wait_until job_is "${jobs[$side]}" RUNNING
    done
    for pause in 0.005 0.1; do
        for _ in $(seq 50); do
            for side in $(shuf --echo stock ours); do
                sleep "$pause"
                times=$(JOB=${jobs[$side]} SLURM_CONF=$CLUSTER/$side/slurm.conf time_step true)
                sample "A whole srun true, $pause s after the last" ms "${times#* }" "$side"
            done
        done
    done
}

# On one CPU, each job waits for the epilog of the one before.
start_with_scripts() {
    write_script "$WORK/script" true
    slurm_conf "Prolog=$WORK/script" "Epilog=$WORK/script"
    NODE_CPUS=1 cluster_start "$SIDE"
}

bench_scripts() {
    start_with_scripts
    local start
    for _ in $(seq 40); do
        start=$(now_us)
        srun --quiet true
        sample "A job with a prolog and an epilog, one after another" ms "$(ms_since "$start")"
    done
}

# Each job says when it has started, and then waits for a child that waits for a line.
bench_turnaround() {
    start_with_scripts
    mkfifo --mode=666 "$WORK"/{started,stop}
    # shellcheck disable=SC2016 # The job expands it.
    write_script "$WORK/job" 'echo "${EPOCHREALTIME/./}" >started' 'head -n 1 stop' true
    local job next start started stop began
    exec {started}<>"$WORK/started" {stop}<>"$WORK/stop"
    job=$(submit "$WORK/job")
    read -r -t 60 -u "$started"
    for ending in $(seq 20); do
        next=$(submit "$WORK/job")
        sleep 0.3
        start=$(now_us)
        if ((ending % 2)); then scancel "$job"; else echo >&"$stop"; fi
        read -r -t 60 -u "$started" began
        local works=("A clean job's end to the next one's start" "scancel to the next job's start")
        sample "${works[ending % 2]}" ms "$(awk -v us=$((began - start)) 'BEGIN { print us / 1000 }')"
        job=$next
    done
    exec {started}<&- {stop}<&-
}

bench_leftovers() {
    cluster_start "$SIDE" && allocate
    teardown_of "1 leftover" 10 processes 1
    teardown_of "100 leftovers" 10 processes 100
    teardown_of "2,000 leftovers" 4 processes 2000
}

# Stock kills some hundreds in each round, and so drains the node before it is done.
bench_huge() {
    [[ $SIDE == ours ]] || return 0
    # shellcheck disable=SC2034 # The cluster library reads it.
    local SLURMD_WRAPPER=(prlimit --nofile=1024)
    slurm_conf PropagateResourceLimits=NONE
    cluster_start "$SIDE" && allocate
    teardown_of "20,000 leftovers, 1,024 descriptors" 1 processes 20000
}

# Stock neither kills that process nor removes the cgroups, so it has no time to compare.
bench_nested() {
    [[ $SIDE == ours ]] || return 0
    cluster_start "$SIDE"
    local depth times
    for depth in 100 1,000; do
        for _ in 1 2 3; do
            times=$(stopwatch srun --quiet litter cgroups "${depth/,/}")
            sample "A leftover below $depth nested cgroups" ms "${times% *}"
        done
    done
}

bench_memory() {
    cluster_start "$SIDE" && allocate
    teardown_of "A leftover with 1 GiB" 3 gibibytes 1
    teardown_of "A leftover with 8 GiB" 1 gibibytes 8
}

bench_jobs() {
    slurm_conf PrologFlags=Contain
    NODE_CPUS=4 cluster_start "$SIDE"
    local start
    start=$(now_us)
    for _ in $(seq 60); do as_user srun --quiet litter processes 1 >/dev/null & done
    wait
    wait_until prints_nothing squeue --noheader
    sample "60 jobs that leave a process, 4 CPUs" ms "$(ms_since "$start")"
}

bench_orphans() {
    slurm_conf JobAcctGatherType=jobacct_gather/linux
    cluster_start "$SIDE" && allocate
    local times
    for _ in 1 2; do
        times=$(time_step litter orphans 10000)
        sample "A task that orphans 10,000 children" ms "${times#* }"
    done
}

all_answered() { local files=("$WORK"/answers/*) && ((${#files[@]} == 128)); }
is_frozen() {
    local state
    if [[ $CLUSTER_CGROUP == v1 ]]; then
        read -r state <"$1/freezer.self_freezing"
    else
        read -r state <"$1/user/cgroup.freeze"
    fi
    ((state == 1))
}
is_thawed() { ! is_frozen "$1"; }
has_processes() { (($(pgrep --count --exact --full 'sleep 600') >= $1)); }

bench_control() {
    NODE_CPUS=128 cluster_start "$SIDE"
    install -d -m 777 "$WORK/answers"
    # shellcheck disable=SC2016 # The tasks expand it.
    write_script "$WORK/task" 'trap ": >answers/$SLURM_PROCID" USR1' 'litter processes 78 >/dev/null' \
        'sleep 3000 &' 'while :; do wait; done'
    local job start cgroup
    job=$(submit --ntasks=128 --wrap "srun $WORK/task")
    wait_until -t 120 has_processes 9984
    sleep 1
    cgroup=$(step_cgroup "$job" 0)
    for _ in 1 2 3; do
        start=$(now_us)
        scontrol listpids "$job.0" >/dev/null
        sample "listpids, 10,000 processes" ms "$(ms_since "$start")"

        find "$WORK/answers" -type f -delete
        start=$(now_us)
        scancel --signal=USR1 "$job.0"
        spin_until all_answered
        sample "Signal to 128 of them" ms "$(ms_since "$start")"

        start=$(now_us)
        scontrol suspend "$job"
        spin_until is_frozen "$cgroup"
        sample "Suspend them, with Slurm's 2 s pause" ms "$(ms_since "$start")"
        sleep 1
        start=$(now_us)
        scontrol resume "$job"
        spin_until is_thawed "$cgroup"
        sample "Resume them" ms "$(ms_since "$start")"
        sleep 1
    done
}

# Prints how often the threads of these processes have slept so far.
count_wakeups() {
    local pid
    for pid in "$@"; do cat "/proc/$pid"/task/*/status; done | awk '/^voluntary_ctxt/ { n += $2 } END { print n }'
}

has_steps() { (($(step_daemons | wc -l) >= $1)); }
pss_of() { awk '$1 == "Pss:" { print $2 }' "/proc/$1/smaps_rollup"; }

# Prints each slurmstepd, and with ours its reaper.
step_processes() {
    step_daemons
    pgrep --exact cleanstep-reape || true
}

sample_pss() {
    local pid kib=0
    sleep 2
    for pid in $(step_processes); do ((kib += $(pss_of "$pid"))); done
    sample "PSS of a step with its reaper, $2" KiB $((kib / $1))
    for pid in $(pgrep --exact cleanstep-reape); do sample "PSS of the reaper, $2" KiB "$(pss_of "$pid")"; done
}

bench_footprint() {
    cluster_start "$SIDE" && allocate
    sample_pss 1 alone
    local processes before
    mapfile -t processes < <(step_processes && slurmd_pid)
    before=$(count_wakeups "${processes[@]}")
    sleep 5
    sample "Wake-ups in 5 s of a running job" times $(($(count_wakeups "${processes[@]}") - before))

    submit --array=1-7 --output=/dev/null --wrap 'exec sleep 3000' >/dev/null
    wait_until has_steps 8
    sample_pss 8 "one of 8"
}

bench_command() {
    [[ $SIDE == ours ]] || return 0
    NODE_CPUS=1000 cluster_start "$SIDE"
    submit --array=1-1000 --output=/dev/null --wrap 'exec sleep 3000' >/dev/null
    wait_until -t 300 has_steps 1000
    sleep 2
    {
        grep -v -e ^NodeName -e ^PartitionName /etc/slurm/slurm.conf
        seq --format='NodeName=c%05g CPUs=64 RealMemory=256000' 10000
        echo PartitionName=all Nodes=ALL
    } >/etc/slurm/large.conf
    local start
    for _ in $(seq 5); do
        start=$(now_us)
        cleanstep status >/dev/null
        sample "cleanstep status, 1,000 steps" ms "$(ms_since "$start")"
        start=$(now_us)
        cleanstep check -f /etc/slurm/large.conf >/dev/null
        sample "cleanstep check, 10,000 nodes" ms "$(ms_since "$start")"
    done
}
