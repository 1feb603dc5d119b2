# shellcheck shell=bash
# shellcheck disable=SC2153 # The cluster's library sets WORK.
# Benchmarks of the command on large inputs, and of the Docker relay.

# time_command WORK COMMAND...
time_command() {
    local start
    for _ in $(seq 5); do
        start=$(now_us)
        "${@:2}" >/dev/null
        sample "$1" ms "$(ms_since "$start")"
    done
}

bench_history() {
    [[ $SIDE == ours ]] || return 0
    cluster_start ours
    local count
    for count in 100,000 400,000; do
        awk -v "count=${count/,/}" -v "now=$EPOCHSECONDS" 'BEGIN {
            for (n = 1; n <= count; n++)
                printf "\n1\t%d000\tleftovers\t%d\t\tbatch\t%d\t3\t%d\t0\tkilled 3 leftover processes holding 1.2 GiB: python3 (2), ssh-agent\t.",
                    now - (count - n) * 20, n, 61000 + n % 200, n
        }' >"$(state_folder)/history.log"
        time_command "history, $count entries" cleanstep history
        time_command "history --json, $count entries" cleanstep history --json
        time_command "history of one job, $count entries" cleanstep history 812
    done
}

# Every other node hangs on each of two mounts, which makes the longest host lists.
bench_nodes() {
    [[ $SIDE == ours ]] || return 0
    cluster_start ours --no-slurmd
    echo "NodeName=c[00001-10000] NodeAddr=127.0.[2-41].[1-250]" >>/etc/slurm/slurm.conf
    slurm_conf SlurmdTimeout=0
    slurmctld_restart
    local first
    for first in 1 2; do
        scontrol update "NodeName=$(seq --format=c%05g --separator=, $first 2 10000)" State=drain \
            "Reason=Kill task failed: /data$first nfs4 filer:/vol blocks python3, job 812 - cleanstep"
    done
    assert_equal "$(as_user cleanstep nodes | grep -c '5000 nodes')" 2
    time_command "nodes, 10,000 drained" as_user cleanstep nodes
}

# In the column of stock, which has no relay, the same step talks to dockerd directly.
bench_docker() {
    [[ $SIDE == ours ]] && command -v dockerd >/dev/null || return 0
    dockerd_start
    cluster_start ours && allocate
    head -c 1G /dev/urandom >"$DOCKER_DATA/image/filling"
    tar -c -C "$DOCKER_DATA/image" . | docker import - large >/dev/null
    docker save large >"$WORK/large.tar"
    local side times
    local -A unset=([stock]=DOCKER_HOST [ours]=NOTHING)
    for side in stock ours ours stock stock ours ours stock stock ours; do
        docker rmi large >/dev/null
        times=$(time_step env --unset="${unset[$side]}" docker load --quiet --input "$WORK/large.tar")
        sample "docker load of 1 GiB" ms "${times#* }" "$side"
        times=$(time_step env --unset="${unset[$side]}" docker run --rm --network none box true)
        sample "docker run --rm" ms "${times#* }" "$side"
    done
}
