#!/usr/bin/env bats
# Beside task/cgroup, task/affinity and each accounting plugin, limits hold and are reported as under stock.
# shellcheck disable=SC2016 # Jobs expand their own commands.

load lib/cluster

BALLAST_MIB=64

setup() {
    needs_controllers cpuset cpuacct memory devices
    (($(lscpu --parse=core | grep -v '^#' | sort -u | wc -l) > 1)) || skip "needs two cores"
}

# start_constrained_cluster stock|ours GATHERER
start_constrained_cluster() {
    slurm_conf "$(slurmd -C | head -n 1) Port=7001 Gres=gpu:1" GresTypes=gpu PrologFlags=Contain \
        SelectTypeParameters=CR_Core_Memory DefMemPerNode=200 "JobAcctGatherType=jobacct_gather/$2"
    cgroup_conf Constrain{Cores,RAMSpace,SwapSpace,Devices}=yes
    echo "Name=gpu File=/dev/full" >/etc/slurm/gres.conf
    cluster_start "$1" --task task/cgroup,task/affinity
}

check_cpu_and_device_limits() {
    # Only a cpuset stops a task from widening its own affinity.
    write_script probe 'taskset --pid --cpu-list 0-1023 $$ >/dev/null' \
        'echo "$(($(nproc) - SLURM_CPUS_ON_NODE)) extra CPUs, $(head -c 1 /dev/full | wc -c) bytes"'
    assert_equal "$(as_user srun ./probe)" "0 extra CPUs, 0 bytes"
    assert_equal "$(as_user srun --gres=gpu:1 ./probe)" "0 extra CPUs, 1 bytes"
}

check_out_of_memory() {
    local job
    job=$(submit --mem=$((BALLAST_MIB / 2)) --wrap "exec dd if=/dev/zero of=/dev/null bs=${BALLAST_MIB}M count=1")
    wait_until job_has_ended "$job"
    job_is "$job" OUT_OF_MEMORY
    grep -qi 'oom.kill event' "$job.out"
}

# Sets rss_kib to what sstat says of a step that holds the ballast.
measure_rss() {
    local job
    # dd keeps its buffer while the pipe is full.
    write_script ballast "dd if=/dev/zero bs=${BALLAST_MIB}M count=1 |" \
        '{ head -c 1; touch full; until [ -e measured ]; do sleep 0.1; done; }'
    job=$(submit --wrap 'srun ./ballast')
    wait_for_file full
    rss_kib=$(sstat --jobs="$job.0" --noheader --parsable2 --format=MaxRSS | numfmt --from=iec --to-unit=1024)
    ((rss_kib >= BALLAST_MIB * 1024)) || fail "sstat says $rss_kib KiB"
    # Not scancel, which races srun's death against the step's last message, and may log that.
    touch measured
}

# Prints the kinds of error in slurmd's log, with no time, step or number.
logged_errors() { sed -n 's/.*error: //p' "$LOGS/n1.log" | sed -E 's/\bs[0-9A-Z]{13}\b/N/g; s/[0-9]+/N/g' | sort -u; }

# compare_with_stock GATHERER
compare_with_stock() {
    local plugins rss_kib
    local -A rss errors
    for plugins in stock ours; do
        cluster_stop
        start_constrained_cluster $plugins "$1"
        check_cpu_and_device_limits
        check_out_of_memory
        measure_rss
        wait_until prints_nothing step_daemons
        rss[$plugins]=$rss_kib errors[$plugins]=$(logged_errors)
    done
    assert_clean
    local difference=$((rss[ours] - rss[stock]))
    ((${difference#-} < rss[stock] / 10)) || fail "sstat says ${rss[ours]} KiB, and under stock ${rss[stock]} KiB"
    prints_nothing comm -13 <(echo "${errors[stock]}") <(echo "${errors[ours]}")
}

# bats test_tags=smoke
@test "limits, out-of-memory reports, sstat and the log are as under stock with jobacct_gather/cgroup" {
    compare_with_stock cgroup
}

@test "limits, out-of-memory reports, sstat and the log are as under stock with jobacct_gather/linux" {
    compare_with_stock linux
}
