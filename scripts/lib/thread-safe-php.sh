# shellcheck shell=bash disable=SC2154 # setup.sh, which is sourced first, sets $root.
# A thread-safe PHP, built from Debian's source into the cache.

# shellcheck source=scripts/lib/chosen-php.sh
source "$root/scripts/lib/chosen-php.sh"
# shellcheck source=scripts/lib/debian-php.sh
source "$root/scripts/lib/debian-php.sh"

# The first line is as FrankenPHP wants it. The tests need the rest.
thread_safe_options=(
    --enable-zts --enable-embed --disable-zend-signals --enable-zend-max-execution-timers
    --disable-all --disable-cgi --disable-phpdbg --enable-fpm --enable-ctype --enable-tokenizer --enable-pcntl
    --enable-posix --enable-session --with-openssl --enable-pdo --enable-mysqlnd --with-pdo-mysql --with-pdo-pgsql
)

# fill_with_thread_safe_php SUITE SOURCE_PACKAGE OPTION...
fill_with_thread_safe_php() {
    compile_php "$@"
}

# Sets $zts to the prefix of the installation.
install_thread_safe_php() {
    need_php_compiler
    need_openssl
    need libpq-dev pkg-config --exists libpq
    install_missing
    zts=$(suite_cached trixie fill_with_thread_safe_php php8.4 "${thread_safe_options[@]}") || exit
}

thread_safe_extension() {
    build_for "$zts/bin/php" >&2 && echo "$DISTLOCK_EXTENSION"
}

# Exports DISTLOCK_ZTS_EXTENSION, built unless it is set already, and DISTLOCK_EMBED_HOST. Needs $scratch.
build_for_threads() {
    local includes
    DISTLOCK_ZTS_EXTENSION=$(DISTLOCK_EXTENSION=${DISTLOCK_ZTS_EXTENSION:-} thread_safe_extension) || return
    export DISTLOCK_ZTS_EXTENSION DISTLOCK_EMBED_HOST=$scratch/embed-host
    read -ra includes < <("$zts/bin/php-config" --includes)
    cc -Wall -Werror -pthread "${includes[@]}" "$root/php-tests/support/processes/embed-host.c" -o "$DISTLOCK_EMBED_HOST" \
        -L"$zts/lib" -Wl,-rpath,"$zts/lib" -lphp
}
