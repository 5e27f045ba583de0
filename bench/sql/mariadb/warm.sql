ANALYZE TABLE orders, ledger, balances;

-- Reads every page into the buffer pool, and writes out the changed ones.
CHECK TABLE orders, ledger, balances QUICK;
FLUSH TABLES orders, ledger, balances FOR EXPORT;
UNLOCK TABLES;
