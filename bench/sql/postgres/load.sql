COPY orders (id, ref, buyer, seller, type, symbol, status, amount, settled, refunded, created_at,
             items, detail)
FROM '../orders.tsv';

INSERT INTO ledger
SELECT created_at, id, version, side.is_credit, side.party, side.counterparty, symbol, side.amount
FROM orders,
     LATERAL (VALUES (false, buyer, seller, -settled), (true, seller, buyer, settled))
       AS side (is_credit, party, counterparty, amount)
WHERE settled <> 0;

INSERT INTO balances
SELECT party, symbol, sum(amount) FROM ledger GROUP BY party, symbol;

ALTER TABLE orders ADD PRIMARY KEY (id), ADD UNIQUE (ref, buyer, seller);
ALTER TABLE balances ADD PRIMARY KEY (party, symbol);
CREATE INDEX ON ledger (party, at, order_id);
CREATE INDEX ON orders (buyer, created_at, id);
-- Holds the filters' columns, so that a large seller is counted and filtered from the index alone.
CREATE INDEX ON orders (seller, created_at, id) INCLUDE (type, symbol, status);
SELECT setval(pg_get_serial_sequence('orders', 'id'), max(id)) FROM orders;
