# shellcheck shell=bash disable=SC2154
# The simulator's stage of scripts/test, which sets $root.

# shellcheck source=scripts/lib/expect-run.sh
source "$root/scripts/lib/expect-run.sh"

# simulate STATUS PATTERN ARGUMENT...
simulate() {
    expect_run simulate "$1" "$2" --jobs 1 "${@:3}"
}

stage_simulator() {
    $cargo || return 0
    say "The simulator, and the flaws that it must catch"
    local flaw flaws
    flaws=$("$root/scripts/simulate" --flaws | cut -d ' ' -f 1) || tally 0 1
    {
        simulate 0 'the same answers' --compare
        simulate 0 ' 0 violations' --seed 1 --holds 20000
        simulate 0 ' 0 violations' --seed 2 --holds 2000
        simulate 0 "^$last_line$" --seed 2 --holds 2000
    } &
    local sound_runs=$!
    for flaw in $flaws; do
        simulate 1 '^Seed 1, round' --seed 1 --break "$flaw"
    done
    wait "$sound_runs"
}
