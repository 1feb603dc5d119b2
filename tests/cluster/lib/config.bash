# shellcheck shell=bash
# The cluster's files in /etc/slurm. Lines given before cluster_start win over its defaults; later ones edit the file.

# slurm_conf LINE..., and likewise the next two: a line replaces any earlier one with the same key.
slurm_conf() { _set_lines /etc/slurm/slurm.conf "$@"; }
cgroup_conf() { _set_lines /etc/slurm/cgroup.conf "$@"; }
cleanstep_conf() { _set_lines /etc/slurm/cleanstep.conf "$@"; }

# plugstack_conf [LINE...]: the whole file.
plugstack_conf() { printf '%s\n' "$@" >/etc/slurm/plugstack.conf; }

# write_script FILE [LINE...]: an executable bash script, from the lines or else from standard input.
write_script() {
    local file=$1
    shift
    {
        echo '#!/bin/bash'
        # Slurm gives prologs and epilogs no PATH.
        echo "export PATH=$PATH"
        if (($#)); then printf '%s\n' "$@"; else cat; fi
    } >"$file"
    chmod 755 "$file"
}

# use_plugins stock|ours [TASK_PLUGINS]: rewrites the three lines that choose them. The daemons need a restart.
use_plugins() {
    local lines
    export PLUGINS=$1
    mapfile -t lines < <(_plugin_lines "${2-}")
    slurm_conf "${lines[@]}"
    plugstack_conf "$(_plugstack_line)"
}

# Gives each job a mount namespace and a /tmp of its own, in $CLUSTER/private.
use_private_tmp() {
    mkdir "$CLUSTER/private"
    if slurm_at_least 25.11; then
        slurm_conf NamespaceType=namespace/tmpfs
    else
        slurm_conf JobContainerType=job_container/tmpfs
    fi
    slurm_conf PrologFlags=Contain
    printf '%s\n' AutoBasePath=true "BasePath=$CLUSTER/private" >/etc/slurm/job_container.conf
}

_plugin_lines() {
    if [[ $PLUGINS == ours ]]; then
        printf '%s\n' ProctrackType=proctrack/lockedcgroup "TaskPlugin=task/reaper${1:+,$1}"
    else
        printf '%s\n' ProctrackType=proctrack/cgroup "TaskPlugin=${1:-task/none}"
    fi
}

_plugstack_line() { [[ $PLUGINS == stock ]] || echo "required spank_x11guard.so"; }

# _merge_lines FILE LINE...: prints the lines whose key FILE lacks, then FILE.
_merge_lines() {
    local file=$1
    shift
    printf '%s\n' "$@" | awk -F= -v file="$file" '
        BEGIN { while ((getline < file) > 0) { taken[tolower($1)]; kept = kept $0 "\n" } }
        !(tolower($1) in taken)
        END { printf "%s", kept }'
}

_set_lines() {
    local file=$1 old=()
    shift
    [[ ! -e $file ]] || mapfile -t old <"$file"
    printf '%s\n' "$@" >"$file"
    ((${#old[@]} == 0)) || _default_lines "$file" "${old[@]}"
}

_default_lines() {
    _merge_lines "$@" >"$1.new"
    mv "$1.new" "$1"
}

_complete_configuration() {
    local plugin_lines
    mapfile -t plugin_lines < <(_plugin_lines "$1")
    _default_lines /etc/slurm/slurm.conf "${plugin_lines[@]}" \
        ClusterName=test SlurmctldHost=n1 SlurmUser=root AuthType=auth/munge MpiDefault=none MailProg=/bin/true \
        "StateSaveLocation=$CLUSTER/state" "SlurmdSpoolDir=$SPOOL/%n" \
        "SlurmctldPidFile=$CLUSTER/slurmctld.pid" "SlurmdPidFile=$CLUSTER/%n.pid" \
        "SlurmctldLogFile=$LOGS/slurmctld.log" "SlurmdLogFile=$LOGS/%n.log" "SlurmdDebug=${CLEANSTEP_DEBUG:-info}" \
        SelectType=select/cons_tres SelectTypeParameters=CR_CPU SlurmdParameters=config_overrides \
        SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1 \
        ReturnToService=2 "KillWait=$(scaled 2)" "MessageTimeout=$((CLEANSTEP_SLOWNESS > 1 ? 60 : 10))" \
        "NodeName=n[1-$NODES] Port=[7001-700$NODES] CPUs=${NODE_CPUS:-64} RealMemory=${NODE_MEMORY:-1000}" \
        "PartitionName=all Nodes=ALL Default=YES" \
        SlurmdPort=7001 # for a Slurm that was built for one slurmd to a host, and ignores Port

    local cgroup_lines=("CgroupPlugin=cgroup/$CLUSTER_CGROUP")
    [[ $CLUSTER_CGROUP == v1 ]] || cgroup_lines+=(IgnoreSystemd=yes)
    _default_lines /etc/slurm/cgroup.conf "${cgroup_lines[@]}"

    [[ -e /etc/slurm/plugstack.conf ]] || plugstack_conf "$(_plugstack_line)"
}
