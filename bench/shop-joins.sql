-- For four of the shop's references, how many values equal no _id. It runs in the folder of the
-- JSON lines, reads each file once, and is told the type of each field that it needs.
CREATE MACRO export(name, fields) AS TABLE
    FROM read_json(name || '.jsonl', format = 'newline_delimited', columns = fields);

-- A user's id may be a string, so it is compared as JSON text.
CREATE TEMP TABLE orders AS
    SELECT _id."$oid" AS id, userId::VARCHAR AS user_id, items
    FROM export('orders', {_id: 'STRUCT("$oid" VARCHAR)', userId: 'JSON',
                           items: 'STRUCT(product STRUCT("$oid" VARCHAR))[]'});
CREATE TEMP TABLE users AS
    SELECT _id::VARCHAR AS id, org."$oid" AS org_id
    FROM export('users', {_id: 'JSON', org: 'STRUCT("$oid" VARCHAR)'});

SELECT count(*) FROM orders ANTI JOIN users ON orders.user_id = users.id;

SELECT count(*) FROM (SELECT unnest(items).product."$oid" AS product_id FROM orders)
    ANTI JOIN export('products', {_id: 'STRUCT("$oid" VARCHAR)'}) ON product_id = _id."$oid";

SELECT count(*) FROM users
    ANTI JOIN export('orgs', {_id: 'STRUCT("$oid" VARCHAR)'}) ON org_id = _id."$oid";

-- Every orderId is a string, so it is compared by its digits.
SELECT count(*) FROM export('invoices', {orderId: 'VARCHAR'}) ANTI JOIN orders ON orderId = id;
