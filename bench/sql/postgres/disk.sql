SELECT pg_total_relation_size('orders') + pg_total_relation_size('ledger')
     + pg_total_relation_size('balances');
