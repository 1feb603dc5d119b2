# shellcheck shell=bash
# An arm64 root and the compiler for it, both made without running an arm64 program.

CROSS_PACKAGES='ccache g++-aarch64-linux-gnu iproute2 make mount pkgconf scdoc'

arm64_packages() { list_packages "$PACKAGE_LISTS"/{build,cluster,test}.txt | grep -vxE 'auto(conf|make)|g\+\+' | xargs; }

cross_root_of() { echo "$CACHE/root-$1-cross-$(fingerprint "$CROSS_PACKAGES")"; }

make_cross_root() { bootstrap "$1" "$2" --variant=apt --include="$CROSS_PACKAGES"; }

# Configuring the packages would take an emulator and many minutes. The tests need little of it, which is done here.
make_arm64_root() {
    local root=$2 file
    # shellcheck disable=SC2016 # mmdebstrap's shell expands these.
    bootstrap "$1" "$root" --variant=extract --architectures=arm64 --include='?essential' \
        --include="mawk $(arm64_packages)" \
        --setup-hook='for dir in bin lib sbin; do mkdir -p "$1/usr/$dir" && ln -s "usr/$dir" "$1/$dir"; done' \
        --extract-hook='dpkg-deb --field "$1"/var/cache/apt/archives/slurmd_*.deb >"$1/slurmd.control"'
    sed '1a Status: install ok unpacked' "$root/slurmd.control" >"$root/var/lib/dpkg/status"
    rm "$root/slurmd.control"
    for file in passwd group; do cp "$root/usr/share/base-passwd/$file.master" "$root/etc/$file"; done
    ln -s mawk "$root/usr/bin/awk"
    ln -s which.debianutils "$root/usr/bin/which"
    for file in "$root"/usr/sbin/slurm*-wlm; do [[ ! -e $file ]] || ln -s "${file##*/}" "${file%-wlm}"; done
}
