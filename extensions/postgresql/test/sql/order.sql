SELECT a, b, a < b AS lt, a <= b AS le, a = b AS eq, a <> b AS ne, a >= b AS ge, a > b AS gt
FROM (VALUES ('7fffffffffffffffffffffff'::objectid, '800000000000000000000000'::objectid),
             ('000000008000000000000000', '000000007fffffffffffffff'),
             ('507f1f77bcf86cd799439011', '507f1f77bcf86cd799439011')) AS pairs (a, b);

SELECT amname, amvalidate(class.oid) FROM pg_opclass AS class JOIN pg_am ON pg_am.oid = opcmethod
WHERE opcintype = 'objectid'::regtype AND opcdefault ORDER BY 1;

SELECT oprname, oprcom::regoperator, oprnegate::regoperator, oprrest, oprjoin
FROM pg_operator WHERE oprleft = 'objectid'::regtype ORDER BY oprname COLLATE "C";

-- Few seconds and random values, some of them neighbours, so that short sort keys often tie.
CREATE TABLE ids AS
SELECT objectid((ARRAY['00000000', '7fffffff', '80000000'])[n % 3 + 1]
             || (ARRAY['8000000001', '8000000000', '8000000002', '0000000000', 'ffffffffff',
                       left(md5(n::text), 10), '7fffffffff'])[n % 7 + 1]
             || right(md5(n::text), 6)) AS id
FROM generate_series(7, 30000) AS n;
SELECT ARRAY(SELECT id FROM ids ORDER BY id) = ARRAY(SELECT id FROM ids ORDER BY id::bytea) AS sorted;
SET work_mem = '64kB';
SELECT ARRAY(SELECT id FROM ids ORDER BY id DESC) = ARRAY(SELECT id FROM ids ORDER BY id::bytea DESC)
    AS sorted_on_disk;
SELECT min(id), max(id), min(id)::text = min(id::text COLLATE "C") AS agrees FROM ids;

-- Hash indexes and partitions store these, so they may never change.
SELECT objectid_hash(id), objectid_hash_extended(id, 0)::bit(32)::int AS low_half,
       objectid_hash_extended(id, 1)
FROM objectid('507f1f77bcf86cd799439011'::text) AS id;
