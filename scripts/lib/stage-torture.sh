# shellcheck shell=bash disable=SC2154
# The torture stage of scripts/test, which sets $root and $scratch.

# torture_round STATUS PATTERN ARGUMENT...: passes if scripts/torture exits so and prints the pattern.
torture_round() {
    local expected=$1 pattern=$2 output status=0
    shift 2
    output=$("$root/scripts/torture" --seed 1 "$@" 2>&1) || status=$?
    if ((status == expected)) && grep -q "$pattern" <<<"$output"; then
        echo "$*: ${output##*$'\n'}"
        tally 1 0
    else
        printf '%s\nfailed: scripts/torture --seed 1 %s\n' "$output" "$*"
        tally 0 1
    fi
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
