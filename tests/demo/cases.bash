# shellcheck shell=bash
# The demo's cases. Each starts a cluster, does the same whichever plugins that has, and tells what it saw.

# comes_true STOCK_SECONDS COMMAND...: on stock it is not expected to, so only cleanstep gets a busy machine's time.
comes_true() {
    local seconds=$1
    [[ $PLUGINS == stock ]] || seconds=60
    wait_until -t "$seconds" "${@:2}" 2>/dev/null
}

case_leftover() {
    cluster_start
    # shellcheck disable=SC2016 # The script expands these.
    write_script time_srun 'task_ended=$(srun bash -c "leave_behind daemon; echo \$EPOCHREALTIME") || exit' \
        'echo $((${EPOCHREALTIME/./} - ${task_ended/./}))'
    for _ in {1..5}; do as_user ./time_srun; done >microseconds
    sort -n microseconds | awk 'NR == 3 { printf "srun returns after %.0f ms\n", $1 / 1000 }' |
        tell "A task leaves a daemon behind"
}

case_nested() {
    local job
    slurm_conf PrologFlags=Contain
    cluster_start
    job=$(idle_job)
    as_user leave_behind nested
    nest "$(pid_of nested)" "$job" extern
    scancel "$job"
    {
        comes_true 10 job_has_ended "$job" || echo "the job stays $(job_state "$job")"
        if is_alive "$(pid_of nested)"; then echo "it outlives the job"; else echo "it dies with the job"; fi
        if comes_true 1 prints_nothing job_cgroups; then echo "no cgroup is left"; else echo "the job's cgroup leaks"; fi
    } | tell "A process sits in a cgroup below the extern step"
}

case_name() {
    local job
    cluster_start
    job=$(submit --wrap "srun signal_logger task 'my solver'")
    wait_for_file task.pid
    scancel --signal=USR1 "$job"
    if comes_true 2 recipients_are USR1 task; then echo "the task gets the signal"; else echo "the task gets nothing"; fi |
        tell "scancel --signal=USR1 to a task named 'my solver'"
}

case_prolog() {
    local began
    write_script "$WORK/prolog" 'sleep 300 & exit 0'
    slurm_conf "Prolog=$WORK/prolog"
    cleanstep_conf ScriptIdleGrace=2
    cluster_start
    began=$SECONDS
    submit --wrap 'touch started' >/dev/null
    if comes_true 6 test -e started; then
        printf '%s\n' "the job starts after $((SECONDS - began)) s" "(ScriptIdleGrace=2 here; 300 by default)"
    else
        echo "no job after $((SECONDS - began)) s"
        ! pgrep --runstates Z --parent "$(slurmd_pid)" >/dev/null || echo "the prolog is defunct"
    fi | tell "The prolog ends with 'sleep 300 & exit 0'"
}

case_guard() {
    slurm_conf ProctrackType=proctrack/pgid PrologFlags=X11
    cluster_start --no-slurmd
    if slurmd_refuses_to_start; then
        echo "slurmd refuses to start, and its log says:"
        grep -m 1 -o 'Write ProctrackType=[a-z/]*' "$LOGS/n1.log"
    else
        echo "slurmd starts"
    fi | tell "PrologFlags=X11 with a tracker that cannot contain it"
}

state_and_reason() { echo "$(node_state "$1"): $(node_reason "$1" | sed 's/^none$/no reason given/')"; }
is_ours() { output_has " - cleanstep" node_reason "$1"; }

# has_fuse TITLE
has_fuse() { [[ -c /dev/fuse ]] || { tell "$1" <<<"not run: no /dev/fuse" && false; }; }

case_deadlock() {
    local job title="A job deadlocks on its own FUSE mount"
    has_fuse "$title" || return 0
    slurm_conf "UnkillableStepTimeout=$(scaled 4)" JobRequeue=0
    cluster_start
    mkdir mine
    # As root, which needs neither fusermount3 nor a user namespace.
    job=$(JOB_USER=root submit --wrap "own_fuse $WORK/mine read & until [ -e mine.ready ]; do sleep 0.05; done")
    wait_until job_has_ended "$job"
    if assert_not_drained; then echo "the job ends, and the node stays in service"; else state_and_reason n1; fi | tell "$title"
}

case_hangs() {
    local node
    has_fuse "A file server dies" || return 0
    write_script "$WORK/epilog" "[[ \$SLURMD_NODENAME != n3 ]] || cat $HANG/read.n3"
    slurm_conf "UnkillableStepTimeout=$(scaled 4)" JobRequeue=0 "Epilog=$WORK/epilog"
    cluster_start --nodes 3
    hangfs_mount
    for node in n1 n2; do submit --nodelist=$node --wrap "$(leave_hung read.$node)" >/dev/null; done
    JOB_USER=otheruser submit --nodelist=n3 --wrap true >/dev/null

    for node in n1 n2; do wait_until node_is drained $node; done
    for node in n1 n2 n3; do comes_true 0 is_ours $node || true; done
    state_and_reason n1 | tell "A file server dies under a job's process"
    state_and_reason n3 | tell "The same, under an epilog"
    show "While the server is dead, for any user" as_user cleanstep nodes

    hangfs_release
    for node in n1 n3; do comes_true 2 node_is idle $node || true; done
    echo "the job's node is $(node_state n1), the epilog's $(node_state n3)" | tell "The file server is back"
    [[ $PLUGINS == stock ]] || wait_until is_settled n1
    show "Afterwards, on n1" cleanstep history
}
