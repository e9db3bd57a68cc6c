--TEST--
PostgreSQL: SCRAM, md5, clear text, TLS and client certificates
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{CertificateAuthority, Expect, PostgresServer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
$stranger = new CertificateAuthority();
[$cert, $key] = $ca->issue(altNames: 'IP:127.0.0.1');
if (posix_geteuid() === 0) {
    chown($key, 'nobody');
}
$rules = TempDir::create() . '/pg_hba.conf';
file_put_contents($rules, '
    host all postgres 127.0.0.1/32 trust
    host all scram 127.0.0.1/32 scram-sha-256
    host all hashed 127.0.0.1/32 md5
    host all clear 127.0.0.1/32 password
    local all clear password
    hostssl all secure 127.0.0.1/32 scram-sha-256
    hostnossl all plain 127.0.0.1/32 scram-sha-256
    hostssl all certified 127.0.0.1/32 cert
');
$server = new PostgresServer(
    ['hba_file' => $rules, 'ssl' => 'on', 'ssl_ca_file' => $ca->file, 'ssl_cert_file' => $cert, 'ssl_key_file' => $key],
);
foreach (['scram', 'hashed', 'clear', 'secure', 'plain', 'certified'] as $user) {
    $encryption = $user === 'hashed' ? 'md5' : 'scram-sha-256';
    $server->pdo()->exec("SET password_encryption = '$encryption'; CREATE USER $user PASSWORD 'p@ss/w:rd é'");
}
$cycle = function (string $user, string $query, string $password = 'p@ss/w:rd é') use ($server) {
    $url = "postgres://$user:" . rawurlencode($password) . "@{$server->address()}/test?$query";
    [$lock, $rival] = [new PostgresLock('key', $url), new PostgresLock('key', $url)];
    Expect::true($lock->tryLock(), $query);
    Expect::false($rival->tryLock());
    Expect::busy($rival);
    Expect::true($lock->unlock());
};
$fails = fn (string $why, ...$how) => Expect::throws(BackendException::class, fn () => $cycle(...$how), $why);

foreach (['scram', 'hashed'] as $user) {
    $cycle($user, '');
    $fails('password authentication failed', $user, '', 'wrong');
}
$fails('clear text', 'clear', '');
$fails('clear text', 'clear', 'sslmode=prefer');
$cycle('clear', "sslrootcert=$ca->file");
$cycle('clear', "host=$server->dir");
$fails('pg_hba.conf', 'secure', 'sslmode=disable');
$cycle('secure', '');
$cycle('plain', '');
$fails('password authentication failed', 'plain', '', 'wrong');
$fails('pg_hba.conf', 'plain', 'sslmode=require&tls_verify=0');
$cycle('secure', "sslmode=require&channel_binding=require&sslrootcert=$ca->file");
foreach (['', '&sslmode=require&tls_verify=0', "&sslmode=verify-ca&sslrootcert=$ca->file"] as $unverified) {
    Expect::throws(ValueError::class, fn () => $cycle('secure', "channel_binding=require$unverified"), 'verify-full');
}
$cycle('secure', 'sslmode=prefer');
$cycle('secure', 'sslmode=require&tls_verify=0');
$cycle('secure', "sslmode=verify-full&sslrootcert=$ca->file");
$cycle('secure', 'sslmode=require');
$cycle('clear', 'sslmode=require');
$fails('tls_ca', 'secure', 'sslmode=verify-full');
$fails('certificate', 'secure', "sslmode=verify-ca&sslrootcert=$stranger->file");
$fails('not valid for name', 'secure', "host=localhost&sslmode=verify-full&sslrootcert=$ca->file");
$cycle('secure', "host=localhost&sslmode=verify-ca&sslrootcert=$ca->file");
$fails('certificate', 'certified', "sslrootcert=$ca->file");
[$cert, $key] = $ca->issue('certified');
$cycle('certified', "sslrootcert=$ca->file&sslcert=$cert&sslkey=$key");
echo "done\n";
?>
--EXPECT--
done
