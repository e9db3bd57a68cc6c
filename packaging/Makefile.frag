
# Cargo does not notice when PHP is upgraded in place.
CARGO_TARGET_DIR ?= $(builddir)/target/phpize-$(DISTLOCK_PHP_VERSION)

# "make" always asks cargo. "make install" does not, since sudo often has no Rust.
all: distlock-cargo
install-modules: modules/distlock.so

distlock-cargo modules/distlock.so:
	cd "$(srcdir)" && PHP="$(PHP_EXECUTABLE)" PHP_CONFIG="$(DISTLOCK_PHP_CONFIG)" \
		"$(CARGO)" build --release --locked --target-dir "$(CARGO_TARGET_DIR)"
	mkdir -p modules
	rm -f modules/distlock.so
	cd "$(srcdir)" && cp "$(CARGO_TARGET_DIR)/release/$(DISTLOCK_LIBRARY)" "$(builddir)/modules/distlock.so"

# A check that needs no server. scripts/test runs the whole suite.
test: all
	"$(PHP_EXECUTABLE)" -n -d "extension=$(builddir)/modules/distlock.so" -r \
		'$$open = fn () => new CacheLock("test", "$(builddir)/build/locks"); [$$a, $$b] = [$$open(), $$open()];'\
	'exit($$a->tryLock() && !$$b->tryLock() && $$a->unlock() && $$b->tryLock() ? 0 : 1);'
	@echo "The extension loads and locks."

clean:
	rm -f modules/distlock.so

.PHONY: distlock-cargo
