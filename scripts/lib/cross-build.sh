# shellcheck shell=bash disable=SC2154 # setup.sh, which is sourced first, sets $root.
# Building for another platform. Rust's own library is compiled too, so the installed toolchain is enough.

# shellcheck source=scripts/lib/chosen-php.sh
source "$root/scripts/lib/chosen-php.sh"

# Sets $rust_source to the source of this compiler's library.
install_rust_source() {
    rust_source=$(rustc --print sysroot)/lib/rustlib/src/rust
    [[ ! -d $rust_source ]] || return 0
    rust_source=$(conda_package rust-src "$(rustc --version | cut -d ' ' -f 2)")/lib/rustlib/src/rust || exit
}

# cross_cargo COMMAND TARGET ARGUMENT...: all targets share one directory, and so the build scripts.
cross_cargo() (
    cd "$root" || exit
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$rust_source/library cargo "$1" -Zbuild-std --target "$2" \
        --profile "${DISTLOCK_PROFILE:-release}" --target-dir "$(target_directory)/cross" "${@:3}"
)

# cross_build TARGET PHP: prints the path of the extension.
cross_build() {
    say "Building the extension for $1"
    PHP=$2 PHP_CONFIG=$(companion "$2" php-config) cross_cargo build "$1" >&2 &&
        echo "$(target_directory)/cross/$1/$(profile_directory)/libdistlock.so"
}
