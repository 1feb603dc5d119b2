# shellcheck shell=bash
# A dockerd of the test's own, with no network, which jobuser may use and otheruser may not. Its image is "box".

DOCKER_DATA=$CLUSTER/docker
export DOCKER_CONFIG=$CLUSTER/work/.docker

needs_docker() {
    needs_commands dockerd docker busybox || return
    [[ $CLUSTER_CGROUP == v2 ]] || needs_controllers devices
}

# For setup_file, in which older bats cannot skip. Each test's setup then says what is missing.
can_run_docker() { command -v dockerd >/dev/null && { [[ $CLUSTER_CGROUP == v2 ]] || has_controller devices; }; }

dockerd_pid() { cat "$CLUSTER/dockerd.pid"; }

dockerd_launch() {
    DOCKER_RAMDISK=1 _detached dockerd --fork dockerd --pidfile "$CLUSTER/dockerd.pid" --data-root "$DOCKER_DATA/data" \
        --exec-root "$DOCKER_DATA/exec" --storage-driver vfs --bridge none --iptables=false --ip6tables=false \
        --exec-opt native.cgroupdriver=cgroupfs --log-level warn
    wait_until docker ps
}

# The relays listen in /dev, which is otherwise the machine's.
_use_own_dev() {
    mount --mkdir -t tmpfs -o mode=755 tmpfs /run/dev
    cp --archive --one-file-system /dev/. /run/dev
    mount --rbind /dev/pts /run/dev/pts
    mount --rbind /dev/shm /run/dev/shm
    mount --move /run/dev /dev
}

dockerd_start() {
    [[ -d /run/dev ]] || _use_own_dev
    install -d -m 777 "$DOCKER_CONFIG"
    id --groups --name jobuser | grep -qw docker || sed -i '/^docker:/ s/$/jobuser/' /etc/group
    dockerd_launch
    mkdir -p "$DOCKER_DATA/image/bin"
    cp "$(command -v busybox)" "$DOCKER_DATA/image/bin/"
    chroot "$DOCKER_DATA/image" /bin/busybox --install -s /bin
    tar -c -C "$DOCKER_DATA/image" . | docker import - box >/dev/null
}

# contain NAME [OPTION...]: prints a command that starts a container in the background, where it runs on.
contain() { echo "docker run --detach --network none --name $1 ${*:2} box sleep 3000"; }

# container_is NAME STATUS, such as running or exited
container_is() { assert_equal "$1 $(docker inspect --format '{{.State.Status}}' "$1")" "$1 $2"; }

# container_job NAME [SBATCH_ARGUMENT...]: prints the id of a job that has started that container, and runs on.
container_job() {
    local job
    job=$(submit "${@:2}" --wrap "$(contain "$1") && touch $1.started; echo \$\$ >$1.pid; exec sleep infinity")
    wait_for_file "$WORK/$1.started" && echo "$job"
}

relays() { pgrep --exact cleanstep-relay || true; }
relay_sockets() { [[ ! -d /dev/cleanstep ]] || ls /dev/cleanstep; }
container_records() { ls "$SPOOL/${1:-n1}/cleanstep/${1:-n1}/containers"; }
