# shellcheck shell=bash
# A cluster of one node, whose systemd runs Slurm from Debian's own units. It changes the machine for good.

if [[ -z ${CLEANSTEP_GUEST-} || ! -d /run/systemd/system ]]; then
    echo "This runs only in a guest that systemd has booted: use tests/matrix/run --cgroup v2-systemd." >&2
    exit 1
fi

export CLUSTER_SOURCE=/src CLUSTER_CGROUP=v2 FIXTURES=/usr/local/bin
WORK=/tmp/work
LOGS=/var/log/slurm

# shellcheck source=tests/cluster/sandbox/node.bash
source "$CLUSTER_SOURCE/tests/cluster/sandbox/node.bash"
for _part in wait assert config jobs; do
    # shellcheck source=/dev/null
    source "$CLUSTER_SOURCE/tests/cluster/lib/$_part.bash"
done

# systemd_cluster_start stock|ours TASK_PLUGINS
systemd_cluster_start() {
    set_up_network
    add_job_users
    install -d -m 1777 "$WORK"
    use_plugins "$@"
    default_slurm_conf SlurmUser=slurm StateSaveLocation=/var/lib/slurm/slurmctld SlurmdSpoolDir=/var/lib/slurm/slurmd \
        "SlurmdLogFile=$LOGS/n1.log" "$(slurmd -C | head -n 1)"
    cgroup_conf CgroupPlugin=autodetect
    systemctl unmask munge slurmctld slurmd
    systemctl start dbus munge slurmctld slurmd
    wait_until node_is idle
}
