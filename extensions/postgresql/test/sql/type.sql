-- Text
SELECT '507F1F77BCF86CD799439011'::objectid, 'ObjectId(507f1f77bcf86cd799439011)'::objectid;
SELECT pg_column_size(objectid_new());
SELECT '{650123456789012345678901,5e8454301455190020332049,NULL}'::objectid[];

-- Casts
SELECT '507f1f77bcf86cd799439011'::text::objectid::text, '507f1f77bcf86cd799439011'::varchar::objectid;
SELECT '\x507f1f77bcf86cd799439011'::bytea::objectid::bytea;
SELECT '{"$oid": "507f1f77bcf86cd799439011"}'::jsonb::objectid;
SELECT to_jsonb('507f1f77bcf86cd799439011'::objectid)::objectid, 'null'::jsonb::objectid IS NULL;

-- What is refused, by SQLSTATE
\set VERBOSITY sqlstate
SELECT 'xyz'::objectid;
SELECT '507f1f77bcf86cd79943901g'::objectid;
SELECT ' 507f1f77bcf86cd799439011'::objectid;
SELECT 'ObjectId(507f1f77bcf86cd799439011'::objectid;
SELECT '\x507f'::bytea::objectid;
SELECT '{"$oid": "507f"}'::jsonb::objectid;
SELECT '{"$oid": 1}'::jsonb::objectid;
SELECT '{"$oid": "507f1f77bcf86cd799439011", "more": 1}'::jsonb::objectid;
SELECT '["507f1f77bcf86cd799439011"]'::jsonb::objectid;
SELECT '650123456789012345678901'::jsonb::objectid;
SELECT objectid(650123456789012345678901);
SELECT objectid_new() = '507f1f77bcf86cd799439011'::text;
\set VERBOSITY default
SELECT objectid('xyz'::text);
