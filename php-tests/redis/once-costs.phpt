--TEST--
A stored result of once() costs one GET
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$once = fn () => $backend->lock('key')->once(fn () => getmypid(), 600);
$once();
$client = $backend->stores[0]->client();
$client->call('CONFIG', 'RESETSTAT');
Expect::same(array_fill(0, 10, getmypid()), array_map($once, range(1, 10)));
preg_match_all('/^cmdstat_(?!config)(\S+?):calls=(\d+)/m', $client->call('INFO', 'commandstats'), $calls);
Expect::same(['get' => '10'], array_combine($calls[1], $calls[2]));
echo "done\n";
?>
--EXPECT--
done
