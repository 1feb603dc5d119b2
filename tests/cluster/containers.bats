#!/usr/bin/env bats
# Which containers end with a job, and when. The site has no epilog.
# bats file_tags=docker
# shellcheck disable=SC2016 # Jobs and scripts expand their own variables.

load lib/cluster
load lib/docker
load lib/hangfs
load lib/scenarios

setup_file() {
    can_run_docker || return 0
    dockerd_start
    slurm_conf JobRequeue=0
    cluster_start ours --nodes 2
}

setup() {
    needs_docker
    cd "$WORK" || return
}

@test "a job's containers are dead, and still there, when the next job starts" {
    for ending in exit cancel kill; do
        job=$(submit --nodelist=n1 --exclusive --wrap "$(contain $ending); echo \$\$ >$ending.pid; until [ -e $ending.go ]; do sleep 0.05; done")
        next=$(submit --nodelist=n1 --exclusive --wrap "docker inspect --format '{{.State.Status}}' $ending")
        wait_for_file $ending.pid
        container_is $ending running
        case $ending in
        exit) touch exit.go ;;
        cancel) scancel "$job" ;;
        kill) kill -KILL "$(<kill.pid)" ;;
        esac
        wait_until job_has_ended "$next"
        assert_equal "$(<"$next.out")" exited
        assert_equal "$(docker inspect --format '{{index .Config.Labels "cleanstep.job"}}' $ending)" "$job"
        wait_until log_has "job $job: killed 1 container holding .*: $ending"
    done
    assert_clean
    wait_until prints_nothing container_records
    prints_nothing relays
    prints_nothing relay_sockets
}

# bats test_tags=slow
@test "a container in the foreground ends at the job's time limit" {
    job=$(submit --time=1 --wrap "docker run --network none --name timed box sleep 3000")
    wait_until -t 150 job_is "$job" TIMEOUT
    container_is timed exited
}

@test "a container lives from one step to the next, and through restarts and reconfigures of slurmd" {
    job=$(as_user salloc --no-shell --nodelist=n1 2>&1 | sed -n 's/.*Granted job allocation //p')
    # shellcheck disable=SC2046 # The words are wanted.
    as_user srun --jobid="$job" $(contain lasting --restart always)
    slurmd_restart
    scontrol reconfigure
    sleep 1
    slurmd_wait
    as_user srun --jobid="$job" docker exec lasting true
    scancel "$job"
    wait_until job_has_ended "$job"
    container_is lasting exited
    # Otherwise it would be back when dockerd next starts.
    assert_equal "$(docker inspect --format '{{.HostConfig.RestartPolicy.Name}}' lasting)" unless-stopped
}

@test "a job's containers end although its slurmstepd was killed" {
    # The removal of the job's cgroups races with the exit of its relay.
    for name in orphaned{1..12}; do
        job=$(container_job "$name" --nodelist=n1)
        kill -KILL "$(step_daemons "$job.batch")"
        scancel "$job"
        wait_until job_has_ended "$job"
        container_is "$name" exited
    done
    assert_clean
    wait_until prints_nothing relay_sockets
}

@test "what others have started lives on, and no container, image or volume is removed" {
    eval "$(contain admins)"
    docker create --network none --name admins_stopped box sleep 3000
    eval "as_user $(contain logins)"
    other=$(container_job others)
    # An admin's container gets the label too, from an image that the job has made.
    job=$(submit --wrap "docker exec admins true; docker start admins_stopped others; $(contain own --volume kept:/data)
        docker commit own committed; touch own.started; exec sleep infinity")
    wait_for_file own.started
    docker run --detach --network none --name heir committed sleep 3000
    scancel "$job"
    wait_until job_has_ended "$job"
    container_is own exited
    for name in admins admins_stopped logins others heir; do container_is $name running; done
    docker volume inspect kept
    docker image inspect committed
    scancel "$other"
    wait_until job_has_ended "$other"
    container_is others exited
}

@test "a container that a later job starts again is that job's" {
    first=$(submit --nodelist=n1 --wrap "$(contain reused) && docker kill reused && touch reused.stopped; exec sleep infinity")
    wait_for_file reused.stopped
    second=$(submit --nodelist=n1 --wrap "docker start reused && touch reused.again; exec sleep infinity")
    wait_for_file reused.again
    scancel "$first"
    wait_until job_has_ended "$first"
    container_is reused running
    scancel "$second"
    wait_until job_has_ended "$second"
    container_is reused exited
}

@test "the relay starts at the first call, as the job's user, for that user alone, and again if it is killed" {
    job=$(submit --wrap 'echo "$DOCKER_HOST" >host.new; mv host.new host; exec sleep infinity')
    wait_for_file host
    prints_nothing relays
    DOCKER_HOST=$(<host) as_user docker ps
    assert_equal "$(ps -o user=,ruser= "$(relays)" | xargs)" "jobuser jobuser"
    DOCKER_HOST=$(<host) JOB_USER=otheruser run as_user docker ps
    assert_contains "$output" "permission denied"
    kill -KILL "$(relays)"
    DOCKER_HOST=$(<host) wait_until as_user docker ps
}

@test "DOCKER_HOST is left alone for a user who cannot reach dockerd or has chosen another, and with Containers=no" {
    host_in_job() { as_user srun sh -c 'echo "${DOCKER_HOST-none}"'; }
    assert_contains "$(host_in_job)" unix:///dev/cleanstep/
    assert_contains "$(DOCKER_HOST=unix:///var/run/docker.sock host_in_job)" unix:///dev/cleanstep/
    assert_equal "$(JOB_USER=otheruser host_in_job)" none
    assert_equal "$(DOCKER_HOST=unix:///run/own.sock host_in_job)" unix:///run/own.sock
    assert_equal "$(DOCKER_CONTEXT=own host_in_job)" none
    cleanstep_conf Containers=no
    said=$(host_in_job)
    rm /etc/slurm/cleanstep.conf
    assert_equal "$said" none
}

@test "a job whose home is on a dead mount runs" {
    hangfs_mount
    hangfs_play_dead
    said=$(as_user timeout "$(scaled 20)" srun --export="HOME=$HANG" /bin/echo ran) || true
    hangfs_release
    assert_equal "$said" ran
}

@test "a context is obeyed, also one that the job makes, and only a container of the default one ends with the job" {
    install -d -o jobuser chosen
    DOCKER_CONFIG=chosen as_user srun bash -ec "
        docker context create direct --docker host=unix:///var/run/docker.sock
        docker context create absent --docker host=unix:///run/absent.sock
        docker context create copy
        $(contain unchosen)
        DOCKER_CONTEXT=direct $(contain by_variable)
        DOCKER_CONTEXT=copy $(contain by_copy)
        docker context use direct
        $(contain by_file)
        echo typed | docker exec --interactive by_file cat >typed
        docker context use absent
        docker ps 2>refusal || true"
    assert_clean
    container_is unchosen exited
    for name in by_variable by_copy by_file; do container_is $name running; done
    assert_equal "$(<typed)" typed
    assert_contains "$(<refusal)" "cannot reach the context absent"
    assert_contains "$(<refusal)" /run/absent.sock
    # The copy was made of the relay's address, and works after the step all the same.
    DOCKER_CONFIG=chosen as_user docker --context copy ps
    # As on stock, these two take no notice of the context, not even in a further step.
    DOCKER_CONFIG=chosen as_user srun python3 -c 'import docker; docker.from_env().ping()'
    DOCKER_CONFIG=chosen DOCKER_HOST=unix:///var/run/docker.sock as_user sbatch --wait --wrap 'docker ps && srun docker ps'
}

@test "a builder that a job makes has dockerd's address after it" {
    docker buildx version || skip "this Debian has no buildx"
    install -d -o jobuser builders
    DOCKER_CONFIG=builders as_user srun sh -ec 'docker buildx create --name kept; docker ps'
    assert_equal "$(jq -r '.Nodes[].Endpoint' builders/buildx/instances/kept)" unix:///var/run/docker.sock
}

@test "Docker works from another runtime's container, which sees the node's /dev and a /run of its own" {
    as_user srun unshare --map-current-user --keep-caps --mount sh -ec "
        touch docker.sock; mount --bind /run/docker.sock docker.sock; mount -t tmpfs tmpfs /run
        touch /run/docker.sock; mount --no-canonicalize --bind docker.sock /run/docker.sock
        $(contain nested)"
    assert_clean
    container_is nested exited
}

@test "a step gets its own node's relay, or none, and a launcher may hand on its parent's" {
    job=$(submit --nodes=2 --wrap 'srun --nodes=1 --nodelist=n2 sh -c "echo \$DOCKER_HOST"
        DOCKER_CONTEXT=own srun --nodes=1 sh -c "echo \${DOCKER_HOST-none}"
        export CLEANSTEP_DOCKER_RELAY=${CLEANSTEP_DOCKER_RELAY%-n1.sock}-elsewhere.sock
        srun --nodes=1 env DOCKER_HOST=unix://$CLEANSTEP_DOCKER_RELAY docker image ls --format {{.Repository}} box')
    wait_until job_has_ended "$job"
    assert_equal "$(xargs <"$job.out")" "unix:///dev/cleanstep/docker-$job.0-n2.sock none box"
    wait_until prints_nothing relay_sockets
}
