-- Follows ../schema.sql. The two legs are columns of the order, and a pending order is the record
-- of its own holds, so neither costs a row. No index has a column that a capture changes, and each
-- page has free room, so a capture leaves the order's indexes alone.
ALTER TABLE orders
  ADD commission numeric NOT NULL,
  ADD product    text    NOT NULL,
  ADD units      numeric NOT NULL,
  ADD PRIMARY KEY (id),
  ADD UNIQUE (ref, buyer, seller),
  SET (fillfactor = 80);
CREATE INDEX ON orders (buyer, created_at, id);
CREATE INDEX ON orders (seller, created_at, id);

ALTER TABLE ledger ADD leg text;
CREATE INDEX ON ledger (party, at, order_id);

-- The floor is in the account's own row, so checking it reads nothing more. Null means none.
ALTER TABLE balances
  ADD held        numeric NOT NULL DEFAULT 0,
  ADD min_balance numeric,
  ADD PRIMARY KEY (party, symbol),
  ADD CONSTRAINT insufficient_funds CHECK (balance - held >= min_balance);
