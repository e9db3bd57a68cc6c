# shellcheck shell=bash disable=SC2154 # scripts/test sets the variables.
# scripts/test --all: other platforms, from an x86-64 Debian. Source stage-versions.sh first.

# shellcheck source=scripts/lib/cross-build.sh
source "$root/scripts/lib/cross-build.sh"

further_stages+=('macos macos')

# can_build LABEL: records that the stage is left out, if it is.
can_build() {
    $cargo || echo "$1: everything, since DISTLOCK_EXTENSION is built for another PHP" >>"$scratch/left-out"
    $cargo
}

install_macos() {
    install_rust_source
}

# Apple's headers may not be copied here, so the C headers are this machine's. The Rust is checked as for macOS.
check_for_macos() {
    CC_aarch64_apple_darwin=cc CRATE_CC_NO_DEFAULTS=1 BINDGEN_EXTRA_CLANG_ARGS="--target=$(cc -dumpmachine)" \
        OPENSSL_INCLUDE_DIR=$(pkg-config --variable=includedir openssl) \
        OPENSSL_LIB_DIR=$(pkg-config --variable=libdir openssl) \
        cross_cargo check aarch64-apple-darwin --workspace
}

stage_macos() {
    can_build macOS || return 0
    check check_for_macos
}
