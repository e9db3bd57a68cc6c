dnl For phpize. Cargo does the compiling; packaging/Makefile.frag has the rules.

PHP_ARG_ENABLE([distlock],
  [whether to enable distlock],
  [AS_HELP_STRING([--enable-distlock], [Enable distlock])],
  [yes])

if test "$PHP_DISTLOCK" != "no"; then
  AC_ARG_VAR([CARGO], [Rust's build tool])
  AC_PATH_PROG([CARGO], [cargo], [], [$PATH$PATH_SEPARATOR$HOME/.cargo/bin])
  AS_IF([test -z "$CARGO"], [AC_MSG_ERROR([cargo is missing: install Rust first])])
  PHP_SUBST([CARGO])

  dnl Cargo runs build scripts in other directories, so the path must be absolute.
  DISTLOCK_PHP_CONFIG=$(command -v "$PHP_CONFIG")
  AS_CASE([$DISTLOCK_PHP_CONFIG], [/*], [], [DISTLOCK_PHP_CONFIG=$(pwd)/$DISTLOCK_PHP_CONFIG])
  PHP_SUBST([DISTLOCK_PHP_CONFIG])
  DISTLOCK_PHP_VERSION=$("$PHP_CONFIG" --version)
  PHP_SUBST([DISTLOCK_PHP_VERSION])

  AS_CASE([$host_os], [darwin*], [DISTLOCK_LIBRARY=libdistlock.dylib], [DISTLOCK_LIBRARY=libdistlock.so])
  PHP_SUBST([DISTLOCK_LIBRARY])

  dnl PHP's own "clean" deletes every .so, .a and .o below here, which corrupts cargo's cache, and its
  dnl "test" expects a libtool module. Rename both in phpize's copy of the rules, to make room for ours.
  $SED -e 's/^clean:/php-clean:/' -e 's/^test:/php-test:/' "$abs_srcdir/build/Makefile.global" >Makefile.renamed
  mv -f Makefile.renamed "$abs_srcdir/build/Makefile.global"

  PHP_ADD_BUILD_DIR([modules])
  PHP_ADD_MAKEFILE_FRAGMENT([$abs_srcdir/packaging/Makefile.frag], [$abs_srcdir], [$abs_builddir])
fi
