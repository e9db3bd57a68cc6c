# shellcheck shell=bash disable=SC2154 # scripts/test sets the variables.
# scripts/test --all: the phpt suite again, on other versions of PHP and of the servers, from conda-forge.

# shellcheck source=scripts/lib/chosen-php.sh
source "$root/scripts/lib/chosen-php.sh"

versions_cache=${DISTLOCK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/distlock}
[[ $versions_cache == /* ]] || versions_cache=$PWD/$versions_cache

# The package, its version, its program, and for a server the variable that names it and the backends that use it.
versions=(
    'php 8.1 php'
    'php 8.5 php'
    'redis-server 8 redis-server DISTLOCK_REDIS_SERVER redis,sentinel,cluster,redlock'
    'valkey-server 9 valkey-server DISTLOCK_REDIS_SERVER redis,sentinel,cluster,redlock'
    'mysql-server 9 mysqld DISTLOCK_MYSQLD mysql,mysql-table'
)

install_versions() {
    local row package version prefix
    for row in "${versions[@]}"; do
        read -r package version _ <<<"$row"
        prefix=$versions_cache/$package-$version
        [[ ! -e $prefix/.complete ]] || continue
        command -v micromamba >/dev/null ||
            die "--all needs micromamba on the PATH, to install $package $version from conda-forge"
        say "Installing with micromamba into $prefix: $package $version"
        micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$package=$version" >&2 ||
            die "could not install $package $version"
        touch "$prefix/.complete"
    done
}

# run_selection LABEL PHP BACKENDS: those of the chosen tests that this PHP can run. Records the rest.
run_selection() {
    local label=$1 selection
    say "$label"
    selection=$("$2" -d display_errors=stderr "$root/php-tests/support/select-tests.php" \
        "$label" "$scratch/left-out" "$backends" "$3" "${paths[@]:-$root/php-tests}") || return
    if [[ -z $selection ]]; then
        echo "$label: none of the chosen tests applies" >>"$scratch/left-out"
        return
    fi
    local backends paths=() path
    {
        read -r backends
        while IFS= read -r path; do
            paths+=("$path")
        done
    } <<<"$selection"
    stage_phpt
}

# The runner stays on the usual PHP, which has the drivers to start servers. The tests get this one.
run_on_php() (
    local label=$1 php=$2 home
    if ! $cargo; then
        echo "$label: everything, since DISTLOCK_EXTENSION is built for another PHP" >>"$scratch/left-out"
        return
    fi
    unset DISTLOCK_EXTENSION
    build_for "$php" || return
    home=$(mktemp -d "$scratch/php.XXXXXX")
    chmod 755 "$home"
    php -r 'printf("include_path=\"%s\"\n", get_include_path());' >"$home/libraries.ini"
    cp "$scratch/ini/lock-directory.ini" "$home/"
    cat >"$home/php" <<TEXT
#!/bin/sh
PATH="$home:\$PATH" PHP_INI_SCAN_DIR="$home" exec "$php" "\$@"
TEXT
    chmod 755 "$home/php"
    DISTLOCK_SIGNALS=$(php -r 'echo json_encode(get_defined_constants(true)["pcntl"]);') \
        DISTLOCK_PHP_WRAPPER=$home/php run_selection "$label" "$home/php" ''
)

# run_on_server LABEL PROGRAM VARIABLE BACKENDS
run_on_server() (
    export "$3=$2"
    run_selection "$1" php "$4"
)

stage_versions() {
    local row package version program variable users
    : >"$scratch/left-out"
    for row in "${versions[@]}"; do
        read -r package version program variable users <<<"$row"
        program=$versions_cache/$package-$version/bin/$program
        if [[ $package == php ]]; then
            run_on_php "$package $version" "$program" || tally 0 1
        else
            run_on_server "$package $version" "$program" "$variable" "$users" || tally 0 1
        fi
    done
    sed 's/^[^ ]/left out on &/' "$scratch/left-out"
}
