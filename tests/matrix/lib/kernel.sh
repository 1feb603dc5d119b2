# shellcheck shell=bash
# A Debian kernel for the guest, with an initramfs that holds every module the tests need.

GUEST_MODULES=(virtio_pci virtio_blk ext4 9pnet_virtio 9p overlay fuse nfsd nfsv3 nfsv4)

kernel_folder() { echo "$CACHE/kernel-$KERNEL_SUITE$(arch_suffix)"; }

# download_kernel SUITE DIR: the suite's kernel and static busybox, unpacked in DIR.
download_kernel() {
    local suite=$1 dir=$2 packages package
    read_suite deb "$suite" "$dir"
    mapfile -t packages < <(apt-cache "${APT[@]}" depends --recurse --important "linux-image-$ARCH" |
        grep -E '^linux-(image|binary|modules)-[0-9]')
    (cd "$dir" && apt-get "${APT[@]}" download busybox-static "${packages[@]}")
    for package in "$dir"/*.deb; do dpkg-deb -x "$package" "$dir"; done
    if [[ -d $dir/usr/lib/modules ]]; then ln -s usr/lib "$dir/lib"; fi
}

# Unpacking itself costs the kernel seconds under emulation. The boot header says where the payload is.
uncompress_kernel() {
    local image=$1 sectors offset length unpack=zstd
    sectors=$(od -An -tu1 -j 0x1f1 -N 1 "$image")
    read -r offset length < <(od -An -tu4 -j 0x248 -N 8 "$image")
    ((offset += (sectors + 1) * 512))
    if [[ $(od -An -tx1 -j "$offset" -N 1 "$image") == ' fd' ]]; then unpack=xz; fi
    dd if="$image" bs=1M iflag=skip_bytes,count_bytes skip="$offset" count=$((length - 4)) status=none | "$unpack" -dc
}

make_kernel() {
    local suite=$1 out=$2 order module
    local debs=$out/debs initramfs=$out/initramfs
    download_kernel "$suite" "$debs"
    local version image
    version=$(ls "$debs/lib/modules")
    echo "$version" >"$out/version"
    image=$(find "$debs" -type f -name 'vmlinuz*' -print -quit)
    if [[ $ARCH == amd64 ]]; then uncompress_kernel "$image"; else cat "$image"; fi >"$out/vmlinux"

    mkdir -p "$initramfs"/{modules,root}
    depmod -b "$debs" "$version"
    modprobe -C /dev/null -d "$debs" -S "$version" --show-depends -a "${GUEST_MODULES[@]}" |
        awk '$1 == "insmod" && !seen[$2]++ { print 100 + NR, $2 }' |
        while read -r order module; do xz -dcf "$module" >"$initramfs/modules/$order.ko"; done
    cp "$(find "$debs" -type f -path '*/bin/busybox')" "$initramfs/busybox"
    cp "$MATRIX/guest/initramfs-init" "$initramfs/init"
    (cd "$initramfs" && find . | cpio -o -H newc) >"$out/initrd"
    rm -r "$debs" "$initramfs"
}
