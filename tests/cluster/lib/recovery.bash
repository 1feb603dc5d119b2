# shellcheck shell=bash
# Hangs, and what the warden and the sweep make of them. NODE is n1 unless given; the file that hangs it is read.NODE.

UNKILLABLE=$(scaled 4)

# [RETURN_TO_SERVICE=N] hang_cluster [CLUSTER_START_ARGUMENT...]
hang_cluster() {
    # Some releases requeue a batch job that could not be killed.
    slurm_conf "UnkillableStepTimeout=$UNKILLABLE" JobRequeue=0 "ReturnToService=${RETURN_TO_SERVICE:-0}"
    cluster_start ours "$@"
    hangfs_mount
}

# hang_leftover [NODE [NAME]]: submits a job that ends and leaves a process hung on that file. Prints its id.
hang_leftover() { submit --nodelist="${1:-n1}" --wrap "$(leave_hung "${2:-read.${1:-n1}}")"; }

lease_is() { grep -qs "^Phase=$1" "$(state_folder "${2-}")"/leases/*; }

# Slurm 26.05 starts no timer for a task that hangs, so there may be nothing to wait for.
outlast_slurms_timer() { sleep $((UNKILLABLE + $(scaled 2) + 4)); }

release() { hangfs_release "read.${1:-n1}"; }

state_folder() { echo "$SPOOL/${1:-n1}/cleanstep/${1:-n1}"; }

# between_sweeps NODE COMMAND...: a sweep acts first and saves its records later, so they are read under its lock.
between_sweeps() {
    local folder
    folder=$(state_folder "$1")
    [[ -d $folder ]] || cannot_tell "there is no $folder" || return
    (cd "$folder" && exec 9<. && flock --shared --timeout "$(scaled 60)" --conflict-exit-code 2 9 && "${@:2}")
}

_query_incidents() { find "${@:2}" -name '*.json' -exec jq --raw-output "$1" {} +; }

counter() { between_sweeps "${2-}" jq ".$1" counters.json; }
outcomes() { between_sweeps "${1-}" _query_incidents .outcome incidents | sort -u; }
timelines() { between_sweeps "${1-}" _query_incidents '.timeline[].text' . -regex '\./\(open\|incidents\)/.*'; }
timeline_has() { output_has "$1" timelines "${2-}"; }

# Slurm's timer overwrites the reason for each stuck step, and the sweep then mends it, so wait for these.
reason_has() { output_has "$1" listed %E "${2-}"; }

# is_listed_as "STATE REASON" [NODE]
is_listed_as() { output_is "$1" listed '%T %E' "${2-}"; }

# is_explained [NODE]: its reason is ours, and names the mount.
is_explained() {
    local reason
    reason=$(listed %E "${1-}") || return
    [[ $reason == "Kill task failed: $HANG fuse"*", job "*" - cleanstep" ]] || fail "$reason"
}

# is_settled [NODE]: no lease, hook, open incident or custody is left.
is_settled() {
    prints_nothing between_sweeps "${1-}" find . -regextype posix-extended \
        -regex '\./((leases|hooks|timers|open|running)/.*|custody.json)'
}

# comes_back [NODE]
comes_back() {
    wait_until is_settled "${1-}" && assert_equal "$(outcomes "${1-}")" "returned to service" &&
        wait_until node_is idle "${1-}" && not reason_has "Kill task failed" "${1-}"
}

# stays_drained WHY [NODE]: the incident closes, and both it and the reason say why.
stays_drained() {
    wait_until is_settled "${2-}" && assert_equal "$(outcomes "${2-}")" "stays drained: $1" &&
        reason_has ", cleared, but stays drained: $1 - cleanstep" "${2-}" && assert_contains "$(listed %T "${2-}")" drain
}

# waits_drained WHY [NODE]: the survivors are gone, and the node is held back for as long as that lasts.
waits_drained() {
    wait_until timeline_has "its processes are gone" "${2-}" &&
        wait_until reason_has ", cleared, but stays drained: $1 - cleanstep" "${2-}" && not is_settled "${2-}"
}

# The controller's own count of the messages that only the sweep sends.
sweep_messages() {
    sdiag | sed -n '/by message type/,/by user/p' |
        awk -F 'count:' '/REQUEST_(NODE_INFO_SINGLE|JOB_INFO_SINGLE)/ { sum += $2 } END { print sum + 0; exit NR == 0 }'
}

# wrap_command LINE...: the warden runs these lines instead, and finds the real command in $real.
wrap_command() {
    local command
    command=$(command -v cleanstep)
    [[ -e $command.real ]] || mv "$command" "$command.real"
    write_script "$command" "real=$command.real" "$@"
}

unwrap_command() {
    local command
    command=$(command -v cleanstep)
    [[ ! -e $command.real ]] || mv "$command.real" "$command"
}

# The file FOLDER/JOB.HOOK.HOW then makes that hook misbehave, as tests/fixtures/spank_hook.cpp describes.
use_spank_hook() { plugstack_conf "required $FIXTURES/spank_hook.so $WORK" "required spank_x11guard.so"; }

# slow_has TEXT [NODE]: it is among what `cleanstep status` lists as slow.
slow_has() { assert_contains "$(cleanstep status --node "${2:-n1}" | sed -n '/^Slow/,/^$/p')" "$1"; }

# report_has JOB TEXT [NODE]
report_has() { output_has "$2" between_sweeps "${3-}" cleanstep incidents --node "${3:-n1}" "$1"; }

# boot_anew [NODE]: starts slurmd with a new boot id, and has it tell the controller that the node has just booted.
boot_anew() {
    cat /proc/sys/kernel/random/uuid >"$WORK/boot_id"
    # shellcheck disable=SC2016,SC2034 # The inner shell expands it, and slurmd_launch reads it.
    local SLURMD_WRAPPER=(unshare --mount sh -ec 'mount --bind "$0" /proc/sys/kernel/random/boot_id; exec "$@" -b' "$WORK/boot_id")
    slurmd_start "$@"
}
