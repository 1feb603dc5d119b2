# shellcheck shell=bash
# Debian roots and Slurm sources, each made once and kept in $CACHE.

declare -rA SUITES=([22.05]=bookworm [24.11]=trixie [26.05]=forky)
# Those that only some suites have apart.
declare -rA OWN_PACKAGES=([24.11]='docker-buildx docker-cli' [26.05]='docker-buildx docker-cli')
KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg
PACKAGE_LISTS=$MATRIX/../../scripts/packages
ARCH=amd64

list_packages() { sed '/^#/d' "$@" | LC_ALL=C sort -u; }

# packages RELEASE
packages() {
    list_packages "$MATRIX/packages.txt" "$PACKAGE_LISTS"/{build,cluster,test,unit}.txt - <<<"${OWN_PACKAGES[$1]-}" | xargs
}

# A root's name follows its package list, so that a changed list gives a new root.
fingerprint() { md5sum <<<"$1" | cut -c 1-8; }

root_of() {
    case $ARCH in
        amd64) echo "$CACHE/root-$1-$(fingerprint "$(packages "$1")")" ;;
        arm64) echo "$CACHE/root-$1-arm64-$(fingerprint "$(arm64_packages)")" ;;
    esac
}

# The archive that this machine takes Debian from.
debian_mirror() {
    if [[ -n ${CLEANSTEP_MIRROR-} ]]; then
        echo "$CLEANSTEP_MIRROR"
        return
    fi
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1 | grep . ||
        die "apt's sources name no Debian archive: run apt-get update, or set CLEANSTEP_MIRROR"
}

# once PATH COMMAND...: unless PATH exists, run `COMMAND... PATH.new` and move the result into place.
once() {
    local path=$1
    shift
    [[ -e $path ]] && return
    mkdir -p "${path%/*}"
    (
        flock 9
        [[ -e $path ]] && exit
        note "making ${path#"$CACHE"/}"
        rm -rf --one-file-system "$path.new"
        logged "$path.log" "$@" "$path.new"
        mv "$path.new" "$path"
    ) 9>"$path.lock"
}

# bootstrap RELEASE ROOT OPTION...
# mmdebstrap ignores the machine's apt settings, so those about fetching are passed on.
bootstrap() {
    local suite=${SUITES[$1]} root=$2
    echo "deb $(debian_mirror) $suite main" |
        mmdebstrap "${@:3}" --format=directory --keyring="$KEYRING" \
            --aptopt="$(apt-config dump --no-empty Acquire::Check-Valid-Until Acquire::Check-Date Acquire::http)" \
            --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
            --dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt=force-unsafe-io "$suite" "$root" -
    mkdir "$root/src"
}

make_root() { bootstrap "$1" "$2" --variant=apt --include="$(packages "$1")"; }

# read_suite deb|deb-src SUITE DIR: sets APT to options that make apt see that suite alone, with its state in DIR.
read_suite() {
    local dir=$3
    mkdir -p "$dir/lists/partial"
    echo "$1 [signed-by=$KEYRING] $(debian_mirror) $2 main" >"$dir/sources.list"
    APT=(-o "Dir::Etc::SourceList=$dir/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::Cache=$dir"
        -o "Dir::State::Lists=$dir/lists" -o Dir::State::Status=/dev/null
        -o "APT::Architecture=$ARCH" -o "APT::Architectures=$ARCH")
    apt-get "${APT[@]}" update
}

# slurm_package RELEASE FIELD
slurm_package() { dpkg-query --root="$(root_of "$1")" --show --showformat="\${$2}" slurmd; }

source_of() { echo "$CACHE/slurm-$(slurm_package "$1" source:Upstream-Version)"; }

# Slurm's -dev package lacks the tracker's headers. The caller tests the result, which turns errexit off.
make_source() {
    local release=$1 out=$2
    read_suite deb-src "${SUITES[$release]}" "$out/apt" &&
        (cd "$out/apt" && apt-get "${APT[@]}" source --download-only "slurm-wlm=$(slurm_package "$release" source:Version)") &&
        tar -xf "$out"/apt/slurm-wlm_*.orig.tar.?z* -C "$out" --strip-components=1 &&
        rm -r "$out/apt"
}

make_disk() {
    local root=$1 disk=$2
    mke2fs -q -t ext4 -b 4096 -O ^has_journal,^metadata_csum -d "$root" "$disk" 4G
}
