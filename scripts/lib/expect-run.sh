# shellcheck shell=bash disable=SC2154 # scripts/test sets $root.

# expect_run SCRIPT STATUS PATTERN ARGUMENT...: passes if scripts/SCRIPT exits so and prints the pattern.
# It leaves the script's last line in $last_line.
expect_run() {
    local script=$1 expected=$2 pattern=$3 output status=0
    shift 3
    output=$("$root/scripts/$script" "$@" 2>&1) || status=$?
    last_line=${output##*$'\n'}
    if ((status == expected)) && grep -q "$pattern" <<<"$output"; then
        echo "$*: $last_line"
        tally 1 0
    else
        printf '%s\nfailed: scripts/%s %s\n' "$output" "$script" "$*"
        tally 0 1
    fi
}
