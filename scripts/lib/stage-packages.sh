# shellcheck shell=bash disable=SC2154 # scripts/test sets the variables.
# scripts/test --all: what scripts/package writes, on the systems that it is for. Source stage-platforms.sh first.

# shellcheck source=scripts/lib/old-glibc.sh
source "$root/scripts/lib/old-glibc.sh"

further_stages+=('deb deb' 'old-glibc old_glibc' 'workflow workflow')

# fill_with_debian SUITE: a small system with PHP, to chroot into.
fill_with_debian() {
    mmdebstrap --quiet --variant=essential --skip=chroot/mount --include=php-cli,php-fpm,php-symfony-console \
        "$1" root "$(debian_mirror)"
}

# It has this machine's release, and so the PHP that the extension is built for.
install_deb() {
    ((EUID == 0)) || return 0
    need_program mmdebstrap mmdebstrap
    install_missing
    debian_root=$(suite_cached "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" fill_with_debian)/root || exit
}

stage_deb() {
    if ((EUID != 0)); then
        echo "deb: everything, for lack of root" >>"$scratch/left-out"
        return
    fi
    local paths=("$root/php-tests/install/deb.phpt")
    DISTLOCK_DEBIAN_ROOT=$debian_root run_selection "The .deb, in a Debian of its own" php ''
}

install_old_glibc() {
    old_glibc >/dev/null || exit
    install_version php 8.5
}

# conda-forge's PHP and OpenSSL run on that glibc too.
stage_old_glibc() {
    can_build old-glibc || return 0
    local php=$versions_cache/php-8.5/bin/php directory=$scratch/old-glibc archive libraries loader
    archive=$(DISTLOCK_EXTENSION='' "$root/scripts/package" --only archive --output "$directory" "$php") &&
        tar -C "$directory" -xzf "$archive" || return
    libraries=$(old_glibc)/lib64
    loader=$(compgen -G "$libraries/ld-linux*") || return
    printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' "$loader" "$libraries" "$php" >"$directory/php"
    chmod 755 "$directory/php"
    ((${#paths[@]})) || local paths=("$root"/php-tests/{api,tls,conformance/{counter,exclusion,lease/renewal}.phpt})
    DISTLOCK_EXTENSION=${archive%.tar.gz}/distlock.so run_with_php "The archive, on glibc $oldest_glibc" "$directory/php"
}

install_workflow() {
    actionlint=$(conda_package actionlint 1.7)/bin/actionlint || exit
}

stage_workflow() {
    check "$actionlint" .github/workflows/release.yml
}
