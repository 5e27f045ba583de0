-- With both checks off, InnoDB fills an empty table by sorting, not row by row.
SET unique_checks = 0, foreign_key_checks = 0;
SET tmp_table_size = 2 << 30, max_heap_table_size = 2 << 30;
LOAD DATA INFILE './../orders.tsv' INTO TABLE orders CHARACTER SET binary
  (id, ref, buyer, seller, type, symbol, status, amount, settled, refunded, created_at, items,
   detail);
INSERT INTO ledger
SELECT IF(is_credit, seller, buyer), created_at, id, 1, is_credit, IF(is_credit, buyer, seller),
       symbol, IF(is_credit, settled, -settled)
FROM (SELECT FALSE AS is_credit UNION ALL SELECT TRUE) AS sides STRAIGHT_JOIN orders
WHERE settled <> 0;
INSERT INTO balances
SELECT party, symbol, SUM(amount) FROM ledger GROUP BY party, symbol;

-- The seller's index holds the filters' columns, so that a large seller is counted and filtered
-- from the index alone.
ALTER TABLE orders
  ADD UNIQUE KEY by_ref (ref, buyer, seller),
  ADD KEY by_buyer (buyer, created_at),
  ADD KEY by_seller (seller, created_at, id, type, symbol, status);
