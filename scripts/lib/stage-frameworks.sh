# shellcheck shell=bash disable=SC2154 # scripts/test sets the variables.
# The PHPUnit suite again, on the Symfony and Laravel of newer Debian suites.

# shellcheck source=scripts/lib/debian-php.sh
source "$root/scripts/lib/debian-php.sh"
# shellcheck source=scripts/lib/chosen-php.sh
source "$root/scripts/lib/chosen-php.sh"

# The suite with the libraries, and the one with the PHP that they need. These two suites move.
further_stages+=('frameworks-sid frameworks sid sid' 'frameworks-experimental frameworks experimental sid')

framework_packages=(php-laravel-framework php-predis php-symfony-lock php-symfony-cache php-symfony-console)
framework_packages+=(php-symfony-{messenger,framework-bundle,semaphore,web-profiler-bundle,yaml} php-doctrine-dbal)

fill_with_libraries() {
    # Only Symfony is taken from experimental, where PHP's own packages are often between two versions.
    printf 'Package: php-symfony-*\nPin: release a=experimental\nPin-Priority: 990\n' >preferences
    fill_with_dependencies "$1" '^php-' -o APT::Default-Release= -o "Dir::Etc::Preferences=$PWD/preferences" "${@:2}" &&
        find usr/share/php -type f -name '*autoload*.php' -exec sed -i "s|/usr/share/php|$PWD&|g" {} +
}

# suite_libraries SUITE: prints an include path that has its frameworks.
suite_libraries() {
    local directory
    directory=$(suite_cached "$1" fill_with_libraries "${framework_packages[@]}") && echo "$directory/usr/share/php"
}

# install_frameworks SUITE [SUITE_OF_PHP]
install_frameworks() {
    suite_libraries "$1" >/dev/null || exit
    if [[ -n ${2:-} ]] && $cargo; then
        suite_php "$2" php-fpm >/dev/null || exit
    fi
}

# stage_frameworks SUITE [SUITE_OF_PHP]: with no PHP of its own, only the tests that use these libraries.
stage_frameworks() (
    local suite=$1 libraries php=php filter='Tests.(Laravel|Symfony|Transaction.Libraries)' ini
    libraries=$(suite_libraries "$suite") || return
    ini=$(mktemp -d "$scratch/ini.XXXXXX")
    if [[ -z ${2:-} ]]; then
        cp -R "$PHP_INI_SCAN_DIR/." "$ini"
    elif $cargo; then
        php=$(suite_php "$2" php-fpm) || return
        export DISTLOCK_PHP_FPM=$php-fpm
        filter='Tests.(Console|Laravel|Symfony|Transaction)'
        unset DISTLOCK_EXTENSION
        PHP_INI_SCAN_DIR=$ini build_for "$php" || return
    else
        echo "frameworks-$suite: everything, since DISTLOCK_EXTENSION is built for another PHP" >>"$scratch/left-out"
        return
    fi
    # PHPUnit stays the installed one, which is older than that PHP. The tests' child processes read this file too.
    printf 'include_path="%s:%s"\nerror_reporting=E_ALL & ~E_DEPRECATED\n' \
        "$libraries" "$(php -r 'echo get_include_path();')" >"$ini/zz-libraries.ini"
    chmod 755 "$ini"
    PHP_INI_SCAN_DIR=$ini run_phpunit "PHPUnit suite on the libraries of Debian $suite" "$php" --filter "$filter"
)
