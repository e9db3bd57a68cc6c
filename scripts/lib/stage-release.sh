# shellcheck shell=bash disable=SC2154 # scripts/test sets the variables.
# scripts/test --all: the last release beside this build, as during a deploy. Source stage-versions.sh first.

further_stages+=('release release')

released_commit=9ee4348
release_tests=php-tests/conformance/release

# A build that the caller names is for this stage alone.
released_extension=${DISTLOCK_RELEASE_EXTENSION:-}
unset DISTLOCK_RELEASE_EXTENSION

# build_release DIRECTORY: from the repository's history, with a target directory of its own.
build_release() (
    say "Building the release $released_commit into $1"
    git -C "$root" cat-file -e "$released_commit^{commit}" 2>/dev/null ||
        die "this clone lacks the released commit $released_commit: run git fetch --unshallow"
    rm -rf "$1"
    mkdir -p "$1/source"
    git -C "$root" archive "$released_commit" | tar -x -C "$1/source" || exit
    unset DISTLOCK_EXTENSION
    root=$1/source CARGO_TARGET_DIR=$1/source/target build_extension || exit
    mv "$DISTLOCK_EXTENSION" "$1/distlock.so"
    rm -rf "$1/source"
)

install_release() {
    if [[ -z $released_extension ]]; then
        released_extension=$versions_cache/release-$released_commit-$(php_flavour php)/distlock.so
        [[ -f $released_extension ]] || build_release "${released_extension%/*}" || die "could not build the release"
    fi
    [[ -f $released_extension ]] || die "there is no extension at $released_extension"
    released_extension=$(readlink -f "$released_extension")
}

stage_release() (
    local path chosen=()
    for path in "${paths[@]:-$root/php-tests}"; do
        path=$(readlink -f "$path")
        if [[ $path == "$root/$release_tests"/* ]]; then
            chosen+=("$path")
        elif [[ $root/$release_tests/ == "$path"/* ]]; then
            chosen+=("$root/$release_tests")
        fi
    done
    if ((${#chosen[@]} == 0)); then
        echo "release: none of the chosen tests applies" >>"$scratch/left-out"
        return
    fi
    ((${#paths[@]})) || torture_round 0 ' 0 violations$' --backend redis --seconds 10 --beside "$released_extension"
    paths=("${chosen[@]}")
    mkdir -p "$scratch/release"
    git -C "$root" archive "$released_commit" php | tar -x -C "$scratch/release" || return
    export DISTLOCK_RELEASE_PACKAGE=$scratch/release/php
    DISTLOCK_RELEASE_EXTENSION=$released_extension run_selection "Beside the release $released_commit" php ''
)
