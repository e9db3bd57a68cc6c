# shellcheck shell=bash disable=SC2154 # scripts/test sets the variables.
# scripts/test --all: Debian's PHP 8.4, arm64, musl and macOS, all from an x86-64 Debian. Source stage-versions.sh first.

# shellcheck source=scripts/lib/musl-php.sh
source "$root/scripts/lib/musl-php.sh"
# shellcheck source=scripts/lib/cross-build.sh
source "$root/scripts/lib/cross-build.sh"

further_stages+=('php-8.4 suite_php trixie' 'arm64 arm64' 'musl musl' 'macos macos')

# can_build LABEL: records that the stage is left out, if it is.
can_build() {
    $cargo || echo "$1: everything, since DISTLOCK_EXTENSION is built for another PHP" >>"$scratch/left-out"
    $cargo
}

install_suite_php() {
    suite_php "$1" >/dev/null || exit
}

stage_suite_php() {
    run_on_php "PHP of Debian $1" "$(suite_php "$1")"
}

install_arm64() {
    need_program gcc-aarch64-linux-gnu aarch64-linux-gnu-gcc
    need libc6-dev-arm64-cross test -d /usr/aarch64-linux-gnu/include
    need_program qemu-user-static qemu-aarch64-static
    install_missing
    install_rust_source
    arm64_php=$(suite_emulator=qemu-aarch64-static for_architecture arm64 suite_php trixie libc6-dev libssl-dev) || exit
}

stage_arm64() (
    can_build arm64 || return 0
    local library usr=${arm64_php%/local/bin/php}/usr
    local includes="-I$usr/include -I$usr/include/aarch64-linux-gnu"
    library=$(
        export CC_aarch64_unknown_linux_gnu=aarch64-linux-gnu-gcc CFLAGS_aarch64_unknown_linux_gnu=$includes
        export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
        # That directory also has a newer C library than the linker's own.
        mkdir -p "$usr/openssl" && ln -sf "$usr"/lib/aarch64-linux-gnu/lib{ssl,crypto}.so "$usr/openssl/" &&
            BINDGEN_EXTRA_CLANG_ARGS=$includes OPENSSL_INCLUDE_DIR=$usr/include OPENSSL_LIB_DIR=$usr/openssl \
                cross_build aarch64-unknown-linux-gnu "$arm64_php"
    ) || return
    DISTLOCK_EXTENSION=$library DISTLOCK_EMULATED=1 DISTLOCK_SLOWDOWN=${DISTLOCK_SLOWDOWN:-4} \
        DISTLOCK_JOBS=${DISTLOCK_JOBS:-4} run_with_php "arm64, under qemu" "$arm64_php"
)

install_musl() {
    install_rust_source
    install_musl_php
}

# build_unwinder DIRECTORY: Rust links with libgcc_s, which Debian has for glibc alone. LLVM's unwinder stands in.
build_unwinder() (
    local source=$rust_source/src/llvm-project/libunwind
    [[ ! -f $1/libgcc_s.a ]] || return 0
    mkdir -p "$1" && cd "$1" &&
        musl-gcc -c -w -fPIC -fno-exceptions -fno-rtti -funwind-tables -DNDEBUG -D_LIBUNWIND_IS_NATIVE_ONLY \
            -D_LIBUNWIND_HIDE_SYMBOLS -I"$source/include" -idirafter "$musl_openssl/include" \
            "$source"/src/{libunwind.cpp,UnwindLevel1.c,UnwindLevel1-gcc-ext.c,UnwindRegisters{Save,Restore}.S} &&
        ar rcs libgcc_s.a ./*.o
)

stage_musl() (
    can_build musl || return 0
    local library unwinder
    unwinder=$(target_directory)/cross/unwinder
    build_unwinder "$unwinder" || return
    library=$(
        export CC_x86_64_unknown_linux_musl=musl-gcc CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_LINKER=musl-gcc
        export CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_RUSTFLAGS="-L $unwinder"
        BINDGEN_EXTRA_CLANG_ARGS="-nostdlibinc -isystem /usr/include/x86_64-linux-musl" OPENSSL_DIR=$musl_openssl \
            cross_build x86_64-unknown-linux-musl "$musl_php/bin/php"
    ) || return
    DISTLOCK_EXTENSION=$library DISTLOCK_PHP_FPM=$musl_php/sbin/php-fpm run_with_php musl "$musl_php/bin/php"
)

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
