--TEST--
MySQL: passwords, TLS and client certificates
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{CertificateAuthority, Expect, MysqlServer};

require __DIR__ . '/../support/bootstrap.php';

$ca = new CertificateAuthority();
$stranger = new CertificateAuthority();
[$cert, $key] = $ca->issue(altNames: 'IP:127.0.0.1');
$server = new MysqlServer(["--ssl-ca=$ca->file", "--ssl-cert=$cert", "--ssl-key=$key"]);
$admin = $server->pdo();
foreach (['plain' => 'NONE', 'secure' => 'SSL', 'certified' => 'X509'] as $user => $requirement) {
    foreach (['localhost', '127.0.0.1'] as $host) {
        $admin->exec("CREATE USER $user@'$host' IDENTIFIED BY 'p@ss/w:rd é' REQUIRE $requirement");
        $admin->exec("GRANT SELECT ON test.* TO $user@'$host'");
    }
}
$cycle = function (string $user, string $query, string $password = 'p@ss/w:rd é') use ($server, $admin) {
    // MySQL then needs the password itself: over TLS or a socket, or encrypted with its RSA key.
    $admin->exec('FLUSH PRIVILEGES');
    foreach (['timeout=20', 'timeout=21'] as $anotherConnection) {
        $url = "mysql://$user:" . rawurlencode($password) . "@{$server->address()}/test?$query&$anotherConnection";
        $lock = new MysqlLock('key', $url);
        Expect::true($lock->tryLock(), $query);
        $rival = new MysqlLock('key', $url);
        Expect::busy($rival);
        Expect::true($lock->unlock());
    }
};
$fails = fn (string $why, ...$how) => Expect::throws(BackendException::class, fn () => $cycle(...$how), $why);

$cycle('plain', '');
$cycle('plain', "unix_socket={$server->socket()}");
$fails('Access denied', 'plain', '', 'wrong');
$fails('Access denied', 'secure', '');
$fails('unix_socket', 'plain', 'host=localhost', 'wrong');
$cycle('secure', "tls_ca=$ca->file");
$cycle('secure', "ssl-mode=VERIFY_IDENTITY&ssl-ca=$ca->file");
$cycle('secure', 'ssl-mode=REQUIRED');
$cycle('secure', "host=localhost&ssl-mode=REQUIRED&ssl-ca=$ca->file");
$fails('not trusted', 'secure', "ssl-mode=REQUIRED&ssl-ca=$stranger->file");
$fails('not trusted', 'secure', 'ssl-mode=REQUIRED&ssl-verify-server-cert=1');
$cycle('secure', 'ssl-mode=PREFERRED');
$cycle('secure', 'sslaccept=accept_invalid_certs');
foreach (['ssl-mode=VERIFY_IDENTITY', 'sslaccept=strict', 'ssl={"rejectUnauthorized":true}'] as $verified) {
    $fails('tls_ca', 'secure', $verified);
}
$fails('certificate', 'secure', "ssl-ca=$stranger->file");
$fails('certificate', 'secure', "ssl-mode=VERIFY_CA&ssl-ca=$stranger->file");
$fails('not valid for name', 'secure', "host=localhost&ssl-ca=$ca->file");
$cycle('secure', "host=localhost&ssl-mode=VERIFY_CA&ssl-ca=$ca->file");
$fails('Access denied', 'certified', "ssl-ca=$ca->file");
[$cert, $key] = $ca->issue('certified');
$cycle('certified', "ssl-ca=$ca->file&ssl-cert=$cert&ssl-key=$key");
echo "done\n";
?>
--EXPECT--
done
