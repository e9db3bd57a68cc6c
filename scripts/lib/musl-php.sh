# shellcheck shell=bash disable=SC2154 # setup.sh, which is sourced first, sets $root.
# A PHP and an OpenSSL on musl, as Alpine has them, compiled into the cache.

# shellcheck source=scripts/lib/debian-php.sh
source "$root/scripts/lib/debian-php.sh"

musl_php_options=(
    --disable-all --disable-cgi --disable-phpdbg --enable-fpm --enable-ctype --enable-tokenizer --enable-pcntl
    --enable-posix --enable-session --with-openssl --enable-pdo --enable-mysqlnd --with-pdo-mysql
    --disable-mysqlnd-compression-support
)

# The crate openssl-src has OpenSSL 3.5.
fetch_openssl_source() {
    mkdir -p source/src && touch source/src/lib.rs &&
        printf '[package]\nname = "source"\nedition = "2024"\n[dependencies]\nopenssl-src = "~300.5"\n[workspace]\n' \
            >source/Cargo.toml &&
        cargo vendor -q --respect-source-config --manifest-path source/Cargo.toml source/vendor
}

# link_shared NAME OPTION...: the crate lacks the script that OpenSSL's own build needs for this.
link_shared() {
    musl-gcc -shared -o "$1.so" -Wl,-Bsymbolic,-soname,"$1.so" -Wl,--whole-archive "$1.a" -Wl,--no-whole-archive "${@:2}"
}

# Installs into the working directory. What no test uses is left out, to save time.
fill_with_musl_openssl() {
    local prefix=$PWD
    fetch_openssl_source || return
    say "Compiling OpenSSL for musl, which takes about 2 minutes of CPU time"
    # musl-gcc does not look where the kernel's headers are.
    mkdir include lib
    ln -s /usr/include/{linux,asm-generic} "/usr/include/$(cc -print-multiarch)/asm" include/
    (
        cd source/vendor/openssl-src/openssl &&
            CC=musl-gcc CFLAGS="-O0 -fPIC -idirafter $prefix/include" perl Configure --prefix="$prefix" --libdir=lib \
                --openssldir=/usr/lib/ssl no-{shared,apps,docs,tests,module,legacy,engine,quic,cmp,ct,ts,srp,dtls,comp} \
                no-{aria,bf,camellia,cast,idea,mdc2,seed,sm2,sm3,sm4,whirlpool,ec2m,ml-dsa,slh-dsa} &&
            make build_generated &&
            make -j"$(getconf _NPROCESSORS_ONLN)" libssl.a libcrypto.a &&
            link_shared libcrypto && link_shared libssl -L. -lcrypto &&
            cp lib{ssl,crypto}.so "$prefix/lib/" &&
            cp -R include/openssl "$prefix/include/"
    ) &>build.log || { tail -n 30 build.log; return 1; }
    rm -rf source
}

# fill_with_musl_php SUITE OPENSSL_PREFIX OPTION...
fill_with_musl_php() {
    local system
    system=$(uname -m)-unknown-linux-musl
    CC=musl-gcc CPPFLAGS="-idirafter $2/include" LDFLAGS="-Wl,-rpath,$2/lib" \
        OPENSSL_CFLAGS="-I$2/include" OPENSSL_LIBS="-L$2/lib -lssl -lcrypto" \
        compile_php "$1" php8.4 --build="$system" --host="$system" "${@:3}"
}

# Sets $musl_openssl and $musl_php to the prefixes of the installations.
install_musl_php() {
    need_php_compiler
    need_program musl-tools musl-gcc
    install_missing
    musl_openssl=$(suite_cached trixie fill_with_musl_openssl) || exit
    # shellcheck disable=SC2034 # For the caller.
    musl_php=$(suite_cached trixie fill_with_musl_php "$musl_openssl" "${musl_php_options[@]}") || exit
}
