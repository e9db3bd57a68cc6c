# shellcheck shell=bash disable=SC2154 # setup.sh, which is sourced first, sets $root.
# A thread-safe PHP, built from Debian's source into the cache.

# shellcheck source=scripts/lib/chosen-php.sh
source "$root/scripts/lib/chosen-php.sh"
# shellcheck source=scripts/lib/debian-suite.sh
source "$root/scripts/lib/debian-suite.sh"

# The first line is as FrankenPHP wants it. The tests need the rest.
thread_safe_options=(
    --enable-zts --enable-embed --disable-zend-signals --enable-zend-max-execution-timers
    --disable-all --disable-cgi --disable-phpdbg --enable-fpm --enable-ctype --enable-tokenizer --enable-pcntl
    --enable-posix --enable-session --with-openssl --enable-pdo --enable-mysqlnd --with-pdo-mysql --with-pdo-pgsql
)

need_thread_safe_php() {
    need_program build-essential cc
    need_program dpkg-dev dpkg-source
    need_program autoconf autoconf
    need_program libtool libtoolize
    need_program bison bison
    need_program re2c re2c
    need_openssl
    need libpq-dev pkg-config --exists libpq
}

# fill_with_thread_safe_php SUITE SOURCE_PACKAGE OPTION...: installs into the working directory.
fill_with_thread_safe_php() {
    local prefix=$PWD
    fill_with_source "$1" "$2" || return
    say "Compiling a thread-safe PHP, which takes about 5 minutes of CPU time"
    (
        cd source &&
            ./buildconf --force &&
            CFLAGS=-O0 ./configure --prefix="$prefix" "${@:3}" &&
            make -j"$(getconf _NPROCESSORS_ONLN)" &&
            make install
    ) &>build.log || { tail -n 30 build.log; return 1; }
    rm -rf source
}

# Sets $zts to the prefix of the installation.
install_thread_safe_php() {
    need_thread_safe_php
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
    cc -Wall -Werror -pthread "${includes[@]}" "$root/php-tests/support/embed-host.c" -o "$DISTLOCK_EMBED_HOST" \
        -L"$zts/lib" -Wl,-rpath,"$zts/lib" -lphp
}
