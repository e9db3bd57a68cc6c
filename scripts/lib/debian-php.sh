# shellcheck shell=bash disable=SC2154 # setup.sh, which is sourced first, sets $root.
# The PHP of another Debian suite, unpacked or compiled into the cache.

# shellcheck source=scripts/lib/debian-suite.sh
source "$root/scripts/lib/debian-suite.sh"

suite_php_packages=(php-{cli,intl,mbstring,memcached,mysql,pgsql,redis,sqlite3,xml})

# The suite's PHP needs the suite's C library, so it is patched to name that library's loader. If the loader started it
# instead, it could not change its title. It finds the php.ini beside it; PHPRC would reach other PHPs too.
fill_with_php() {
    need_program patchelf patchelf
    install_missing
    fill_with_dependencies "$1" . "${@:2}" || return
    local loader program version
    loader=$(compgen -G "$PWD/usr/lib/*/ld-linux*" | sed -n 1p) || return
    program=$(compgen -G "$PWD/usr/bin/php[0-9].[0-9]") || return
    version=${program##*php}
    # Only the headers are of use here. They depend on a whole compiler.
    extract_packages "$1" "php$version-dev" || return
    mkdir -p local/bin
    sed "s|^prefix=.*|prefix=\"$PWD/usr\"|" "usr/bin/php-config$version" >local/bin/php-config
    {
        echo "extension_dir=\"$(compgen -G "$PWD/usr/lib/php/2*")\""
        printf 'extension=%s\n' mysqlnd mysqli pdo pdo_mysql pdo_pgsql pdo_sqlite pgsql sqlite3 ctype dom iconv igbinary \
            intl mbstring msgpack memcached posix redis sockets sysvsem tokenizer xml xmlwriter
    } >local/bin/php.ini
    cp "$program" local/bin/php
    [[ ! -e usr/sbin/php-fpm$version ]] || cp "usr/sbin/php-fpm$version" local/bin/php-fpm
    for program in local/bin/php{,-fpm}; do
        [[ ! -e $program ]] || patchelf --set-interpreter "$loader" --force-rpath --set-rpath "${loader%/*}" "$program" || return
    done
    if [[ -n ${suite_emulator:-} ]]; then
        mv local/bin/php{,-emulated}
        cat >local/bin/php <<TEXT
#!/bin/sh
exec $suite_emulator -0 "$PWD/local/bin/php" "$PWD/local/bin/php-emulated" "\$@"
TEXT
    fi
    chmod 755 local/bin/*
}

# suite_php SUITE [PACKAGE...]: prints the path of its PHP, which has a php-config beside it.
suite_php() {
    local directory
    directory=$(suite_cached "$1" fill_with_php "${suite_php_packages[@]}" "${@:2}") && echo "$directory/local/bin/php"
}

# What compile_php needs.
need_php_compiler() {
    need_program build-essential cc
    need_program dpkg-dev dpkg-source
    need_program autoconf autoconf
    need_program libtool libtoolize
    need_program bison bison
    need_program re2c re2c
    need_program pkg-config pkg-config
}

# compile_php SUITE SOURCE_PACKAGE OPTION...: installs into the working directory.
compile_php() {
    local prefix=$PWD
    fill_with_source "$1" "$2" || return
    say "Compiling PHP, which takes about 5 minutes of CPU time"
    (
        cd source &&
            ./buildconf --force &&
            CFLAGS=-O0 ./configure --prefix="$prefix" "${@:3}" &&
            make -j"$(getconf _NPROCESSORS_ONLN)" &&
            make install
    ) &>build.log || { tail -n 30 build.log; return 1; }
    rm -rf source
}
