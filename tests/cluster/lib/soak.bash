# shellcheck shell=bash
# A seeded mix of misbehaving jobs and of things that happen to them. The seed fixes the plan, not the timing.

SOAK_KINDS=(clean clean leftovers leftovers forks orphans nested nested leftovers hang)
SOAK_EVENTS=(none none none none cancel cancel suspend requeue kill_stepd restart reconfigure)
SOAK_STEPS_PER_JOB=20

steps_run() { wc -l <"$WORK/steps"; }

# soak_plan SEED NUMBER: prints that job's user, its event, the tenths of a second before it, and its steps.
soak_plan() {
    local users=(jobuser jobuser root) words
    RANDOM=$(($1 * 100003 + $2))
    words=("${users[RANDOM % 3]}" "${SOAK_EVENTS[RANDOM % ${#SOAK_EVENTS[@]}]}" $((RANDOM % 20)))
    for _ in $(seq "$SOAK_STEPS_PER_JOB"); do words+=("${SOAK_KINDS[RANDOM % ${#SOAK_KINDS[@]}]}"); done
    echo "${words[*]}"
}

_job_has_started() { [[ $(job_state "$1") != PENDING ]]; }

_leased_slurmstepds() {
    find "$SPOOL/n1/cleanstep/n1/leases" -name "$1.*" ! -name '*.tmp' -exec sed -n 's/^Manager=//p' {} + | grep . || job_has_ended "$1"
}

# The job may end at any moment, so Slurm is free to refuse each of these.
_soak_event() {
    local job=$2 stepds
    case $1 in
    cancel) scancel "$job" ;;
    # Slurm does not send a resume again that a restart has lost, and the job would stay frozen.
    suspend) (flock --shared 9 && scontrol suspend "$job" && sleep 2.5 && scontrol resume "$job" && sleep 1.5) 9>"$CLUSTER/daemons.lock" ;;
    requeue) scontrol requeue "$job" && wait_until job_is "$job" PENDING && scontrol update "JobId=$job" StartTime=now ;;
    kill_stepd)
        # Only those that have a lease. If all of a job's die before that, its empty cgroup stays, as on stock.
        wait_until _leased_slurmstepds "$job"
        mapfile -t stepds < <(_leased_slurmstepds "$job")
        kill -KILL "${stepds[@]}"
        scancel "$job"
        ;;
    restart) (flock 9 && slurmd_restart 9>&-) 9>"$CLUSTER/daemons.lock" ;;
    reconfigure) (flock 9 && scontrol reconfigure && sleep 1 && slurmd_wait) 9>"$CLUSTER/daemons.lock" ;;
    esac || true
}

_soak_job() {
    local user=$1 event=$2 tenths=$3 job
    shift 3
    # A step that the controller turns away just after a reconfigure would wait two minutes to ask again.
    job=$(JOB_USER=$user submit --output=/dev/null --wrap "for kind in $*; do srun --immediate=2 soak_task \$kind $HANG; done; true")
    echo "job $job: $user, $event after $tenths tenths, $*" >>"$LOGS/soak.log"
    wait_until -t 300 _job_has_started "$job" || return
    sleep "$((tenths / 10)).$((tenths % 10))"
    _soak_event "$event" "$job" &>>"$LOGS/soak.log"
    wait_until -t 300 job_has_ended "$job"
}

# soak_lane SEED FIRST STRIDE STEPS: runs every STRIDEth job of the plan until all lanes have run that many steps.
soak_lane() {
    local number plan
    for ((number = $2; $(steps_run) < $4; number += $3)); do
        read -r -a plan < <(soak_plan "$1" "$number")
        _soak_job "${plan[@]}" || return
    done
}

# Keeps each hang short.
release_hangs() {
    until [[ -e $WORK/enough ]]; do
        find "$HANG.control/hung" -type f -exec mv -t "$HANG.control/released" {} +
        sleep 0.3
    done
}

# A restart of slurmd can cut a launch short. Slurm then holds the job or drains the node, as with "Duplicate
# jobid", whatever the plugins. A drain over a kill is left in place, and fails the test.
undo_failed_launches() {
    local reason
    until [[ -e $WORK/enough ]]; do
        reason=$(sinfo --noheader --list-reasons --format=%E) || true
        if [[ -n $reason && $reason != Kill* && $reason != 'Job step not running'* ]]; then
            echo "resumed from: $reason" >>"$LOGS/soak.log"
            scontrol update NodeName=n1 State=resume || true
        fi
        squeue --noheader --states=PENDING --format='%i %r' | awk '/held/ { print $1 }' | xargs -r scontrol release || true
        sleep 1
    done
}

# Forces pid reuse. Before Linux 6.14 the limit is the whole machine's, so there only a guest gets it.
shrink_pid_range() {
    if [[ -n ${CLEANSTEP_GUEST-} ]] || printf '%s\n' 6.14 "$(uname -r)" | sort --version-sort --check=quiet; then
        echo 1500 >/proc/sys/kernel/pid_max
    fi
}
