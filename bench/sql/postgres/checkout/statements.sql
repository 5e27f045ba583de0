-- A hold and a capture are one statement each, so one round trip and one commit. Balances are
-- locked last, and always in the same turn, so that no two writers deadlock. The platform's row,
-- which every capture needs, has the last turn, so that its lock is held for the shortest time.

-- name: hold
WITH created AS (
  INSERT INTO orders (ref, buyer, seller, type, symbol, amount, items, detail, commission, product,
                      units, status, settled, refunded, created_at)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 'pending', 0, 0,
          date_part('epoch', now()) * 1000)
  RETURNING id
), reserved AS (
  INSERT INTO balances (party, symbol, balance, held)
  VALUES ($2, $5, 0, $6), ('stock:' || $10, $10, 0, $11)
  ON CONFLICT (party, symbol) DO UPDATE SET held = balances.held + excluded.held
)
SELECT id FROM created;

-- name: capture
-- The last line reads all of `posted`, so the entries are written before `summed` starts.
WITH captured AS (
  UPDATE orders
  SET status = 'paid', settled = amount, version = version + 1,
      updated_at = date_part('epoch', now()) * 1000
  WHERE id = $1 AND status = 'pending'
  RETURNING id, version, updated_at, buyer, seller, symbol, amount, commission, product, units,
            'stock:' || product AS stock
), posted AS (
  INSERT INTO ledger
  SELECT updated_at, id, version, entry.*
  FROM captured,
       LATERAL (VALUES (false, buyer,      seller,     symbol,  -amount,     NULL),
                       (true,  seller,     buyer,      symbol,  amount,      NULL),
                       (false, seller,     'platform', symbol,  -commission, 'commission'),
                       (true,  'platform', seller,     symbol,  commission,  'commission'),
                       (false, stock,      'sold',     product, -units,      'stock'),
                       (true,  'sold',     stock,      product, units,       'stock')) AS entry
  RETURNING order_id, is_credit, leg
), summed AS (
  INSERT INTO balances (party, symbol, balance, held)
  SELECT change.party, change.symbol, change.balance, change.held
  FROM captured,
       LATERAL (VALUES (1, buyer,      symbol,  -amount,             -amount),
                       (2, seller,     symbol,  amount - commission, 0),
                       (3, stock,      product, -units,              -units),
                       (4, 'sold',     product, units,               0),
                       (5, 'platform', symbol,  commission,          0))
         AS change (turn, party, symbol, balance, held)
  ORDER BY turn
  ON CONFLICT (party, symbol) DO UPDATE
  SET balance = balances.balance + excluded.balance, held = balances.held + excluded.held
)
SELECT order_id FROM posted WHERE is_credit AND leg IS NULL;

-- name: stock
-- Not timed. It takes an array of products, and the units of each.
WITH posted AS (
  INSERT INTO ledger
  SELECT 0, 0, 1, entry.*
  FROM unnest($1::text[]) AS product,
       LATERAL (VALUES (false, 'supplier', 'stock:' || product, product, -$2::numeric, NULL),
                       (true,  'stock:' || product, 'supplier', product, $2, NULL)) AS entry
  RETURNING party, symbol, amount, is_credit
)
INSERT INTO balances (party, symbol, balance, min_balance)
SELECT party, symbol, amount, CASE WHEN is_credit THEN 0 END FROM posted;
