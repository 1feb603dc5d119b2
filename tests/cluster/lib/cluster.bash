# shellcheck shell=bash
# A throwaway Slurm cluster. Tests say `load lib/cluster`; any other script in the sandbox can source this file.

if [[ ! -d /run/layers || -z ${FIXTURES-} ]]; then
    echo "This runs only inside the sandbox: use tests/cluster/run or tests/cluster/sandbox/run." >&2
    exit 1
fi

CLUSTER=/run/cluster
LOGS=$CLUSTER/log
SPOOL=$CLUSTER/spool
WORK=$CLUSTER/work

# shellcheck source=tests/cluster/sandbox/cgroups.bash
source "$CLUSTER_SOURCE/tests/cluster/sandbox/cgroups.bash"
for _part in wait assert skip config daemons jobs hangfs; do
    # shellcheck source=/dev/null
    source "$CLUSTER_SOURCE/tests/cluster/lib/$_part.bash"
done

# What runs already is the test runner, which cluster_stop spares.
_spared=" $(cd /proc && echo [0-9]*) "

_make_cluster_folders() {
    mkdir -p "$LOGS" "$SPOOL" "$WORK" "$CLUSTER/state"
    chmod 1777 "$WORK"
}
_make_cluster_folders

# cluster_start [stock|ours] [--nodes N] [--task PLUGINS] [--foreground] [--no-slurmd]
# Starts munged, slurmctld and the nodes n1 to nN, waits until they are idle, and changes to $WORK.
cluster_start() {
    local plugins=${CLEANSTEP_PLUGINS:-ours} nodes=1 task_plugins='' slurmd=yes node
    export SLURMD_MODE=daemon
    while (($#)); do
        case $1 in
        stock | ours) plugins=$1 ;;
        --nodes) nodes=$2 && shift ;;
        --task) task_plugins=$2 && shift ;;
        --foreground) SLURMD_MODE=foreground ;;
        --no-slurmd) slurmd=no ;;
        *) fail "cluster_start: unknown argument $1" || return ;;
        esac
        shift
    done
    export PLUGINS=$plugins NODES=$nodes
    [[ -n ${BATS_TEST_NAME-} ]] || export _CLUSTER_IS_SHARED=yes

    cd "$WORK" || return
    _complete_configuration "$task_plugins"
    munged_start
    slurmctld_start
    [[ $slurmd == yes ]] || return 0
    for node in $(node_names); do slurmd_launch "$node"; done
    for node in $(node_names); do slurmd_wait "$node"; done
    for node in $(node_names); do wait_until node_is idle "$node"; done
}

# Ends every process started since this file was loaded, and removes all that the cluster made.
cluster_stop() {
    cd / || return
    disown -a
    wait_until _kill_cluster_processes
    findmnt --raw --noheadings --output TARGET | { grep "^$CLUSTER/" || true; } | tac | xargs -r -n 1 umount --lazy
    wait_until _remove_cluster_cgroups
    rm -rf "$CLUSTER" /run/munge
    find /etc/slurm -mindepth 1 -delete
    _make_cluster_folders
}

_kill_cluster_processes() {
    local folder pid victims=()
    for folder in /proc/[0-9]*; do
        pid=${folder#/proc/}
        [[ $_spared == *" $pid "* || $pid == "$BASHPID" ]] || victims+=("$pid")
    done
    ((${#victims[@]})) || return 0
    # All stop first, so that none acts on another's death. One of them is the timer that bats keeps for the test.
    kill -STOP "${victims[@]}" 2>/dev/null
    kill -KILL "${victims[@]}" 2>/dev/null
    thaw_cgroups /sys/fs/cgroup
    abort_cluster_mounts $$
    return 1
}

_remove_cluster_cgroups() {
    if [[ $CLUSTER_CGROUP == v2 ]]; then
        find /sys/fs/cgroup -mindepth 1 -depth -type d ! -name init.scope ! -name system.slice -delete
    else
        find /sys/fs/cgroup -mindepth 2 -depth -type d -delete
    fi
}

cluster_print_logs() {
    local log
    echo "--- processes"
    ps -e --forest -o pid,user,stat,wchan:20,args | sed /bats/d | cut -c 1-160 | tail -n "${CLEANSTEP_LOG_LINES:-40}"
    echo "--- job cgroups"
    job_cgroups | head -n 20
    for log in "$LOGS"/*; do
        [[ -s $log && $log != */munged.* ]] || continue
        echo "--- ${log##*/}"
        tail -n "${CLEANSTEP_LOG_LINES:-40}" "$log"
    done
}

# A file that defines its own teardown or teardown_file ends it with the same call.
teardown() { cluster_teardown; }
teardown_file() { cluster_stop; }

# A cluster that setup_file started serves the whole file, so only its jobs are ended.
cluster_teardown() {
    [[ -n ${BATS_TEST_COMPLETED-}${BATS_TEST_SKIPPED-} ]] || cluster_print_logs
    if [[ -n ${_CLUSTER_IS_SHARED-} ]]; then
        cancel_all_jobs
    else
        cluster_stop
    fi
}
