# shellcheck shell=bash
# The sandbox's cgroups: made below the caller's own, mounted as the root inside, and removed afterwards.

die() {
    echo "tests/cluster: $*" >&2
    exit 1
}

has_v1_freezer() { grep -qE '^[0-9]+:([^:]*,)?freezer[,:]' /proc/self/cgroup; }
has_v1_hierarchies() { [[ $(</proc/self/cgroup) != 0::* ]]; }

# The version that CLEANSTEP_CGROUP names, or else the one that Slurm would choose here.
chosen_cgroup_version() {
    local version=${CLEANSTEP_CGROUP:-$(has_v1_freezer && echo v1 || echo v2)}
    case $version in
    v1) has_v1_freezer || die "this machine has no cgroup v1 freezer" ;;
    v2) [[ $(findmnt --types cgroup2) ]] || die "this machine has no cgroup v2" ;;
    *) die "CLEANSTEP_CGROUP must be v1 or v2" ;;
    esac
    echo "$version"
}

# Prints the v1 hierarchies that Slurm may use, each as its comma-separated controllers.
v1_hierarchies() {
    local wanted=freezer
    [[ ${CLEANSTEP_CONTROLLERS-} != all ]] || wanted='freezer|cpuset|cpuacct|memory|devices'
    cut -d: -f2 /proc/self/cgroup | grep -wE "$wanted"
}

# own_cgroup [CONTROLLERS]: prints the folder of this process's cgroup, in a v1 hierarchy or else in v2.
own_cgroup() {
    local controllers=${1-} filter=(--types cgroup2) mount root path
    [[ -z $controllers ]] || filter=(--types cgroup --options "$controllers")
    read -r mount root < <(findmnt --raw --noheadings --output TARGET,FSROOT "${filter[@]}" | tail -n 1) ||
        die "cgroup ${controllers:-v2} is not mounted"
    path=$(sed -n "s/^[0-9]*:$controllers://p" /proc/self/cgroup)
    echo "$mount${path#"${root%/}"}"
}

# Up to 24.05 slurmstepd retires to the root of cgroup v2, and only the true root can hold it once controllers are on.
# So a throwaway guest lends such a Slurm its whole hierarchy, and elsewhere it goes without controllers.
slurm_retires_to_root() { [[ $(PATH=$PATH:/usr/sbin slurmd -V) =~ \ (22|23|24\.05) ]]; }
needs_true_root() { [[ -n ${CLEANSTEP_GUEST-} && $(</proc/self/cgroup) == 0::/ ]] && slurm_retires_to_root; }

# make_sandbox_cgroups ARRAY: makes one cgroup in each hierarchy and appends it to ARRAY.
make_sandbox_cgroups() {
    local -n made=$1
    local hierarchies hierarchy parent cgroup
    if needs_true_root; then
        # One sandbox at a time.
        exec 9>/run/cleanstep-true-root.lock && flock 9
        return
    fi
    mapfile -t hierarchies < <({
        if [[ $CLUSTER_CGROUP == v1 ]]; then v1_hierarchies; else echo; fi
        cut -d: -f2 /proc/self/cgroup | grep -w pids
    } | awk '!seen[$0]++')
    for hierarchy in "${hierarchies[@]}"; do
        parent=$(own_cgroup "$hierarchy")
        cgroup=$(mktemp --directory "$parent/cleanstep-test.XXXXXX")
        made+=("$cgroup")
        chmod 755 "$cgroup"
        [[ ! -e $cgroup/pids.max ]] || echo "$CLUSTER_MAX_PROCESSES" >"$cgroup/pids.max"
        if [[ $hierarchy == *cpuset* ]]; then
            cat "$parent/cpuset.cpus" >"$cgroup/cpuset.cpus"
            cat "$parent/cpuset.mems" >"$cgroup/cpuset.mems"
        fi
    done
}

# Inside the sandbox: replaces the machine's cgroup mounts, so that /proc/mounts shows only our own.
mount_sandbox_cgroups() {
    local root=/sys/fs/cgroup hierarchy controller
    findmnt --raw --noheadings --output TARGET --types cgroup,cgroup2 | tac | xargs -r -n 1 umount --lazy
    if [[ $CLUSTER_CGROUP == v2 ]]; then
        mount -t cgroup2 cgroup2 "$root"
        # Laid out as systemd would, since a cgroup that hands controllers down cannot hold processes.
        mkdir -p "$root/init.scope" "$root/system.slice"
        echo $$ >"$root/init.scope/cgroup.procs"
        # Only the true root has no type.
        if [[ -e $root/cgroup.type ]] && slurm_retires_to_root; then return; fi
        for controller in $(<"$root/cgroup.controllers"); do
            echo "+$controller" | tee "$root"/{.,system.slice}/cgroup.subtree_control >/dev/null
        done
        return
    fi
    mount -t tmpfs -o mode=755 tmpfs "$root"
    for hierarchy in $(v1_hierarchies); do
        mkdir "$root/$hierarchy"
        mount -t cgroup -o "$hierarchy" cgroup "$root/$hierarchy"
        for controller in ${hierarchy//,/ }; do
            [[ -e $root/$controller ]] || ln -s "$hierarchy" "$root/$controller"
        done
    done
}

# thaw_cgroups FOLDER: a process frozen by cgroup v1 outlives SIGKILL until it is thawed.
thaw_cgroups() {
    local state
    while IFS= read -r -d '' state; do
        echo THAWED >"$state" || true
    done < <(find "$1" -name freezer.state -print0) 2>/dev/null
}

# abort_cluster_mounts PID: a process that is deadlocked on a FUSE mount of its own outlives SIGKILL until then. Only
# mounts below /run/cluster are taken, which exists in the sandbox alone.
abort_cluster_mounts() {
    local connections
    mapfile -t connections < <(awk '$5 ~ "^/run/cluster/" && / - fuse[. ]/ { print substr($3, 3) }' "/proc/$1/mountinfo" 2>/dev/null)
    ((${#connections[@]})) || return 0
    # shellcheck disable=SC2016 # The inner shell expands these.
    unshare --mount sh -c 'mountpoint -q "$0" || mount -t fusectl fusectl "$0"; for id; do echo 1 >"$0/$id/abort"; done' \
        /sys/fs/fuse/connections "${connections[@]}" 2>/dev/null || true
}

# empty_and_remove_cgroup FOLDER: waits for its killed processes to go.
empty_and_remove_cgroup() {
    local pid deadline=$((SECONDS + 60 * CLEANSTEP_SLOWNESS))
    until find "$1" -depth -type d -delete 2>/dev/null || [[ ! -d $1 ]]; do
        ((SECONDS < deadline)) || return 1
        thaw_cgroups "$1"
        while read -r pid; do abort_cluster_mounts "$pid"; done < <(find "$1" -name cgroup.procs -exec cat {} + 2>/dev/null)
        sleep 0.05
    done
}
