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

# make_variant FOLDER TARGET...
make_variant() { make --silent --no-print-directory -j "${CLEANSTEP_JOBS:-$(nproc)}" -C "$@"; }
