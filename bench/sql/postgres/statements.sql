-- Each write is one statement, so one round trip and one commit. Balances are locked last, to
-- hold the locks briefly, and in sorted order, so that no two writers deadlock.

-- name: create
WITH created AS (
  INSERT INTO orders (ref, buyer, seller, type, symbol, status, amount, settled, refunded,
                      created_at, items, detail)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
  RETURNING id, buyer, seller, symbol, settled, created_at
), posted AS (
  INSERT INTO ledger
  SELECT created_at, id, 1, side.is_credit, side.party, side.counterparty, symbol, side.amount
  FROM created,
       LATERAL (VALUES (false, buyer, seller, -settled), (true, seller, buyer, settled))
         AS side (is_credit, party, counterparty, amount)
  WHERE settled <> 0
  RETURNING party, symbol, amount
), summed AS (
  INSERT INTO balances
  SELECT party, symbol, sum(amount) FROM posted GROUP BY party, symbol ORDER BY party, symbol
  ON CONFLICT (party, symbol) DO UPDATE SET balance = balances.balance + excluded.balance
)
SELECT id FROM created;

-- name: create_batch
-- An array for each column. A repeated ref must not spoil the rest of the batch.
WITH created AS (
  INSERT INTO orders (ref, buyer, seller, type, symbol, status, amount, settled, refunded,
                      created_at, items, detail)
  SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[],
                       $7::numeric[], $8::numeric[], $9::numeric[], $10::bigint[], $11::json[],
                       $12::json[])
  ON CONFLICT (ref, buyer, seller) DO NOTHING
  RETURNING id, buyer, seller, symbol, settled, created_at
), posted AS (
  INSERT INTO ledger
  SELECT created_at, id, 1, side.is_credit, side.party, side.counterparty, symbol, side.amount
  FROM created,
       LATERAL (VALUES (false, buyer, seller, -settled), (true, seller, buyer, settled))
         AS side (is_credit, party, counterparty, amount)
  WHERE settled <> 0
  RETURNING party, symbol, amount
), summed AS (
  INSERT INTO balances
  SELECT party, symbol, sum(amount) FROM posted GROUP BY party, symbol ORDER BY party, symbol
  ON CONFLICT (party, symbol) DO UPDATE SET balance = balances.balance + excluded.balance
)
SELECT id FROM created;

-- name: get
SELECT * FROM whole_orders WHERE id = $1;

-- name: buyer_page
SELECT * FROM whole_orders WHERE buyer = $1 ORDER BY created_at DESC, id DESC LIMIT 20;

-- name: seller_page
SELECT * FROM whole_orders WHERE seller = $1 ORDER BY created_at DESC, id DESC LIMIT 20;

-- name: seller_later_page
-- The skipping is done in the index, and only the page's rows are fetched.
SELECT * FROM whole_orders
WHERE id IN (SELECT id FROM orders WHERE seller = $1
             ORDER BY created_at DESC, id DESC LIMIT 20 OFFSET $2)
ORDER BY created_at DESC, id DESC;

-- name: seller_filtered_page
SELECT * FROM whole_orders
WHERE id IN (SELECT id FROM orders WHERE seller = $1 AND type = $2 AND symbol = $3 AND status = $4
             ORDER BY created_at DESC, id DESC LIMIT 20)
ORDER BY created_at DESC, id DESC;

-- name: seller_total
SELECT count(*) FROM orders WHERE seller = $1;

-- name: seller_filtered_total
SELECT count(*) FROM orders WHERE seller = $1 AND type = $2 AND symbol = $3 AND status = $4;

-- name: balance
SELECT coalesce(sum(balance), 0) FROM balances WHERE party = $1 AND symbol = $2;

-- name: top_sellers
SELECT seller, symbol, placed, amount, settled FROM (
  SELECT seller, symbol, count(*) AS placed, sum(amount) AS amount, sum(settled) AS settled,
    row_number() OVER (PARTITION BY symbol ORDER BY sum(settled) DESC, seller) AS place
  FROM orders WHERE created_at >= $1 AND created_at < $2 GROUP BY 1, 2) AS sellers
WHERE place <= 10 ORDER BY symbol, place;

-- name: by_day
SELECT created_at / 86400000 * 86400000, symbol, count(*), sum(amount), sum(settled) FROM orders
WHERE created_at >= $1 AND created_at < $2 GROUP BY 1, 2 ORDER BY 1, 2;
