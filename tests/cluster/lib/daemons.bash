# shellcheck shell=bash
# Starting and stopping munged, slurmctld and each slurmd. NODE is n1 unless given.

node_names() { seq --format='n%g' "$NODES"; }

# _detached NAME COMMAND...: apart from the test's descriptors and session, with its output in $LOGS/NAME.out.
_detached() {
    local name=$1
    shift
    setsid "$@" </dev/null &>>"$LOGS/$name.out" 3>&- 4>&-
}

# _end_daemon SIGNAL PID
_end_daemon() { kill "-$1" "$2" && wait_until not is_alive "$2"; }

munged_start() {
    mkdir -p /run/munge
    [[ -e $CLUSTER/munge.key ]] || (umask 077 && head -c 128 /dev/urandom >"$CLUSTER/munge.key")
    _detached munged munged --force --key-file="$CLUSTER/munge.key" --pid-file="$CLUSTER/munged.pid" \
        --seed-file="$CLUSTER/munge.seed" --log-file="$LOGS/munged.log"
}
munged_stop() { _end_daemon TERM "$(<"$CLUSTER/munged.pid")"; }

slurmctld_pid() { cat "$CLUSTER/slurmctld.pid"; }
slurmctld_start() { _detached slurmctld slurmctld && wait_until _listens 6817 && wait_until sinfo; }
slurmctld_stop() { _end_daemon TERM "$(slurmctld_pid)"; }
slurmctld_kill() { _end_daemon KILL "$(slurmctld_pid)"; }
slurmctld_restart() { slurmctld_stop && slurmctld_start; }

slurmd_pid() { cat "$CLUSTER/${1:-n1}.pid"; }
slurmd_has_no_child() { not pgrep --list-full --parent "$(slurmd_pid)"; }
slurmd_start() { slurmd_launch "$@" && slurmd_wait "$@"; }
slurmd_kill() { _end_daemon KILL "$(slurmd_pid "$@")"; }
slurmd_restart() { slurmd_stop "$@" && slurmd_start "$@"; }

# After one SIGTERM in a few hundred, a busy slurmd 24.11 never leaves its main loop, with none of our plugins too. It
# still has its pid file then, and is killed as systemd would.
slurmd_stop() {
    local pid
    pid=$(slurmd_pid "$@") && kill -TERM "$pid" || return
    if [[ $(slurm_version) == 24.11.* ]] && ! wait_until -t 15 not test -e "$CLUSTER/${1:-n1}.pid"; then kill -KILL "$pid"; fi
    wait_until not is_alive "$pid"
}

# slurmd_launch [NODE]: does not wait. SLURMD_MODE is daemon or foreground; the array SLURMD_WRAPPER may prefix it.
slurmd_launch() {
    local node=${1:-n1} cgroup='' options=() environment=()
    [[ $SLURMD_MODE == daemon ]] || options=(-D)
    mkdir -p "$SPOOL/$node"
    if [[ $CLUSTER_CGROUP == v2 ]]; then
        # A new one each time, since slurmd may move to a child and leave its cgroup unable to hold another.
        cgroup=$(mktemp -d "/sys/fs/cgroup/system.slice/slurmd-$node.XXXXXX") && chmod 755 "$cgroup"
        # In a cgroup namespace, 24.11 cannot reconfigure unless it takes itself for a service of systemd's.
        [[ $(slurm_version) != 24.11.* ]] || environment=(INVOCATION_ID=sandbox)
        ! has_v1_hierarchies || environment+=("LD_PRELOAD=$FIXTURES/only_cgroup_v2.so")
    fi
    rm -f "$CLUSTER/$node.pid"
    # shellcheck disable=SC2016,SC2154 # The inner shell expands these; a test may set the wrapper.
    _detached "$node" --fork env "${environment[@]}" unshare --uts sh -ec \
        'hostname "$1"; [ -z "$2" ] || echo 0 >"$2/cgroup.procs"; shift 2; exec "$@"' sh "$node" "$cgroup" \
        "${SLURMD_WRAPPER[@]}" "$(command -v slurmd)" -N "$node" "${options[@]}"
}

# From now on slurmd is process 1. On v2 it gets a cgroup apart from unshare, which it could not see.
slurmd_as_process_1() {
    # shellcheck disable=SC2016 # The inner shell expands these.
    SLURMD_WRAPPER=(unshare --pid --fork --mount-proc sh -ec
        '[ "$0" = v1 ] || echo 0 >"$(mktemp -d /sys/fs/cgroup/system.slice/init.XXXXXX)/cgroup.procs"; exec "$@"'
        "$CLUSTER_CGROUP")
}

# From now on slurmd runs as the job user. The controller must have been started.
run_slurmd_as_user() {
    slurm_conf SlurmdUser=jobuser
    mkdir -p "$SPOOL/n1"
    chown -R jobuser "$CLUSTER"
    SLURMD_WRAPPER=(as_user)
}

# slurmd_wait [NODE]: until it answers. Fails at once if it has exited.
slurmd_wait() {
    local node=${1:-n1}
    wait_until _slurmd_settled "$node" && { _slurmd_answers "$node" || fail "slurmd on $node did not start"; }
}

# slurmd_refuses_to_start [NODE]: starts it and expects it to exit. Its words are in $LOGS/NODE.*, for log_has.
slurmd_refuses_to_start() {
    local node=${1:-n1}
    slurmd_launch "$node" && wait_until _slurmd_settled "$node" && not _slurmd_answers "$node" || return
    ! log_has '^(sh|env|unshare|setpriv|hostname): ' "$node" || cannot_tell "slurmd never ran: $(<"$LOGS/$node.out")"
}

# A scan can miss a daemon in the middle of a fork, so absence must be seen twice.
_slurmd_settled() { _slurmd_answers "$1" || { ! _slurmd_exists "$1" && sleep 0.2 && ! _slurmd_exists "$1"; }; }

# In the middle of an exec a process has no command line, and pgrep shows its name in brackets.
_slurmd_exists() { pgrep --full "/slurmd -N $1( |\$)" || pgrep --runstates R,D --full '^\[.*\]$'; }

_slurmd_answers() { _listens "700${1#n}" && SLURMD_NODENAME=$1 scontrol show slurmd &>/dev/null; }

# Slurm's clients sleep for a second when a connection is refused, so we look before we ask.
_listens() { [[ -n $(ss --no-header --listening --tcp "sport = $1") ]]; }
