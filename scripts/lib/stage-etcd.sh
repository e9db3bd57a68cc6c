# shellcheck shell=bash disable=SC2154 # scripts/test sets the variables.
# scripts/test --all: the tests of EtcdLock again, on the etcd of Debian trixie.

# shellcheck source=scripts/lib/debian-suite.sh
source "$root/scripts/lib/debian-suite.sh"

further_stages+=("etcd-3.5 etcd")

install_etcd() {
    etcd_programs=$(unpack_packages trixie etcd-server etcd-client)/usr/bin || exit
}

stage_etcd() (
    ((${#paths[@]})) || paths=("$root/php-tests/etcd" "$root/php-tests/conformance")
    export DISTLOCK_ETCDCTL=$etcd_programs/etcdctl
    run_on_server "etcd 3.5" "$etcd_programs/etcd" DISTLOCK_ETCD etcd
)
