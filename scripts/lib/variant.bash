# shellcheck shell=bash
# Builds with other compilers or flags, beside the ordinary one.

# configure_variant FOLDER VARIABLE=VALUE...: for the same Slurm as build/. Does nothing if FOLDER is up to date.
configure_variant() {
    local folder=$1 top=$PWD arguments=()
    shift
    [[ -x build/config.status ]] || scripts/setup
    eval "arguments=($(build/config.status --config))"
    # Warnings are judged in the ordinary build; instrumented code draws false ones.
    arguments+=(--disable-werror --enable-unit-tests "$@")
    [[ "${arguments[*]}" != "$(cat "$folder/arguments" 2>/dev/null)" ]] || return 0
    rm -rf "$folder"
    mkdir -p "$folder"
    (cd "$folder" && "$top/configure" --quiet "${arguments[@]}")
    echo "${arguments[*]}" >"$folder/arguments"
}

# make_variant FOLDER UNNEEDED TARGET...: UNNEEDED holds make patterns for the objects to leave out of libcommon.a,
# beside the sweep's, which only the command links.
make_variant() {
    local sweep=(common/recover/{decide,incidents,ledger,machine,proofs,reboot,script_,standing,sweep,tend_,write_}%
        common/docker/{engine,http}%)
    make --silent --no-print-directory -j "${CLEANSTEP_JOBS:-$(nproc)}" -C "$1" \
        "libcommon_a_OBJECTS=\$(filter-out ${sweep[*]} $2,\$(am_libcommon_a_OBJECTS))" "${@:3}"
}
