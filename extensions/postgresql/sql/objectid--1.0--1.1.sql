\echo Use "ALTER EXTENSION objectid UPDATE" to load this file. \quit

-- Every string type casts as text does. The server itself gives the casts back to them.
-- In 1.0 an explicit cast went through the input function. These are planned in the same way, so
-- that a query still matches an index that was built on such a cast.

CREATE FUNCTION objectid_from_bpchar_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'objectid_pg_from_bpchar_support'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION objectid_from_bpchar(character) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_pg_from_bpchar'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT objectid_from_bpchar_support;

CREATE CAST (varchar AS objectid) WITH INOUT AS ASSIGNMENT;
CREATE CAST (character AS objectid) WITH FUNCTION objectid_from_bpchar(character) AS ASSIGNMENT;
CREATE CAST (name AS objectid) WITH INOUT AS ASSIGNMENT;

-- In objectid-plain.sql a bytea serves wherever an id does. Overloads for it would make untyped
-- literals ambiguous, and this cast also lets a comparison with a bytea use the id's index.

DROP CAST (bytea AS objectid);
CREATE CAST (bytea AS objectid) WITH FUNCTION objectid(bytea) AS IMPLICIT;

-- These take text there too. An untyped literal is not ambiguous, since the server prefers text.

CREATE FUNCTION objectid_hex(text) RETURNS text
    AS 'MODULE_PATHNAME', 'objectid_pg_hex_of_text' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION objectid_time(text) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'objectid_pg_time_of_text' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION objectid_to_uuid(id text, mapping text DEFAULT 'uuid') RETURNS uuid
    AS 'MODULE_PATHNAME', 'objectid_pg_to_uuid_of_text' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- Casts from JSON are explicit, so the server never weighs them when it resolves a call.

CREATE FUNCTION objectid(json) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_pg_from_json' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION objectid_array_from_json(json) RETURNS objectid[]
    AS 'MODULE_PATHNAME', 'objectid_pg_array_from_json' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION objectid_array_from_jsonb(jsonb) RETURNS objectid[]
    AS 'MODULE_PATHNAME', 'objectid_pg_array_from_jsonb' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE CAST (json AS objectid) WITH FUNCTION objectid(json);
CREATE CAST (json AS objectid[]) WITH FUNCTION objectid_array_from_json(json);
CREATE CAST (jsonb AS objectid[]) WITH FUNCTION objectid_array_from_jsonb(jsonb);

-- For backfills

CREATE FUNCTION objectid_new_at(timestamptz) RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_pg_new_at' LANGUAGE C VOLATILE STRICT PARALLEL SAFE;

-- The kinds of BRIN index that came with PostgreSQL 14

CREATE FUNCTION objectid_minmax_multi_distance(internal, internal) RETURNS double precision
    AS 'MODULE_PATHNAME', 'objectid_pg_minmax_multi_distance'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

DO $$ BEGIN
IF pg_catalog.current_setting('server_version_num')::integer >= 140000 THEN
    CREATE OPERATOR CLASS objectid_minmax_multi_ops FOR TYPE objectid USING brin AS
        OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
        FUNCTION 1 brin_minmax_multi_opcinfo(internal),
        FUNCTION 2 brin_minmax_multi_add_value(internal, internal, internal, internal),
        FUNCTION 3 brin_minmax_multi_consistent(internal, internal, internal, integer),
        FUNCTION 4 brin_minmax_multi_union(internal, internal, internal),
        FUNCTION 5 brin_minmax_multi_options(internal),
        FUNCTION 11 objectid_minmax_multi_distance(internal, internal);

    CREATE OPERATOR CLASS objectid_bloom_ops FOR TYPE objectid USING brin AS
        OPERATOR 1 =,
        FUNCTION 1 brin_bloom_opcinfo(internal),
        FUNCTION 2 brin_bloom_add_value(internal, internal, internal, internal),
        FUNCTION 3 brin_bloom_consistent(internal, internal, internal, integer),
        FUNCTION 4 brin_bloom_union(internal, internal, internal),
        FUNCTION 5 brin_bloom_options(internal),
        FUNCTION 11 objectid_hash(objectid);
END IF;
END $$;
