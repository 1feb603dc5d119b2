#!/usr/bin/env bats
# Hundreds of prologs and epilogs at once.
# shellcheck disable=SC2016 # The scripts expand their own variables.

load lib/cluster
load lib/scripts

setup() {
    export NODE_CPUS=400
    slurm_conf SchedulerParameters=batch_sched_delay=0,sched_interval=1,default_queue_depth=1000
}

count_is() { assert_equal "$(compgen -G "$2" | wc -l)" "$1"; }

open_files_of_slurmd() { find "/proc/$(slurmd_pid)/fd" -type l -printf '%l\n' | sort; }
slurmd_has_open() { assert_equal "$(open_files_of_slurmd)" "$1"; }

# bats test_tags=slow
@test "400 jobs at once all start, and none holds another's prolog pipe" {
    write_script "$WORK/prolog" "readlink /proc/\$\$/fd/2 >>$WORK/pipes" 'sleep 2'
    slurm_conf "Prolog=$WORK/prolog"
    cluster_start
    submit --array=1-400 --wrap 'ls -l /proc/$$/fd >$SLURM_JOB_ID.new; mv $SLURM_JOB_ID.new $SLURM_JOB_ID.fds
        exec sleep infinity'
    wait_until -t 200 count_is 400 '*.fds'
    assert_equal "$(wc -l <pipes)" 400
    not grep --fixed-strings --file=pipes ./*.fds
    assert_equal "$(squeue --noheader --array --states=running | wc -l)" 400
    cancel_all_jobs
    assert_clean
    assert_no_script_remains
}

# bats test_tags=slow
@test "2,000 scripts that end at their grace or at Slurm's timeout keep their status and leak nothing" {
    local grace
    grace=$(scaled 3)
    mkdir "$WORK/epilogs"
    write_script "$WORK/epilog" <<END
echo "\$SLURM_JOB_ID" >>$WORK/scripts
printf -v jitter %03d \$((RANDOM % 20 + 985))
near() { echo "\$((\$1 - 1 + jitter / 1000)).\${jitter: -3}"; }
case \$((RANDOM % 4)) in
0) setsid sleep "\$(near $grace)" & ;;
1) sleep 0.2 && sleep "\$(near $grace)" & ;;
2) setsid sleep $((grace + 2)) & sleep "\$(near 1)" ;;
3) sleep infinity & sleep 0.8 ;;
esac
echo >>$WORK/\$SLURM_JOB_ID.count
mapfile runs <$WORK/\$SLURM_JOB_ID.count
((\${#runs[@]} < 10)) || exit \$((SLURM_JOB_ID % 200 + 1))
END
    for number in {0..9}; do ln "$WORK/epilog" "$WORK/epilogs/$number"; done
    slurm_conf "Epilog=$WORK/epilogs/*" "PrologEpilogTimeout=$((grace + 1))"
    cleanstep_conf "ScriptIdleGrace=$grace" "DaemonGrace=$grace"
    cluster_start
    before=$(open_files_of_slurmd)
    submit --array=1-200 --wrap 'touch $SLURM_JOB_ID.ran; exec sleep infinity'
    wait_until -t 200 count_is 200 '*.ran'
    scancel --partition=all
    wait_until -t 250 prints_nothing squeue --noheader

    # Only the tenth script of a job fails, and Slurm runs none after a failure. On a slow node the controller
    # may repeat its request, and the first script of the second round then fails in the same way.
    assert_equal "$(sort scripts | uniq -c | awk '$1 >= 10' | wc -l)" 200
    assert_equal "$(sed -nE 's/.*(job |JobId=)([0-9]+).* epilog failed status=([0-9]+:[0-9]+).*/\2 \3/p' "$LOGS/n1.log" |
        sort -u | sort -n)" "$(sort -nu scripts | awk '{ print $1, $1 % 200 + 1 ":0" }')"
    echo "# $(grep -c 'ended the wait' "$LOGS/n1.log") waits ended, $(grep -c 'poll timeout' "$LOGS/n1.log") timed out" >&3
    log_has 'ended the wait'
    log_has 'poll timeout'
    not grep -P 'Bad file descriptor|error: cleanstep(?!.*poll timeout)|waitpid' "$LOGS"/n1.*
    pkill --exact --full 'sleep infinity' || true
    assert_no_script_remains
    wait_until slurmd_has_open "$before"
}
