# shellcheck shell=bash
# The benchmarks of hangs: how soon each is explained, and how soon it is over.

# shellcheck source=tests/cluster/lib/scenarios.bash
source "$CLUSTER_SOURCE/tests/cluster/lib/scenarios.bash"
# shellcheck source=tests/cluster/lib/recovery.bash
source "$CLUSTER_SOURCE/tests/cluster/lib/recovery.bash"

has_no_job() { prints_nothing squeue --noheader --nodelist="$1"; }

# time_return NODE WHAT RELEASED_MS
time_return() {
    local completed incident
    wait_until -t 60 has_no_job "$1"
    completed=$(($(now_us) / 1000))
    comes_back "$1"
    incident=$(cat "$(state_folder "$1")"/incidents/*.json)
    # The timeline begins with the phase that then ran out of time.
    sample "Hung $2: timeout to reason" ms "$(jq --argjson timeout "$UNKILLABLE" '.timeline |
        map(select(.text | startswith("drained")))[0].time_ms - .[0].time_ms - 1000 * $timeout' <<<"$incident")"
    sample "Hung $2: release to the job's end" ms $((completed - $3))
    sample "Hung $2: release to return" ms $(($(jq .closed_ms <<<"$incident") - $3))
}

# Stock has no times: it names no cause, and the node stays out.
bench_recovery() {
    [[ $SIDE == ours ]] || return 0
    local hung=([1]=leftover task slurmstepd) file node released timer timers=()
    hang_cluster --nodes 3
    hang_leftover n1 >/dev/null
    submit --nodelist=n2 --wrap "exec cat $HANG/read.n2" >/dev/null
    as_user sbatch --quiet --nodelist=n3 --output="$HANG/open.n3" --wrap true
    for file in read.n1 read.n2 open.n3; do hangfs_wait "$file"; done
    scancel --partition=all
    for node in $(node_names); do wait_until -t 60 is_explained "$node"; done

    # By then slurmd looks at a job that will not end only every 10 s, and the release falls anywhere in those.
    sleep $((45 + RANDOM % 10))
    released=$(($(now_us) / 1000))
    hangfs_release all
    for node in "${!hung[@]}"; do
        SAMPLES=$WORK/samples.$node time_return "n$node" "${hung[node]}" "$released" &
        timers+=($!)
    done
    for timer in "${timers[@]}"; do wait "$timer"; done
    cat "$WORK"/samples.* >>"$SAMPLES"
}

# time_until WORK START_US COMMAND...
time_until() { spin_until "${@:3}" &>/dev/null && sample "$1" ms "$(ms_since "$2")"; }

# What stock leaves COMPLETING, from the timeout or the job's end.
bench_completing() {
    [[ $SIDE == ours ]] || return 0
    local job start
    use_spank_hook
    write_script "$WORK/epilog" "[[ \$SLURMD_NODENAME != n2 ]] || cat $HANG/read.n2"
    slurm_conf "Epilog=$WORK/epilog"
    hang_cluster --nodes 2

    install -d -o jobuser mine
    job=$(submit --nodelist=n1 --wrap "exec own_fuse $WORK/mine read")
    wait_for_file mine.ready
    start=$(now_us) && scancel "$job"
    time_until "A FUSE deadlock: scancel to the job's end" "$start" has_no_job n1

    job=$(idle_job --nodelist=n1)
    kill -STOP "$(step_daemons "$job")"
    start=$(now_us) && scancel "$job"
    time_until "A stopped slurmstepd: scancel to the job's end" "$start" has_no_job n1

    job=$(idle_job --nodelist=n2)
    start=$(($(now_us) + UNKILLABLE * 1000000)) && scancel "$job"
    time_until "A hung epilog: timeout to reason" "$start" reason_has "Epilog hangs" n2

    job=$(idle_job --nodelist=n1)
    touch "$job.exit.sleeps"
    start=$(($(now_us) + UNKILLABLE * 1000000)) && scancel "$job"
    time_until "A waiting SPANK hook: timeout to its name" "$start" log_has "step $job.batch: .*spank_hook.so"
}
