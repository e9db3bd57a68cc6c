--TEST--
PostgreSQL: an old certificate does not end in clear text, and libpq's TLS options work
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{CertificateAuthority, Expect, Peer, PostgresServer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
$stranger = new CertificateAuthority();
[$cert, $key] = $ca->issueVersion1('db.invalid');
if (posix_geteuid() === 0) {
    chown($key, 'nobody');
}
$server = new PostgresServer(['ssl' => 'on', 'ssl_cert_file' => $cert, 'ssl_key_file' => $key]);
$admin = $server->pdo();
$version = fn (string $url) => Lock::for('key', $url)->synchronized(
    fn () => $admin->query("SELECT version FROM pg_stat_ssl JOIN pg_locks USING (pid) WHERE locktype = 'advisory'")
        ->fetchColumn(),
);
$url = "postgres://postgres@{$server->address()}/test";
$dsn = "pgsql:host=127.0.0.1;port=$server->port;dbname=test;user=postgres";

$versions = [
    $url => 'TLSv1.3',
    "$url?sslmode=disable" => null,
    "$url?ssl_max_protocol_version=TLSv1.2&sslsni=0&sslcompression=0" => 'TLSv1.2',
    "$url?host=db.invalid&hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=$ca->file" => 'TLSv1.3',
    "$dsn;sslmode=require" => 'TLSv1.3',
    "$dsn;sslmode=require;sslrootcert='$ca->file'" => 'TLSv1.3',
];
foreach ($versions as $spelling => $expected) {
    Expect::same($expected, $version($spelling), $spelling);
}
$failures = [
    "$url?sslmode=verify-full" => 'not trusted',
    "$url?sslmode=prefer&sslrootcert=$stranger->file" => 'not trusted',
    "$dsn;sslmode=require;sslrootcert=$stranger->file" => 'not trusted',
    "$dsn;sslmode=verify-full;sslrootcert=$ca->file" => 'not valid for name',
    "$dsn;sslmode=verify-ca;sslrootcert=$ca->file;sslcrl=$ca->file" => 'cannot use TLS file',
];
foreach ($failures as $spelling => $cause) {
    Expect::throws(BackendException::class, fn () => $version($spelling), $cause, $spelling);
}

// Each mode connects exactly where PDO does. The certificate is from a private CA, and for another name.
$connects = static function (string $dsn, string $url): array {
    $works = function (callable $connect): bool {
        try {
            return (bool) $connect();
        } catch (PDOException | BackendException) {
            return false;
        }
    };
    return [$works(fn () => new PDO($dsn)), $works(fn () => Lock::for('key', $url)->synchronized('is_object'))];
};
mkdir(($home = TempDir::create()) . '/.postgresql');
copy($stranger->file, "$home/.postgresql/root.crt");
$cases = [
    [true, 'sslmode=require', []],
    [true, "sslmode=require&sslrootcert=$ca->file", []],
    [true, "sslmode=verify-ca&sslrootcert=$ca->file", []],
    [true, "sslrootcert=$ca->file", []],
    [true, 'sslmode=verify-ca', ['PGSSLROOTCERT' => $ca->file]],
    [true, 'sslmode=require', ['PGSSLMODE' => 'verify-full']],
    [false, "sslmode=require&sslrootcert=$stranger->file", []],
    [false, "sslmode=verify-full&sslrootcert=$ca->file", []],
    [false, 'sslmode=verify-ca', ['SSL_CERT_FILE' => $ca->file]],
    [false, 'sslmode=require', ['HOME' => $home]],
    [false, '', ['PGSSLMODE' => 'verify-full', 'PGSSLROOTCERT' => $ca->file]],
];
foreach ($cases as [$expected, $query, $environment]) {
    [$forPdo, $forLock] = ["$dsn;" . strtr($query, '&', ';'), "$url?$query"];
    $found = (new Peer(environment: $environment))->run(fn () => $connects($forPdo, $forLock));
    Expect::same([$expected, $expected], $found, $query . json_encode($environment));
}
echo "done\n";
?>
--EXPECT--
done
