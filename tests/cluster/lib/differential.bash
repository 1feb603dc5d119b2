# shellcheck shell=bash
# Seeded ordinary jobs, and what can be seen of them. tests/fixtures/ordinary_job and ordinary_script play them.

JOB_KINDS=(plain dies cancelled many_tasks staggered bad_exit orphans signals process_limit pid_reuse pid_namespace)
SCRIPT_ACTIONS=(none none none none none none none none inherited works sleeps timeout brief-daemon unheld logger
    closes kills-group chatters)
SITE_SCRIPTS=(prolog.1 prolog.2 epilog.1 epilog.2)

# pick VARIABLE CHOICE...: not in a subshell, which would seed RANDOM anew.
pick() {
    local choices=("${@:2}")
    printf -v "$1" %s "${choices[RANDOM % ${#choices[@]}]}"
}

# submit_planned SEED JOB: held. Every 25th job has a script that fails, and the node n2 to itself.
submit_planned() {
    local job=$2 folder=$WORK/$2 script action failing='' options=(--nodelist=n1) user=jobuser
    local kind=${JOB_KINDS[job % ${#JOB_KINDS[@]}]}
    RANDOM=$(($1 * 100003 + job))
    if ((job % 25 == 0)); then
        pick failing "${SITE_SCRIPTS[@]}"
        options=(--nodelist=n2 --job-name=failing)
        [[ $kind != process_limit ]] || user=limited8
    elif [[ $kind == process_limit ]]; then
        # The limit counts all of a user's processes.
        user=limited$((job % 8)) options+=(--job-name=limited --dependency=singleton)
    fi
    [[ $kind != pid_* ]] || user=root
    install -d -m 777 "$folder"
    {
        echo "job $kind"
        for script in "${SITE_SCRIPTS[@]}"; do
            if [[ $script == "$failing" ]]; then pick action fails dies; else pick action "${SCRIPT_ACTIONS[@]}"; fi
            echo "$script $action"
        done
        pick action none none daemon && echo "task-prolog $action"
        pick action none orphans && echo "task-epilog $action"
    } >"$folder/plan"
    install -m 666 /dev/null "$folder/runs"
    local command="echo the job runs >>runs; exec ordinary_job $kind $RANDOM"
    assert_equal "$(JOB_USER=$user submit --hold --no-requeue --chdir="$folder" --output="$folder/output" \
        "${options[@]}" --wrap "$command")" "$job"
}

jobs_on() { squeue --noheader --format='%i %n' | awk -v node="$1" '$2 == node { print $1 }' | sort -n; }
release_jobs() { scontrol release "$(IFS=, && echo "$*")"; }

# run_planned PLUGINS SEED COUNT: prints all that must agree.
run_planned() {
    local job script ordinary
    for job in {0..8}; do id "limited$job" &>/dev/null || useradd --no-log-init --uid=$((62000 + job)) "limited$job"; done
    mkdir "$WORK/site"
    for script in "${SITE_SCRIPTS[@]}" task-prolog task-epilog; do cp "$FIXTURES/ordinary_script" "$WORK/site/$script"; done
    slurm_conf "Prolog=$WORK/site/prolog.*" "Epilog=$WORK/site/epilog.*" "TaskProlog=$WORK/site/task-prolog" \
        "TaskEpilog=$WORK/site/task-epilog" MinJobAge=20000 "KillWait=$(scaled 30)"
    NODE_CPUS=24 cluster_start "$1" --nodes 2
    for ((job = 1; job <= $3; ++job)); do submit_planned "$2" "$job"; done

    mapfile -t ordinary < <(jobs_on n1)
    release_jobs "${ordinary[@]}"
    for job in $(jobs_on n2); do
        release_jobs "$job"
        wait_until job_has_ended "$job"
        wait_until node_is drained n2
        node_reason n2 | cut -d: -f1 >"$WORK/$job/node"
        scontrol update nodename=n2 state=resume
    done
    wait_until -t $((60 + 2 * $3)) prints_nothing squeue --noheader
    # Long enough for what Slurm should have killed to speak up.
    sleep 3

    squeue --noheader --states=all --Format=JobID,State,exit_code --sort=i
    sinfo --noheader --Node --format='%N %T'
    # Slurm's cgroup plugin reads cgroup.events before it watches it, and can miss the change under any tracker.
    # A job that signals itself in a loop can send its last signal as it ends. Slurm tells a job of any prolog that takes 5 s.
    for ((job = 1; job <= $3; ++job)); do grep --no-messages '' "$WORK/$job"/{plan,runs,output,node} || true; done |
        sed -E -e 's/[0-9-]{10}T[0-9:.]+/TIME/g' -e '/error: Timeout waiting for .*cgroup.events/d' \
            -e '/error: _handle_signal_container: failed signal 10 .* No such process/d' -e '/error: Prolog hung on node/d'
}
