# shellcheck shell=bash disable=SC2154 # setup.sh, which is sourced first, sets $root.
# Finding a named PHP and its companions, and building for it.

# find_php NAME: the real path of a PHP named by its path, its command or its version, such as 8.3.
find_php() {
    local name=$1 path
    [[ ! $name =~ ^[0-9]+\.[0-9]+$ ]] || name=php$name
    path=$(type -P "$name") || die "cannot find the program $name"
    [[ $("$path" -n -v 2>/dev/null) == PHP*'(cli)'* ]] || die "$path is not PHP's command-line program"
    "$path" -n -r 'exit(PHP_VERSION_ID >= 80100 ? 0 : 1);' || die "$path is older than PHP 8.1"
    readlink -f "$path"
}

# companion PHP NAME: the php-fpm or php-config that came with it, as bin/php8.3 has sbin/php-fpm8.3.
companion() {
    local program=${1##*/} path
    for path in "${1%/*}"/{.,../sbin}/"$2${program#php}"; do
        [[ ! -x $path ]] || { readlink -f "$path"; return; }
    done
    return 1
}

# php_flavour PHP: what a binary extension must match, such as php8.3-nts.
php_flavour() {
    "$1" -n -r 'echo "php", PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION, PHP_ZTS ? "-zts" : "-nts", PHP_DEBUG ? "-debug" : "";'
}

# Where cargo builds for the PHP on the PATH.
target_directory() {
    local target=${CARGO_TARGET_DIR:-target}
    [[ $target == /* ]] || target=$root/$target
    echo "$target"
}

# seed_target DIRECTORY: starts a new cargo target directory with the crates that are built already.
seed_target() {
    local built profile
    profile=$(profile_directory)
    built=$(target_directory)/$profile
    [[ ! -e $1 && -d $built/deps ]] || return 0
    mkdir -p "$1/$profile"
    cp -pR "$built"/{.fingerprint,build,deps} "$1/$profile/"
}

# owns_default_target PHP: it is the PHP on the PATH, and what was built there is not for the one before
# an upgrade, which cargo would not notice.
owns_default_target() {
    local built
    [[ $1 -ef $(type -P php) ]] || return
    for built in "$(target_directory)"/{release,debug}/libdistlock.{so,dylib}; do
        [[ ! -f $built ]] || "$1" -n -d "extension=\"$built\"" --ri distlock &>/dev/null || return
    done
}

# build_for PHP: like build_extension. Each PHP has its own target directory, so none undoes another's build.
build_for() {
    local php=$1 config target
    if [[ -n ${DISTLOCK_EXTENSION:-} ]] || owns_default_target "$php"; then
        build_extension
        return
    fi
    config=$(companion "$php" php-config) || die "there is no php-config beside $php: install its development files"
    target=$(target_directory)/$(php_flavour "$php")
    seed_target "$target"
    PHP=$php PHP_CONFIG=$config CARGO_TARGET_DIR=$target build_extension
}

# prepare_extension [NAME]: sets $php, and $DISTLOCK_EXTENSION to a build that it loads. Installs missing tools.
prepare_extension() {
    if [[ -z ${1:-} ]]; then
        need_build_tools
        install_missing
    fi
    php=$(find_php "${1:-php}")
    if [[ -n ${1:-} && -z ${DISTLOCK_EXTENSION:-} ]]; then
        has_program cargo || die "cargo is missing: install Rust first"
        need_program build-essential cc
        need libclang-dev has_libclang
        need_openssl
        install_missing
    fi
    build_for "$php" || die "the build failed"
    must_load "$php" -n -d "extension=\"$DISTLOCK_EXTENSION\""
}

# must_load PROGRAM [OPTION...]: PHP or php-fpm has the extension when it is started so.
must_load() {
    local output
    output=$("$@" -d display_startup_errors=1 -d display_errors=1 -d html_errors=0 -m 2>&1) || true
    grep -qx distlock <<<"$output" && return
    sed '/^\[PHP Modules\]/,$d' <<<"$output" >&2
    die "$1 ($("$1" -n -v | head -n 1)) does not load the extension"
}
