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

# use_example_lines FOLDER [EXAMPLES]: turns our plugins on in that copy of /etc/slurm, as the manual does.
use_example_lines() {
    local examples=${2:-$CLUSTER_SOURCE/examples}
    sed -i -E '/^(ProctrackType|TaskPlugin)=/d' "$1/slurm.conf"
    cat "$examples/slurm.conf" >>"$1/slurm.conf"
    cat "$examples/plugstack.conf" >>"$1/plugstack.conf"
}

# default_slurm_conf LINE...: adds those of these, and of the lines that every test cluster has, whose keys it lacks.
default_slurm_conf() {
    _default_lines /etc/slurm/slurm.conf "$@"
    _default_lines /etc/slurm/slurm.conf ClusterName=test SlurmctldHost=n1 AuthType=auth/munge MpiDefault=none \
        MailProg=/bin/true SelectType=select/cons_tres SelectTypeParameters=CR_CPU SlurmdParameters=config_overrides \
        SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1 \
        ReturnToService=2 "MessageTimeout=$((${CLEANSTEP_SLOWNESS:-1} > 1 ? 60 : 10))" \
        "PartitionName=all Nodes=ALL Default=YES"
}

# Gives each job a mount namespace and a /tmp of its own, in $CLUSTER/private.
use_private_tmp() {
    spend_namespace_ids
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

# A running daemon never meets half a file.
_set_lines() {
    local file=$1 old=()
    shift
    [[ ! -e $file ]] || mapfile -t old <"$file"
    printf '%s\n' "$@" >"$file.set"
    ((${#old[@]} == 0)) || _default_lines "$file.set" "${old[@]}"
    mv "$file.set" "$file"
}

_default_lines() {
    _merge_lines "$@" >"$1.new"
    mv "$1.new" "$1"
}

_complete_configuration() {
    local plugin_lines
    mapfile -t plugin_lines < <(_plugin_lines "$1")
    default_slurm_conf "${plugin_lines[@]}" SlurmUser=root "KillWait=$(scaled 2)" \
        "StateSaveLocation=$CLUSTER/state" "SlurmdSpoolDir=$SPOOL/%n" \
        "SlurmctldPidFile=$CLUSTER/slurmctld.pid" "SlurmdPidFile=$CLUSTER/%n.pid" \
        "SlurmctldLogFile=$LOGS/slurmctld.log" "SlurmdLogFile=$LOGS/%n.log" "SlurmdDebug=${CLEANSTEP_DEBUG:-info}" \
        "NodeName=n[1-$NODES] Port=[7001-700$NODES] CPUs=${NODE_CPUS:-64} RealMemory=${NODE_MEMORY:-1000}" \
        SlurmdPort=7001 # for a Slurm that was built for one slurmd to a host, and ignores Port

    local cgroup_lines=("CgroupPlugin=cgroup/$CLUSTER_CGROUP")
    [[ $CLUSTER_CGROUP == v1 ]] || cgroup_lines+=(IgnoreSystemd=yes)
    _default_lines /etc/slurm/cgroup.conf "${cgroup_lines[@]}"

    [[ -e /etc/slurm/plugstack.conf ]] || plugstack_conf "$(_plugstack_line)"
}
