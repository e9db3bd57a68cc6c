# shellcheck shell=bash disable=SC2154
# The torture stage of scripts/test, which sets $root and $scratch.

# shellcheck source=scripts/lib/expect-run.sh
source "$root/scripts/lib/expect-run.sh"

# torture_round STATUS PATTERN ARGUMENT...
torture_round() {
    expect_run torture "$1" "$2" --seed 1 "${@:3}"
}

# torture_every_backend THREADS: or those that --backend names.
torture_every_backend() {
    local group backend
    for group in "file redis cluster memcached mysql" "memory redlock sentinel memcached-quorum" \
        "postgres postgres-table mysql-table etcd"; do
        for backend in $group; do
            [[ -z $backends || $backends, == *",$backend,"* ]] || continue
            torture_round 0 ' 0 violations$' --backend "$backend" --seconds 5 --threads "$1"
        done &
    done
    wait
}

stage_torture() {
    say "A short round of torture, and three broken locks that it must catch"
    local flaw
    torture_every_backend 0
    # Each ends at its first violation, long before the time is up.
    for flaw in no-owner-check two-of-five; do
        torture_round 1 'conflicting holds overlap' --break "$flaw" --seconds 180 &
    done
    # The holder may notice its loss before anyone else enters.
    torture_round 1 'conflicting holds overlap\|a live holder lost its lock' --break empty-restart --seconds 180 &
    wait
}
