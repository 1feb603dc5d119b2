# shellcheck shell=bash
# Furnishes a throwaway machine as the node n1: the sandbox, or a guest of the matrix.

set_up_network() {
    ip link set lo up
    # Slurm resolves names with AI_ADDRCONFIG, for which 127.0.0.1 is no address.
    ip address add 127.0.0.2/8 dev lo
    hostname n1
    rm -f /etc/hosts /etc/nsswitch.conf
    printf '%s: files\n' passwd group shadow hosts >/etc/nsswitch.conf
    {
        echo "127.0.0.1 localhost"
        printf '127.0.1.%d n%d\n' 1 1 2 2 3 3 4 4 5 5 6 6 7 7 8 8
    } >/etc/hosts
}

add_job_users() {
    local name id=61001
    for name in jobuser otheruser; do
        echo "$name:x:$id:$id::/run/home/$name:/bin/bash" >>/etc/passwd
        echo "$name:x:$id:" >>/etc/group
        echo "$name:*:::::::" >>/etc/shadow
        install -d -o "$id" -g "$id" "/run/home/$name"
        id=$((id + 1))
    done
}

# Prints each folder below / that the build installs into. There is none if the packages are what is tested.
staged_folders() { [[ ! -d $CLEANSTEP_BUILD/stage ]] || find "$CLEANSTEP_BUILD/stage" -mindepth 1 -maxdepth 1 -type d -printf '/%f\n'; }

# Copies, so that a job can read them wherever the build lies, and a rebuild cannot disturb a running test.
install_build() {
    local folder
    for folder in $(staged_folders); do cp --recursive --remove-destination "$CLEANSTEP_BUILD/stage$folder/." "$folder/"; done
    mkdir -p "$FIXTURES"
    for folder in {"$CLUSTER_SOURCE","$CLEANSTEP_BUILD"}/tests/fixtures; do
        [[ ! -d $folder ]] || find "$folder" -maxdepth 1 -type f -executable -exec install -t "$FIXTURES" {} +
    done
}
