-- json and jsonb give the same answer, or the same SQLSTATE
CREATE FUNCTION pg_temp.answer(document text, source text, target text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    answer text;
BEGIN
    EXECUTE format('SELECT %L::%s::%s', document, source, target) INTO answer;
    RETURN coalesce(answer, 'NULL');
EXCEPTION WHEN data_exception THEN
    RETURN SQLSTATE;
END $$;

\pset format unaligned
SELECT document, one, list, one = pg_temp.answer(document, 'jsonb', 'objectid')
                        AND list = pg_temp.answer(document, 'jsonb', 'objectid[]') AS alike
FROM unnest(ARRAY[
         '"507f1f77bcf86cd799439011"',
         ' { "\u0024oid" : "507F1F77BCF86CD799439011" } ',
         'null',
         '[]',
         '[null]',
         '["507f1f77bcf86cd799439011", null, {"$oid": "650123456789012345678901"}]',
         '[["507f1f77bcf86cd799439011"]]',
         '["507f"]',
         '[650123456789012345678901]',
         '{}',
         '{"id": "507f1f77bcf86cd799439011"}',
         '{"$oid": null}',
         '{"$oid": {"$oid": "507f1f77bcf86cd799439011"}}',
         '{"$oid": "507f1f77bcf86cd799439011", "more": 1}',
         '"507f1f77bcf86cd799439011\u0000"',
         'true']) AS document,
     pg_temp.answer(document, 'json', 'objectid') AS one,
     pg_temp.answer(document, 'json', 'objectid[]') AS list;

-- An array comes back from the server's own JSON, also one large enough to be stored apart
CREATE TEMP TABLE lists AS
SELECT ids, to_json(ids) AS json, to_jsonb(ids) AS jsonb
FROM (SELECT array_agg(objectid_new()) AS ids FROM generate_series(1, 100000)) AS made;
SELECT json::objectid[] = ids AS json, jsonb::objectid[] = ids AS jsonb,
       objectid(json -> 0) = ids[1] AS first FROM lists;

-- An error names the element
SELECT '[null, "507f"]'::json::objectid[];
SELECT '[{"$oid": "507f1f77bcf86cd799439011"}, null, 7]'::jsonb::objectid[];
SELECT '"507f1f77bcf86cd799439011"'::jsonb::objectid[];
SELECT '7'::json::objectid;
