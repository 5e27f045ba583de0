-- Times are milliseconds since 1970. Names are bytes, which are the quickest to compare.
-- Secondary indexes follow the rows, in load.sql.

CREATE TABLE orders (
  id         BIGINT          NOT NULL PRIMARY KEY,
  ref        VARBINARY(255),
  buyer      VARBINARY(255)  NOT NULL,
  seller     VARBINARY(255)  NOT NULL,
  type       VARBINARY(255)  NOT NULL,
  symbol     VARBINARY(255)  NOT NULL,
  status     VARBINARY(255)  NOT NULL,
  amount     DECIMAL(56, 18) NOT NULL,
  settled    DECIMAL(56, 18) NOT NULL,
  refunded   DECIMAL(56, 18) NOT NULL,
  created_at BIGINT          NOT NULL,
  items      MEDIUMBLOB      NOT NULL,
  detail     MEDIUMBLOB      NOT NULL,
  updated_at BIGINT,  -- null until the first update
  version    INT             NOT NULL DEFAULT 1
);

-- Clustered by party and time, so it needs no other index.
CREATE TABLE ledger (
  party        VARBINARY(255)  NOT NULL,
  at           BIGINT          NOT NULL,
  order_id     BIGINT          NOT NULL,
  version      INT             NOT NULL,
  is_credit    BOOL            NOT NULL,
  counterparty VARBINARY(255)  NOT NULL,
  symbol       VARBINARY(255)  NOT NULL,
  amount       DECIMAL(56, 18) NOT NULL,
  PRIMARY KEY (party, at, order_id, version, is_credit)
);

CREATE TABLE balances (
  party   VARBINARY(255)  NOT NULL,
  symbol  VARBINARY(255)  NOT NULL,
  balance DECIMAL(65, 18) NOT NULL,
  PRIMARY KEY (party, symbol)
);

-- Each value starts a run of ids, so a batch finds its own rows again by their range.
CREATE SEQUENCE id_runs START WITH 2000000000 INCREMENT BY 10000 CACHE 100000;

-- Each write is one call, so one round trip and one commit. Balances are locked last, to hold
-- the locks briefly, and in sorted order, so that no two writers deadlock.

CREATE PROCEDURE create_order(
  ref VARBINARY(255), buyer VARBINARY(255), seller VARBINARY(255), type VARBINARY(255),
  symbol VARBINARY(255), status VARBINARY(255), amount DECIMAL(56, 18), settled DECIMAL(56, 18),
  refunded DECIMAL(56, 18), created_at BIGINT, items MEDIUMBLOB, detail MEDIUMBLOB)
BEGIN
  DECLARE id BIGINT;
  START TRANSACTION;
  SET id = NEXTVAL(id_runs);
  INSERT INTO orders VALUES (id, ref, buyer, seller, type, symbol, status, amount, settled,
                             refunded, created_at, items, detail, NULL, 1);
  IF settled <> 0 THEN
    INSERT INTO ledger VALUES (buyer, created_at, id, 1, FALSE, seller, symbol, -settled),
                              (seller, created_at, id, 1, TRUE, buyer, symbol, settled);
    INSERT INTO balances
    VALUES (LEAST(buyer, seller), symbol, IF(buyer <= seller, -settled, settled)),
           (GREATEST(buyer, seller), symbol, IF(buyer <= seller, settled, -settled))
    ON DUPLICATE KEY UPDATE balance = balance + VALUES(balance);
  END IF;
  COMMIT;
  SELECT id;
END;

-- Takes a JSON array of rows. A repeated ref must not spoil the rest of the batch.
CREATE PROCEDURE create_orders(batch LONGTEXT)
BEGIN
  DECLARE run BIGINT;
  START TRANSACTION;
  SET run = NEXTVAL(id_runs);
  INSERT IGNORE INTO orders
  SELECT run + position - 1, ref, buyer, seller, type, symbol, status, amount, settled, refunded,
         created_at, items, detail, NULL, 1
  FROM JSON_TABLE(batch, '$[*]' COLUMNS (
    position   FOR ORDINALITY,
    ref        VARCHAR(255)    PATH '$[0]',
    buyer      VARCHAR(255)    PATH '$[1]',
    seller     VARCHAR(255)    PATH '$[2]',
    type       VARCHAR(255)    PATH '$[3]',
    symbol     VARCHAR(255)    PATH '$[4]',
    status     VARCHAR(255)    PATH '$[5]',
    amount     DECIMAL(56, 18) PATH '$[6]',
    settled    DECIMAL(56, 18) PATH '$[7]',
    refunded   DECIMAL(56, 18) PATH '$[8]',
    created_at BIGINT          PATH '$[9]',
    items      JSON            PATH '$[10]',
    detail     JSON            PATH '$[11]')) AS given;
  INSERT INTO ledger
  SELECT IF(is_credit, seller, buyer), created_at, id, 1, is_credit, IF(is_credit, buyer, seller),
         symbol, IF(is_credit, settled, -settled)
  FROM orders STRAIGHT_JOIN (SELECT FALSE AS is_credit UNION ALL SELECT TRUE) AS sides
  WHERE id BETWEEN run AND run + 9999 AND settled <> 0;
  INSERT INTO balances
  SELECT IF(is_credit, seller, buyer) AS owner, symbol, SUM(IF(is_credit, settled, -settled))
  FROM orders STRAIGHT_JOIN (SELECT FALSE AS is_credit UNION ALL SELECT TRUE) AS sides
  WHERE id BETWEEN run AND run + 9999 AND settled <> 0
  GROUP BY owner, orders.symbol ORDER BY owner, orders.symbol
  ON DUPLICATE KEY UPDATE balance = balance + VALUES(balance);
  COMMIT;
  SELECT id FROM orders WHERE id BETWEEN run AND run + 9999 ORDER BY id;
END;
