# shellcheck shell=bash
# What a test needs. It skips, saying why, on a machine that cannot offer it.

slurm_version() { slurmd -V | cut -d' ' -f2; }

# slurm_at_least SERIES
slurm_at_least() { printf '%s\n' "$1" "$(slurm_version)" | sort --version-sort --check=quiet; }

needs_slurm() { slurm_at_least "$1" || skip "needs Slurm $1 or later"; }
needs_cgroup() { [[ $CLUSTER_CGROUP == "$1" ]] || skip "needs cgroup $1"; }

# has_controller NAME: whether Slurm can use that cgroup controller here.
has_controller() {
    if [[ $CLUSTER_CGROUP == v2 ]]; then
        [[ $1 == devices || $1 == freezer ]] || grep -qw "${1/cpuacct/cpu}" /sys/fs/cgroup/cgroup.subtree_control
    else
        [[ -e /sys/fs/cgroup/$1 ]]
    fi
}

needs_controllers() {
    local controller
    for controller in "$@"; do
        has_controller "$controller" || skip "needs the $controller cgroup controller"
    done
}

# skip_outside_ci REASON: for what any machine could offer. CI is set up to, so there the lack is a failure.
skip_outside_ci() {
    [[ ${CI-} != true ]] || fail "CI must not skip this test: $1" || return
    skip "$1"
}

needs_commands() {
    local name
    for name in "$@"; do
        command -v "$name" >/dev/null || skip_outside_ci "needs $name" || return
    done
}
