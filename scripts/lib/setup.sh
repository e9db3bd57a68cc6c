# shellcheck shell=bash
# Set-up shared by the scripts. Source it, name what you need with need_*, then call install_missing.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
missing_packages=()

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 2
}

# need PACKAGE COMMAND...: the Debian package is missing unless the command succeeds.
need() {
    local package=$1
    shift
    "$@" >/dev/null 2>&1 || missing_packages+=("$package")
}

# has_program NAME...: whether any of them is installed.
has_program() {
    local name
    for name; do
        PATH=$PATH:/usr/sbin:/usr/local/sbin command -v "$name" >/dev/null && return
    done
    return 1
}

# need_program PACKAGE NAME...
need_program() {
    need "$1" has_program "${@:2}"
}

# need_php_extension PACKAGE NAME
need_php_extension() {
    need "$1" php --ri "$2"
}

# need_php_library PACKAGE FILE: the file is on PHP's include path, or where Debian puts it.
need_php_library() {
    need "$1" php -r "exit(stream_resolve_include_path('$2') || is_file('/usr/share/php/$2') ? 0 : 1);"
}

# libclang-cpp, which other packages bring along, is a different library.
has_libclang() {
    [[ -z ${LIBCLANG_PATH:-} && $OSTYPE != darwin* ]] || return 0
    compgen -G '/usr/lib/llvm*/lib/libclang.so*' || compgen -G '/usr/lib*/libclang.so*'
}

# With OPENSSL_DIR, or with Homebrew, the build finds OpenSSL by itself.
need_openssl() {
    [[ -z ${OPENSSL_DIR:-} && $OSTYPE != darwin* ]] || return 0
    need_program pkg-config pkg-config
    need libssl-dev pkg-config --exists openssl
}

need_redis() {
    need_program redis-server "${DISTLOCK_REDIS_SERVER:-redis-server}" valkey-server
}

need_memcached() {
    need_program memcached "${DISTLOCK_MEMCACHED:-memcached}"
}

need_mysql() {
    need_program mariadb-server "${DISTLOCK_MYSQLD:-mariadbd}" mysqld
    need_php_extension php-mysql pdo_mysql
}

need_postgres() {
    need_program postgresql "${DISTLOCK_POSTGRES:-postgres}" /usr/lib/postgresql/*/bin/postgres
    need_php_extension php-pgsql pdo_pgsql
}

need_etcd() {
    need_program etcd-server "${DISTLOCK_ETCD:-etcd}"
    need_program etcd-client "${DISTLOCK_ETCDCTL:-etcdctl}"
}

# What build_extension needs.
need_build_tools() {
    need_program php-cli php
    [[ -z ${DISTLOCK_EXTENSION:-} ]] || return 0
    has_program cargo || die "cargo is missing: install Rust first"
    need_program php-dev php-config
    need_program build-essential cc
    need libclang-dev has_libclang
    need_openssl
}

install_missing() {
    ((${#missing_packages[@]})) || return 0
    local packages sudo=()
    read -ra packages <<<"$(printf '%s\n' "${missing_packages[@]}" | sort -u | tr '\n' ' ')"
    has_program apt-get || die "install these first (the names are Debian's): ${packages[*]}"
    if ((EUID != 0)); then
        has_program sudo || die "install these first, as root: apt-get install ${packages[*]}"
        sudo=(sudo)
    fi
    say "Installing with apt-get: ${packages[*]}"
    "${sudo[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying with the lists at hand"
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${packages[@]}" >&2 ||
        die "could not install: ${packages[*]}"
    missing_packages=()
}

# What cargo names the directory of $DISTLOCK_PROFILE.
profile_directory() {
    [[ ${DISTLOCK_PROFILE:-} == dev ]] && echo debug || echo "${DISTLOCK_PROFILE:-release}"
}

# Builds the extension unless DISTLOCK_EXTENSION names one.
build_extension() {
    if [[ -z ${DISTLOCK_EXTENSION:-} ]]; then
        say "Building the extension"
        (cd "$root" && cargo build --profile "${DISTLOCK_PROFILE:-release}") || return
    fi
    export_extension
}

# Exports DISTLOCK_EXTENSION as the absolute path of the extension: the given one, or else what cargo has built.
export_extension() {
    if [[ -z ${DISTLOCK_EXTENSION:-} ]]; then
        local suffix=so
        [[ $OSTYPE != darwin* ]] || suffix=dylib
        DISTLOCK_EXTENSION=$(cd "$root" && cd "${CARGO_TARGET_DIR:-target}" && pwd)/$(profile_directory)/libdistlock.$suffix
    fi
    [[ -f $DISTLOCK_EXTENSION ]] || die "there is no extension at $DISTLOCK_EXTENSION"
    [[ $DISTLOCK_EXTENSION == /* ]] || DISTLOCK_EXTENSION=$PWD/$DISTLOCK_EXTENSION
    export DISTLOCK_EXTENSION
}

# Where programs are kept that are fetched or compiled once.
cache_directory() {
    local cache=${DISTLOCK_CACHE:-${XDG_CACHE_HOME:-${HOME:-}/.cache}/distlock}
    [[ $cache == /* ]] || cache=$PWD/$cache
    echo "$cache"
}

# conda_package NAME VERSION [PACKAGE...]: prints a directory in the cache that has these from conda-forge.
conda_package() {
    local prefix
    prefix=$(cache_directory)/$1-$2
    if [[ ! -e $prefix/.complete ]]; then
        has_program micromamba || die "micromamba must be on the PATH, to install $1 $2 from conda-forge"
        say "Installing with micromamba into $prefix: $1 $2"
        micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$1=$2" "${@:3}" >&2 ||
            die "could not install $1 $2"
        touch "$prefix/.complete"
    fi
    echo "$prefix"
}

# Sets $scratch to a directory that other users can enter, and that goes when the script ends.
make_scratch() {
    scratch=$(mktemp -d "${TMPDIR:-/tmp}/distlock.XXXXXX")
    chmod 755 "$scratch"
    trap 'rm -rf "$scratch"' EXIT
}

# Makes every PHP started from here ignore an installed distlock, which would win over the one just built.
hide_installed_extension() {
    local file
    mkdir "$scratch/ini"
    while read -r file; do
        if [[ -f $file ]] && ! grep -q '^[^;]*distlock' "$file"; then
            cp "$file" "$scratch/ini/"
        fi
    done < <(php -r 'echo strtr((string) php_ini_scanned_files(), ",", "\n"), "\n";')
    # Every lock is listed under distlock.path, and ours do not belong in the machine's own metrics.
    echo "distlock.path=\"$scratch/locks\"" >"$scratch/ini/lock-directory.ini"
    export PHP_INI_SCAN_DIR=$scratch/ini
}
