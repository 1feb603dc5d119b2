# shellcheck shell=bash
# What the scripts share. They run from the top of the clone.

note() { echo "${0##*/}: $*" >&2; }

die() {
    note "$*"
    exit 1
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "scripts/${0##*/}"; }

# as_root COMMAND...: through sudo unless we are root. The variables that steer the tests go along.
as_root() {
    if ((EUID == 0)); then
        "$@"
        return
    fi
    command -v sudo >/dev/null || die "this needs root, and sudo is not installed: $*"
    local name kept=()
    for name in ${CI+CI} "${!CLEANSTEP_@}"; do kept+=("$name=${!name}"); done
    sudo env "${kept[@]}" "$@"
}

# shellcheck disable=SC2016 # dpkg-query expands these.
installed_packages() { dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p'; }

# install_missing_packages PACKAGE...: needs neither root nor the network when all are there.
install_missing_packages() {
    local missing
    mapfile -t missing < <(printf '%s\n' "$@" | sort -u | grep -vxFf <(installed_packages))
    ((${#missing[@]})) || return 0
    note "installing ${missing[*]}"
    as_root scripts/lib/install-packages "${missing[@]}"
}

# install_package_lists FILE...
install_package_lists() {
    local packages
    mapfile -t packages < <(sed '/^#/d' "$@")
    install_missing_packages "${packages[@]}"
}
