SET timezone = 'UTC';
SET datestyle = 'ISO';
\set id '''507f1f77bcf86cd799439011'''

SELECT objectid_hex(objectid(:id)), objectid_time(:id);
SELECT objectid_time('800000000000000000000000'), objectid_time('ffffffffffffffffffffffff');
SELECT objectid_first_at('2012-10-17 21:13:27.999999Z'), objectid_last_at('1999-12-31 23:59:59.5Z');
SELECT objectid_first_at('epoch'), objectid_last_at('2106-02-07 06:28:15.9Z');
SELECT objectid_is_valid(:id), objectid_is_valid('ObjectId(507f1f77bcf86cd799439011)');
SELECT objectid_extract('/users/507f1f77bcf86cd799439011?x'), objectid_extract('none') IS NULL;
SELECT mapping, objectid_to_uuid(:id, mapping), objectid_from_uuid(objectid_to_uuid(:id, mapping), mapping)
FROM unnest('{uuid,uuid-zeros-after,uuid-zeros-before}'::text[]) AS mapping;
SELECT objectid_from_uuid(objectid_to_uuid(:id));

SELECT count(DISTINCT id), max(objectid_time(id)) BETWEEN now() - interval '2s' AND clock_timestamp()
FROM (SELECT objectid_new() AS id FROM generate_series(1, 1000)) AS made;

\set VERBOSITY sqlstate
SELECT objectid_first_at('1969-12-31 23:59:59.9Z');
SELECT objectid_last_at('2106-02-07 06:28:16Z');
SELECT objectid_first_at('infinity');
SELECT objectid_first_at(1350508407000);
SELECT objectid_to_uuid(:id, 'v4');
SELECT objectid_from_uuid('013a7092-e8d9-7bcf-a1b3-5e650e404400');
