# shellcheck shell=bash disable=SC2154 # scripts/package sets the variables.
# The .deb of scripts/package, laid out as Debian's own PHP extensions are.

# Prints why there can be no .deb, if so.
deb_obstacle() {
    if ! has_program dpkg-deb; then
        echo "dpkg-deb is not installed"
    elif [[ $libc != glibc || $(php_flavour "$php") != *-nts ]]; then
        echo "Debian's PHP uses glibc, and is neither thread-safe nor a debug build"
    fi
}

# write_deb_control DIRECTORY PHP_VERSION PHP_API
write_deb_control() {
    local ssl
    ssl=$(readelf -d "$library" | sed -n 's/.*\[libssl\.so\.\(.*\)\]/libssl\1/p')
    # A tilde sorts 1.0.0~rc.1 before 1.0.0.
    cat >"$1/DEBIAN/control" <<TEXT
Package: php$2-distlock
Version: $(tr - '~' <<<"$version")-1
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-distlock} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$1" | cut -f 1)
Pre-Depends: php-common
Depends: php$2-common, phpapi-$3, libc6 (>= $(needed_version "$library" GLIBC)), libgcc-s1, $ssl (>= $(needed_version "$library" OPENSSL))
Recommends: php$2-cli, php-symfony-console
Provides: php-distlock
Section: php
Priority: optional
Description: locks for PHP, on one machine or across many
 This extension locks on files, shared memory, Redis and other servers. It
 renews a lock while PHP works, and releases it when the request ends.
TEXT
}

make_deb() {
    local tree=$scratch/deb minor api ini doc command script
    minor=$("$php" -n -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;')
    api=$("$php" -n -i | sed -n 's/^PHP API => //p')
    ini=/etc/php/$minor/mods-available/distlock.ini
    doc=$tree/usr/share/doc/php$minor-distlock
    install -D -m 644 "$library" "$tree/usr/lib/php/$api/distlock.so"
    install -D -m 644 "$root/packaging/debian/distlock.ini" "$tree$ini"
    install -D -m 644 "$root/packaging/distlock.ini" "$doc/examples/distlock.ini"
    install -m 644 "$root/LICENSE" "$doc/copyright"
    cp -R "$root"/{README.md,CHANGELOG.md,docs} "$doc/"
    # The command runs on this package's PHP, whichever is the default.
    command=$tree/usr/share/php$minor-distlock
    mkdir "$command"
    cp -RL "$root"/php/{autoload.php,bin,bootstrap.php,src,stubs} "$command/"
    sed -i "1s|.*|#!/usr/bin/php$minor|" "$command/bin/distlock"
    mkdir "$tree/DEBIAN"
    write_deb_control "$tree" "$minor" "$api"
    echo "$ini" >"$tree/DEBIAN/conffiles"
    (cd "$tree" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
    for script in postinst prerm postrm; do
        sed "s/@PHP@/$minor/g" "$root/packaging/debian/$script" >"$tree/DEBIAN/$script"
        chmod 755 "$tree/DEBIAN/$script"
    done
    mkdir "$scratch/debs"
    # Ubuntu's default, zstd, is unknown to an older Debian.
    dpkg-deb --root-owner-group -Zxz -z2 --build "$tree" "$scratch/debs" >/dev/null
    deliver "$scratch"/debs/*.deb
}
