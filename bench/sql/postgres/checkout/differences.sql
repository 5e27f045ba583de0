-- Counts the balances that are not the sum of their entries, and the orders that do not have six
-- entries if paid and none otherwise.
SELECT (SELECT count(*) FROM balances
        FULL JOIN (SELECT party, symbol, sum(amount) AS total FROM ledger GROUP BY 1, 2) AS sums
          USING (party, symbol)
        WHERE balance IS DISTINCT FROM coalesce(total, 0))
     + (SELECT count(*) FROM orders
        LEFT JOIN (SELECT order_id AS id, count(*) AS entries FROM ledger GROUP BY 1) AS counts
          USING (id)
        WHERE coalesce(entries, 0) <> CASE status WHEN 'paid' THEN 6 ELSE 0 END);
