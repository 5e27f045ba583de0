-- The pages in use, which is less than the files' size.
SELECT SUM(data_length + index_length) FROM information_schema.tables
WHERE table_schema = 'bench' AND table_name IN ('orders', 'ledger', 'balances');
