# shellcheck shell=bash
# A library needs a glibc as new as the one that it was linked with, so packages are linked with an old one.
# OpenSSL stays the system's shared library: PHP has the same copy, and the system's updates reach it.

oldest_glibc=2.28

# Prints a directory that has that glibc, from conda-forge.
old_glibc() {
    local processor prefix
    processor=$(uname -m)
    prefix=$(conda_package "sysroot_linux-${processor/x86_64/64}" "$oldest_glibc") &&
        echo "$prefix/$processor-conda-linux-gnu/sysroot"
}

# build.rs reads the variable.
link_with_old_glibc() {
    getconf GNU_LIBC_VERSION &>/dev/null || return 0
    if has_program micromamba; then
        DISTLOCK_SYSROOT=$(old_glibc) || exit
        export DISTLOCK_SYSROOT
    else
        say "Linking with this machine's glibc. With micromamba on the PATH, it would be glibc $oldest_glibc"
    fi
}

# needed_version LIBRARY NAME: the newest version of GLIBC or OPENSSL that it asks for.
needed_version() {
    readelf --version-info "$1" | sed -n "s/.*Name: $2_\([0-9][0-9._]*\) .*/\1/p" | tr _ . | sort -V | tail -n 1
}

# report_glibc LIBRARY
report_glibc() {
    local glibc
    glibc=$(needed_version "$1" GLIBC)
    say "The extension needs glibc $glibc and OpenSSL $(needed_version "$1" OPENSSL), or newer"
    [[ -z ${DISTLOCK_SYSROOT:-} ]] || printf '%s\n' "$glibc" "$oldest_glibc" | sort -CV ||
        die "the linker did not use the glibc in $DISTLOCK_SYSROOT"
}
