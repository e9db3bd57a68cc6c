# shellcheck shell=bash disable=SC2154 # scripts/test sets the variables.
# scripts/test --all: building a clone the way PIE does. php-tests/install/ has the tests that compile nothing.

# shellcheck source=scripts/lib/chosen-php.sh
source "$root/scripts/lib/chosen-php.sh"

further_stages+=('phpize phpize')

install_phpize() {
    need_program php-dev phpize
    install_missing
}

# clone_working_tree DIRECTORY: through a new repository, so that uncommitted changes are tested too.
clone_working_tree() {
    local origin=$1.git
    git init -q --bare "$origin"
    git -C "$root" --git-dir="$origin" --work-tree=. add -A
    git -C "$root" --git-dir="$origin" --work-tree=. \
        -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -q -m Snapshot
    git clone -q "file://$origin" "$1"
}

# build_clone DIRECTORY: run it where a failed command ends the shell.
build_clone() {
    local clone=$1/clone installed
    installed=$1/root$(php-config --extension-dir)/distlock.so
    clone_working_tree "$clone"
    seed_target "$clone/target"
    export CARGO_TARGET_DIR=$clone/target
    cd "$clone" || return
    # The engine was just built from these same sources. With an old date, cargo keeps that build.
    find core -type f -exec touch -t 200001010000 {} +

    phpize
    ./configure
    make
    # As under sudo, which has no cargo.
    make install INSTALL_ROOT="$1/root" CARGO=false
    php -d "extension=$installed" examples/demo/sell-stock.php
    make test
    git status --porcelain | diff /dev/null -

    find target -type f | sort >"$1/cargo-cache"
    make clean
    test ! -e modules/distlock.so
    find target -type f | sort | diff "$1/cargo-cache" -
    make distclean
    phpize --clean
    git status --porcelain | diff /dev/null -
}

# Runs the build script alone, with a program that reports a PHP's version.
refuses_unknown_php() {
    local id verdicts=
    rustc --edition 2024 -o "$scratch/build-script" build.rs || return
    for id in 80030 80100 80599 80600 90100; do
        printf '#!/bin/sh\nprintf %s\n' "$id" >"$scratch/some-php"
        chmod 755 "$scratch/some-php"
        verdicts+=$(PHP=$scratch/some-php "$scratch/build-script" | sed -n 's/^cargo::error=.* is PHP / /p')
    done
    [[ $verdicts == ' 8.0 8.6 9.1' ]]
}

stage_phpize() {
    can_build phpize || return 0
    say "phpize, configure, make and make install in a clone"
    mkdir "$scratch/phpize"
    # In the background, because bash ignores "set -e" in a command whose status is tested.
    (set -ex; build_clone "$scratch/phpize") &>"$scratch/phpize.log" &
    if wait $!; then
        tally 1 0
    else
        tail -n 40 "$scratch/phpize.log"
        echo "failed: the build with phpize"
        tally 0 1
    fi
    rm -rf "$scratch/phpize"
}
