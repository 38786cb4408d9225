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
