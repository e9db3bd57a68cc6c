# shellcheck shell=bash disable=SC2154 # scripts/test sets the variables.
# scripts/test --all: the phpt suite on a thread-safe PHP, with the tests that need several threads,
# and a short round of torture on threads.

# shellcheck source=scripts/lib/thread-safe-php.sh
source "$root/scripts/lib/thread-safe-php.sh"

further_stages+=('threads threads')

install_threads() {
    install_thread_safe_php
}

stage_threads() (
    local label="thread-safe PHP"
    if ! $cargo && [[ -z ${DISTLOCK_ZTS_EXTENSION:-} ]]; then
        echo "$label: everything, since DISTLOCK_EXTENSION is built for another PHP" >>"$scratch/left-out"
        return
    fi
    build_for_threads || return
    ((${#paths[@]})) || torture_every_backend 3
    DISTLOCK_EXTENSION=$DISTLOCK_ZTS_EXTENSION DISTLOCK_PHP_FPM=$zts/sbin/php-fpm run_with_php "$label" "$zts/bin/php"
)
