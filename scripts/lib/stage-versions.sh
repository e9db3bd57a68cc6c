# shellcheck shell=bash disable=SC2154 # scripts/test sets the variables.
# scripts/test --all: the phpt suite again, on other versions of PHP and of the servers, from conda-forge.

# shellcheck source=scripts/lib/chosen-php.sh
source "$root/scripts/lib/chosen-php.sh"

versions_cache=$(cache_directory)

# The package, its version, its program, and for a server the variable that names it and the backends that use it.
versions=(
    'php 8.1 php'
    'php 8.5 php'
    'redis-server 6.2 redis-server DISTLOCK_REDIS_SERVER redis,sentinel,redlock'
    'redis-server 8 redis-server DISTLOCK_REDIS_SERVER redis,sentinel,cluster,redlock'
    'valkey-server 9 valkey-server DISTLOCK_REDIS_SERVER redis,sentinel,cluster,redlock'
    'mysql-server 9 mysqld DISTLOCK_MYSQLD mysql,mysql-table'
)

for version_row in "${versions[@]}"; do
    read -r version_package version_number _ <<<"$version_row"
    further_stages+=("${version_package%-server}-$version_number version $version_row")
done

further_stages+=('memory memory')

# install_version ROW...
install_version() {
    local undeclared=()
    # Some builds of PHP link with it but do not depend on it, and would load this machine's.
    [[ $1 != php ]] || undeclared=(libcurl)
    conda_package "$1" "$2" "${undeclared[@]}" >/dev/null
}

# run_selection LABEL PHP BACKENDS: those of the chosen tests that this PHP can run. Records the rest.
run_selection() {
    local label=$1 selection
    say "$label"
    selection=$("$2" -d display_errors=stderr "$root/php-tests/support/runner/select-tests.php" \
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

# run_on_php LABEL PHP
run_on_php() (
    local label=$1 php=$2
    if ! $cargo; then
        echo "$label: everything, since DISTLOCK_EXTENSION is built for another PHP" >>"$scratch/left-out"
        return
    fi
    unset DISTLOCK_EXTENSION
    build_for "$php" && run_with_php "$label" "$php"
)

# The runner stays on the usual PHP, which has the drivers to start servers. The tests get this one.
run_with_php() (
    local label=$1 php=$2 home
    home=$(mktemp -d "$scratch/php.XXXXXX")
    chmod 755 "$home"
    php -r 'printf("include_path=\"%s\"\n", get_include_path());' >"$home/libraries.ini"
    cp "$scratch/ini/lock-directory.ini" "$home/"
    cat >"$home/php" <<TEXT
#!/bin/sh
PATH="$home:\$PATH" PHP_INI_SCAN_DIR="$home\${DISTLOCK_WITHHOLDING:+:\$DISTLOCK_WITHHOLDING}" exec "$php" "\$@"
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

# stage_version ROW...
stage_version() {
    local program=$versions_cache/$1-$2/bin/$3
    if [[ $1 == php ]]; then
        run_on_php "$1 $2" "$program"
    else
        run_on_server "$1 $2" "$program" "$4" "$5"
    fi
}

install_memory() {
    need_program valgrind valgrind
    install_missing
    install_version php 8.1
    install_version php 8.5
    local php symbols loader id
    php=$(suite_php trixie) && symbols=$(unpack_packages trixie libc6-dbg) || exit
    # Valgrind cannot start without the symbols of that PHP's loader, and looks for them beside it.
    loader=$(compgen -G "${php%/local/bin/php}/usr/lib/*/ld-linux*" | sed -n 1p)
    id=$(readelf --notes "$loader" | awk '/Build ID/ { print $3 }')
    ln -sf "$symbols/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" "${loader%/*}/"
}

# onLost at every interrupt check, under Valgrind, on this PHP and on each other that --all builds for.
stage_memory() (
    local php status=0
    paths=("$root/php-tests/memory/under-valgrind.phpt")
    export DISTLOCK_MEMORY_CHECK=1 DISTLOCK_SLOWDOWN=${DISTLOCK_SLOWDOWN:-20}
    stage_phpt || status=1
    for php in "$versions_cache"/php-8.{1,5}/bin/php "$(suite_php trixie)"; do
        run_on_php "Valgrind on $(php_flavour "$php")" "$php" || status=1
    done
    return "$status"
)
