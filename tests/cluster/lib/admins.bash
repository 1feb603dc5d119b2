# shellcheck shell=bash
# An admin who drains a node in the middle of an incident.

now_ms() { echo $((${EPOCHREALTIME/./} / 1000)); }

# sleep_until MS
sleep_until() {
    local left=$(($1 - $(now_ms)))
    ((left <= 0)) || sleep "${left}e-3"
}

# Prints how many ms passed between the admin's drain and the next write to that node, by the controller's log.
# lead_of NODE REASON
lead_of() {
    local times
    mapfile -t times < <(grep -F "node $1 reason set to: " "$LOGS/slurmctld.log" | grep -m 1 -A 1 -- ": $2\$" |
        cut -c 2-24 | date --file=- +%s%3N)
    [[ -z ${times[1]-} ]] || echo $((times[1] - times[0]))
}

# The hook's record, or the incident that follows it.
timer_has_fired() { [[ -n $(find "$(state_folder "$1")" -path '*/timers/*' -o -path '*/open/*') ]]; }

# drain_during_incident NODE NUMBER MS: that long after Slurm's timer, which may be less than 0. The hang ends 3 s
# after the timer. Sets came to "before" or "after" the timer, and fate to the node's state and reason in the end.
drain_during_incident() {
    local node=$1 timer
    hang_leftover "$node" "read.$2" >/dev/null
    wait_until lease_is killing "$node" || return
    timer=$((($(now_ms) / 1000 + UNKILLABLE + 1) * 1000))
    { sleep_until $((timer + 3000)) && hangfs_release "read.$2"; } 3>&- &
    sleep_until $((timer + $3))
    scontrol update nodename="$node" state=drain reason="ticket $2" || return
    if timer_has_fired "$node"; then came=after; else came=before; fi
    wait $!
    wait_until prints_nothing squeue --noheader --nodelist="$node" && wait_until is_settled "$node" || return

    fate=$(listed '%T %E' "$node" | tr -d '*')
    [[ $fate != drain* ]] || scontrol update nodename="$node" state=resume
    wait_until node_is idle "$node"
}

# drain_is_kept_before_timer NODE MS: a drain that a busy machine has made late is made again, with twice the lead.
drain_is_kept_before_timer() {
    local lead came fate
    for lead in "$2" $(($2 * 2)) $(($2 * 4)) $(($2 * 8)) $(($2 * 16)); do
        drain_during_incident "$1" "$1.$lead" "-$lead" || return
        [[ $came == before ]] || continue
        assert_equal "$fate" "drained ticket $1.$lead"
        return
    done
    cannot_tell "no drain of $1 came before the timer"
}

# drain_is_kept_or_raced NODE NUMBER MS: appends which to $WORK/verdicts, and fails if the drain was lost otherwise.
drain_is_kept_or_raced() {
    local came fate lead verdict=kept
    drain_during_incident "$@" || return
    if [[ $fate != "drained ticket $2" ]]; then
        lead=$(lead_of "$1" "ticket $2")
        ((${lead:-100} < 100)) || fail "$1: ticket $2, ${lead:-long} ms before a write: $fate" || return
        verdict="raced $lead ms"
    fi
    echo "$verdict" >>"$WORK/verdicts"
}

# wait_for_all PID...
wait_for_all() {
    local pid
    for pid in "$@"; do wait "$pid" || return; done
}

# drain_at_seeded_moments: $CLEANSTEP_ADMIN_DRAINS times, on all nodes at once.
drain_at_seeded_moments() {
    local count=${CLEANSTEP_ADMIN_DRAINS:-8} seed=${CLEANSTEP_SOAK_SEED:-$RANDOM} moments=() node number admins=()
    RANDOM=$seed
    for ((number = 1; number <= count; ++number)); do moments[number]=$((RANDOM % 6500 - 1500)); done
    for ((node = 1; node <= NODES; ++node)); do
        (for ((number = node; number <= count; number += NODES)); do
            drain_is_kept_or_raced "n$node" "$number" "${moments[number]}" || exit
        done) 3>&- &
        admins+=($!)
    done
    echo "# seed $seed" >&3
    wait_for_all "${admins[@]}" || return
    echo "# $(sort "$WORK/verdicts" | uniq -c | xargs)" >&3
    assert_equal "$(wc -l <"$WORK/verdicts")" "$count"
}
