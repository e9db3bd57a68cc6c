# shellcheck shell=bash disable=SC2154
# The simulator's stage of scripts/test, which sets $root.

# simulate STATUS PATTERN ARGUMENT...: passes if scripts/simulate exits so and prints the pattern.
simulate() {
    local expected=$1 pattern=$2 status=0
    shift 2
    simulated=$("$root/scripts/simulate" --jobs 1 "$@" 2>&1) || status=$?
    if ((status == expected)) && grep -q "$pattern" <<<"$simulated"; then
        echo "$*: ${simulated##*$'\n'}"
        tally 1 0
    else
        printf '%s\nfailed: scripts/simulate %s\n' "$simulated" "$*"
        tally 0 1
    fi
}

stage_simulator() {
    $cargo || return 0
    say "The simulator, and the flaws that it must catch"
    local simulated flaw flaws
    flaws=$("$root/scripts/simulate" --flaws | cut -d ' ' -f 1) || tally 0 1
    {
        simulate 0 'the same answers' --compare
        simulate 0 ' 0 violations' --seed 1 --holds 20000
        simulate 0 ' 0 violations' --seed 2 --holds 2000
        simulate 0 "^${simulated##*$'\n'}$" --seed 2 --holds 2000
    } &
    local sound_runs=$!
    for flaw in $flaws; do
        simulate 1 '^Seed 1, round' --seed 1 --break "$flaw"
    done
    wait "$sound_runs"
}
