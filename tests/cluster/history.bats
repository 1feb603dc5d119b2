#!/usr/bin/env bats
# What was done to jobs: in the log, the history, the metrics and, if the site wishes, the job's output.
# shellcheck disable=SC2016 # Jobs and scripts expand their own variables.

load lib/cluster
load lib/recovery
load lib/scenarios

store() { echo "$(state_folder)/history.log"; }

# entries FIELDS [ARGUMENT...]: those of each entry, on one line.
entries() { cleanstep history --json "${@:2}" | jq --raw-output ".entries[] | [$1] | join(\" \")" | paste -s -d ,; }
entries_are() { assert_equal "$(entries "${@:2}")" "$1"; }
metric() { cleanstep metrics | sed -n "s/^cleanstep_$1{node=\"n1\"${2:+,$2}} //p"; }
an_entry_says() { assert_contains "$(entries .text "$1")" "$2"; }

@test "leftovers are logged, stored and counted; a clean or cancelled step writes nothing, and the user is not told" {
    slurm_conf PrologFlags=Contain
    cluster_start
    as_user srun true
    job=$(submit --wrap 'srun sh -c "touch running; exec sleep 300"')
    wait_for_file running
    scancel --signal=KILL "$job.0"
    assert_clean
    [[ ! -e $(store) ]]

    cp "$(command -v sleep)" $'a\t"\e[1m'
    prints_nothing as_user srun sh -c 'exec 2>&1; leave_behind a ./a* 300; leave_behind b; leave_behind c; await_exec'
    wait_until entries_are 'leftovers 3 0 61001 3' '.kind, .job, .step, .user, .count'
    log_has 'step 3\.0: killed 3 leftover processes holding [0-9.]+ [KM]iB: sleep \(2\), a\\x09"\\x1b\[1m$'
    assert_contains "$(cleanstep history)" '3.0  jobuser  killed 3 leftover processes'
    assert_equal "$(metric leftovers_killed_total) $(metric history_entries_total 'kind="leftovers"')" "3 1"
    (($(metric freed_bytes_total) > 0))
}

@test "with TellUser the job's output gets one line" {
    cleanstep_conf TellUser=yes
    cluster_start
    job=$(submit --wrap 'leave_behind a; await_exec')
    wait_until job_has_ended "$job"
    [[ $(<"$job.out") == *"cleanstep: step $job.batch: killed 1 leftover process holding "*": sleep" ]]
    assert_equal "$(wc -l <"$job.out")" 1
    assert_contains "$(as_user srun sh -c 'leave_behind b; await_exec' 2>&1)" "killed 1 leftover process"
    assert_equal "$(grep -c 'killed 1 leftover' "$LOGS/n1.log")" 2
}

@test "job ids are read and shown as Slurm's tools do, and anything else is refused" {
    cluster_start ours --nodes 2
    leave='leave_behind $SLURM_JOB_ID; await_exec'
    assert_equal "$(submit --nodelist=n1 --array=1-2 --wrap "$leave")" 1
    assert_clean
    printf '%s\n' '#!/bin/sh' '#SBATCH -w n2' '#SBATCH hetjob' '#SBATCH -w n1' "srun --het-group=1 sh -c '$leave'" >parts
    assert_equal "$(as_user sbatch --parsable parts)" 3
    assert_clean
    JOB_USER=otheruser as_user sbatch --wait --nodelist=n1 --wrap "$leave"
    assert_clean

    shown='.job_name + "." + .step'
    entries_are 1_1.batch "$shown" 1_1
    assert_equal "$(entries "$shown" 1 | tr , '\n' | sort | xargs)" "1_1.batch 1_2.batch"
    entries_are 3+1.0 "$shown" 3+1
    entries_are 3+1.0 "$shown" 4.0
    entries_are 5.batch "$shown" 005.batch
    entries_are '' "$shown" 5.0
    entries_are '' "$shown" 11
    entries_are 5.batch "$shown" --user otheruser --since today
    entries_are 5.batch "$shown" --user 61002 --since 1h
    entries_are '' "$shown" --since 2099-01-01
    assert_equal "$(cleanstep history --summary | awk 'NR > 2 { print $1, $2, $3 }' | xargs)" "jobuser 3 3 otheruser 1 1 all 4 4"
    for subcommand in history incidents; do
        for id in 0 0x10 1e3 5_ '5_[1-2]' 1.foo 1. ' 1' 1,2 4294967296 ''; do
            run cleanstep $subcommand "$id"
            assert_equal "$id: $status" "$id: 2"
            assert_contains "$output" "is not a job id"
        done
    done
    run cleanstep history --since soon
    assert_contains "$output" '"soon" is not a time'
    run cleanstep history --user nobody-here
    assert_contains "$output" 'no user "nobody-here"'
}

@test "an incident is stored with its job's end, and the return with the time that it gave back" {
    hang_cluster
    job=$(submit --array=7 --wrap "$(leave_hung read.n1); exec sleep infinity")
    hangfs_wait read.n1
    scancel "$job"
    wait_until is_explained
    wait_until reason_has "job ${job}_7"
    report_has "${job}_7.batch" "Step ${job}_7.batch on n1"
    report_has "${job}_8" "No incident"
    release
    comes_back
    wait_until an_entry_says "${job}_7" "blocks cat; returned to service; the job ended as CANCELLED"
    sleep 1
    (($(cleanstep history --json | jq '.users[0].given_back_ms') >= 1000))
    assert_contains "$(cleanstep history --summary)" "returned to service by itself once"
    not grep -r 'cleanstep incidents' "$WORK"/*.out
}

@test "scripts that were released or have failed are stored, and the node shows as drained until it is resumed" {
    write_script "$WORK/prolog" "setsid sleep 300 &"
    write_script "$WORK/epilog" "echo no scratch" "exit 3"
    slurm_conf "Prolog=$WORK/prolog" "Epilog=$WORK/epilog"
    cleanstep_conf DaemonGrace=1
    cluster_start
    job=$(submit --array=4 --wrap true)
    wait_until entries_are "script_released prolog 61001,script_failed epilog 61001" '.kind, .step, .user' "${job}_4"
    assert_contains "$(entries .text)" "failed with status 3: no scratch"
    wait_until eval '[[ $(metric stays_drained) == 1 ]]'
    run cleanstep status
    assert_equal "$status" 0
    assert_contains "$output" "Health   stays drained"
    scontrol update NodeName=n1 State=resume
    assert_equal "$(metric stays_drained)" 0
    assert_contains "$(cleanstep status)" healthy
}

@test "a torn entry or a full spool loses no job and no other entry, and the store is bounded" {
    # Slurm drains a node whose own spool is full.
    mount --mkdir -t tmpfs -o size=80M,mode=700 tmpfs "$SPOOL/n1/cleanstep"
    cluster_start
    leave() { as_user srun sh -c 'leave_behind $SLURM_JOB_ID; await_exec' && assert_clean; }
    leave
    line=$(tail -n 1 "$(store)")
    printf '\n%s' "${line:0:50}" >>"$(store)"
    leave
    entries_are 1,2 .job
    assert_equal "$(cleanstep history --json | jq .damaged)" 1

    # Up to the end of a page, so that the next entry needs a new one.
    printf "\n%$((4095 - $(stat --format=%s "$(store)")))s" '' >>"$(store)"
    fails_saying "No space left" dd if=/dev/zero "of=$SPOOL/n1/cleanstep/filler" bs=64K status=none
    leave
    rm "$SPOOL/n1/cleanstep/filler"
    leave
    entries_are 1,2,4 .job

    for _ in 1 2; do
        printf '\n' | cat - <(yes "$line" | head -c 32M) >>"$(store)"
        leave
    done
    assert_equal "$(find "$(state_folder)" -name 'history.log*' -size +34M)" ""
    entries_are 6 .job 6
    entries_are '' .job 2
    (($(metric leftovers_killed_total) >= 5))
}
