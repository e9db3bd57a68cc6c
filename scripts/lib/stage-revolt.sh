# shellcheck shell=bash disable=SC2154 # scripts/test sets the variables.
# The package's set-up for Revolt, on the real event loop, which only Debian sid has.

further_stages+=('revolt revolt')

install_revolt() {
    unpack_packages sid php-revolt-event-loop >/dev/null || exit
}

stage_revolt() (
    local directory ini
    directory=$(unpack_packages sid php-revolt-event-loop) || return
    ini=$(mktemp -d "$scratch/ini.XXXXXX")
    cp -R "$PHP_INI_SCAN_DIR/." "$ini"
    printf 'include_path="%s:%s"\n' "$(php -r 'echo get_include_path();')" "$directory/usr/share/php" >"$ini/zz-revolt.ini"
    chmod 755 "$ini"
    PHP_INI_SCAN_DIR=$ini run_phpunit "PHPUnit tests on Revolt" php --group revolt
)
