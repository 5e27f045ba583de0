-- name: create
CALL create_order(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: create_batch
CALL create_orders(?);

-- name: get
SELECT * FROM orders WHERE id = ?;

-- name: buyer_page
SELECT * FROM orders FORCE INDEX (by_buyer)
WHERE buyer = ? ORDER BY created_at DESC, id DESC LIMIT 20;

-- name: seller_page
SELECT * FROM orders FORCE INDEX (by_seller)
WHERE seller = ? ORDER BY created_at DESC, id DESC LIMIT 20;

-- name: seller_later_page
-- The skipping is done in the index, and only the page's rows are fetched.
SELECT orders.*
FROM (SELECT id FROM orders FORCE INDEX (by_seller) WHERE seller = ?
      ORDER BY created_at DESC, id DESC LIMIT 20 OFFSET ?) AS page
JOIN orders USING (id)
ORDER BY created_at DESC, id DESC;

-- name: seller_filtered_page
SELECT orders.*
FROM (SELECT id FROM orders FORCE INDEX (by_seller)
      WHERE seller = ? AND type = ? AND symbol = ? AND status = ?
      ORDER BY created_at DESC, id DESC LIMIT 20) AS page
JOIN orders USING (id)
ORDER BY created_at DESC, id DESC;

-- name: seller_total
SELECT COUNT(*) FROM orders WHERE seller = ?;

-- name: seller_filtered_total
SELECT COUNT(*) FROM orders WHERE seller = ? AND type = ? AND symbol = ? AND status = ?;

-- name: balance
SELECT COALESCE(SUM(balance), 0) FROM balances WHERE party = ? AND symbol = ?;

-- name: top_sellers
SELECT seller, symbol, placed, amount, settled FROM (
  SELECT seller, symbol, COUNT(*) AS placed, SUM(amount) AS amount, SUM(settled) AS settled,
    ROW_NUMBER() OVER (PARTITION BY symbol ORDER BY SUM(settled) DESC, seller) AS place
  FROM orders WHERE created_at >= ? AND created_at < ? GROUP BY 1, 2) AS sellers
WHERE place <= 10 ORDER BY symbol, place;

-- name: by_day
SELECT created_at DIV 86400000 * 86400000, symbol, COUNT(*), SUM(amount), SUM(settled) FROM orders
WHERE created_at >= ? AND created_at < ? GROUP BY 1, 2 ORDER BY 1, 2;
