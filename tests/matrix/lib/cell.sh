# shellcheck shell=bash
# Runs one command in one cell: a release's root, either in namespaces on this machine or in a guest.

GUEST_TIME_LIMIT=2h

# Without address randomisation the emulator translates a program once instead of once per process.
KERNEL_OPTIONS=(quiet panic=-1 mitigations=off nokaslr norandmaps init_on_alloc=0
    randomize_kstack_offset=0 audit=0 lsm=capability nowatchdog cryptomgr.notests no_timer_check
    rcupdate.rcu_cpu_stall_suppress=1 sysrq_always_enabled reboot=t)

declare -rA EMULATORS=([amd64]='qemu-system-x86_64 -cpu qemu64'
    [arm64]='qemu-system-aarch64 -machine virt -cpu neoverse-n1')
# The kernel's log takes the first serial line and the command the second, which on arm64 is a PCI card.
declare -rA SECOND_LINES=([amd64]=isa-serial [arm64]=pci-serial)
declare -rA LINE_NAMES=([amd64]='console=ttyS0 LINE=ttyS1' [arm64]='console=ttyAMA0 LINE=ttyS0')

arch_suffix() { [[ $ARCH == amd64 ]] || echo "-$ARCH"; }

# build_of RELEASE: the folder, relative to the clone, of its build and its results.
build_of() { echo "build/matrix/$1$(arch_suffix)"; }

# new_cell RELEASE COMMAND...: prints the path, relative to the clone, of a folder that describes the run.
new_cell() {
    local release=$1 cell name
    shift
    cell=$(mktemp -d "$(build_of "$release")/cell.XXXXXX")
    local environment=(PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LANG=C.UTF-8
        CCACHE_DIR=/var/cache/ccache "CLEANSTEP_BUILD=/src/$(build_of "$release")")
    for name in $(compgen -e); do
        case $name in
            CLEANSTEP_BUILD) ;;
            CI | TERM | BATS_* | CLEANSTEP_*) environment+=("$name=${!name}") ;;
        esac
    done
    echo "cd /src && exec env -i ${environment[*]@Q} ${*@Q}" >"$cell/command"
    echo "$cell"
}

# in_root RELEASE COMMAND...: an arm64 root lies below the cross compiler's, whose programs hide its own.
in_root() {
    local release=$1 cell status=0 roots
    roots=("$(root_of "$release")")
    [[ $ARCH == amd64 ]] || roots=("$(cross_root_of "$release")" "${roots[0]}")
    cell=$(new_cell "$@")
    unshare --mount --pid --net --fork --kill-child "$MATRIX/lib/enter-root" \
        "${roots[0]}" "$(source_of "$release")" "$PWD" "$CCACHE_DIR" "$cell" "${roots[@]:1}" || status=$?
    rm -r "$cell"
    return $status
}

# in_guest LAYOUT RELEASE COMMAND...
in_guest() {
    local layout=$1 release=$2 cell status input=/dev/null signal=on
    shift
    cell=$(CLEANSTEP_SLOWNESS=${CLEANSTEP_SLOWNESS:-3} CLEANSTEP_CONTROLLERS=all CLEANSTEP_GUEST=1 new_cell "$@")
    if [[ -t 0 && -t 1 ]]; then
        touch "$cell/interactive"
        input=/dev/tty signal=off
    fi
    local disk kernel log emulator
    disk=$(root_of "$release").ext4 kernel=$(kernel_folder) log=$(build_of "$release")/kernel-$layout.log
    read -ra emulator <<<"${EMULATORS[$ARCH]}"
    timeout --foreground "$GUEST_TIME_LIMIT" "${emulator[@]}" -nodefaults -no-reboot -display none -nic none \
        -accel tcg,thread=multi -smp 2 -m 3G \
        -kernel "$kernel/vmlinux" -initrd "$kernel/initrd" \
        -append "${KERNEL_OPTIONS[*]} ${LINE_NAMES[$ARCH]} CELL=/src/$cell LAYOUT=$layout" \
        -drive "file=${disk//,/,,},format=raw,if=virtio,snapshot=on" \
        -virtfs "local,path=${PWD//,/,,},mount_tag=src,security_model=none,multidevs=remap" \
        -serial "file:$log" -chardev "stdio,id=command,signal=$signal" \
        -device "${SECOND_LINES[$ARCH]},chardev=command" <"$input" || true
    if ! read -r status <"$cell/status"; then
        note "the guest stopped before its command ended: see $log"
        status=1
    fi
    rm -r "$cell"
    return "$status"
}

# in_cell LAYOUT RELEASE COMMAND...
in_cell() {
    if [[ $1 == *-* ]]; then in_guest "$@"; else CLEANSTEP_CGROUP=$1 in_root "${@:2}"; fi
}
