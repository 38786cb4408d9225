-- ObjectIds for a PostgreSQL server that cannot load C. Run it once, in one transaction:
--
--     psql -1 -v ON_ERROR_STOP=1 -f objectid-plain.sql
--
-- It goes into the current schema, and needs no superuser. docs/sql.md has its differences from
-- the extension, and the way up to it. SPDX-License-Identifier: MIT

-- Were it named objectid, the server would take objectid('507f...') for a cast of 24 bytes.
CREATE DOMAIN objectid_bytes AS bytea CHECK (octet_length(VALUE) = 12);

-- Functions that use another keep their search path, since pg_restore runs with an empty one.
DO $$ BEGIN PERFORM set_config('search_path', quote_ident(current_schema()), true); END $$;

-- ---- Text

CREATE FUNCTION objectid_is_valid(text) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT $1 COLLATE "C" ~ '^[0-9a-fA-F]{24}$'
$$;

CREATE FUNCTION objectid(text) RETURNS objectid_bytes
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF $1 COLLATE "C" !~ E'^(?:(?:\\\\x)?[0-9a-fA-F]{24}|ObjectId[(][0-9a-fA-F]{24}[)])$' THEN
        RAISE invalid_text_representation
        USING MESSAGE = format('invalid input syntax for type objectid: "%s"', $1),
              DETAIL = 'An ObjectId is 24 hex digits, alone or as ObjectId(digits).';
    END IF;
    RETURN decode(right(rtrim($1, ')'), 24), 'hex');
END
$$;

CREATE FUNCTION objectid_hex(objectid_bytes) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT encode($1, 'hex')
$$;

-- The hex of a row of exactly 12 numbers that are all bytes, or NULL. Where both readings work,
-- commas or a bracket mean decimal.
CREATE FUNCTION objectid_plain_byte_list(words text[], punctuated boolean) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT CASE WHEN count(*) <> 12 THEN NULL
                WHEN count(as_decimal) = 12 AND (punctuated OR count(as_hex) < 12)
                    THEN string_agg(as_decimal, '' ORDER BY place)
                WHEN count(as_hex) = 12 THEN string_agg(as_hex, '' ORDER BY place) END
    FROM (SELECT place,
                 CASE WHEN word ~ '^(?:[0-9a-f]{2}|0x0*[0-9a-f]{1,2})$'
                     THEN right(replace(word, 'x', ''), 2) END AS as_hex,
                 CASE WHEN word !~ '^-?(?:0|[1-9][0-9]{0,2})$' THEN NULL
                      WHEN word::int BETWEEN -128 AND 255
                     THEN lpad(to_hex(word::int & 255), 2, '0') END AS as_decimal
          FROM unnest(words) WITH ORDINALITY AS list (word, place)) AS readings
$$;

CREATE FUNCTION objectid_extract(text) RETURNS objectid_bytes
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    pasted CONSTANT text COLLATE "C" := $1;
    word_start CONSTANT text := E'(?:(?<![0-9A-Za-z])|(?<=\\\\[abefnrtvx]|%[0-9a-fA-F]{2}'
                                 '|\\\\x[0-2][0-9a-fA-F]|\\\\u[0-9a-fA-F]{4}))';
    ids text[] := ARRAY(
        SELECT DISTINCT lower(parts[1])
        FROM regexp_matches(pasted, word_start || '(?:0[xX])?([0-9a-fA-F]{24})(?![0-9A-Za-z])', 'g')
             AS parts);
    token text COLLATE "C";
    words text[] := '{}';
    punctuated boolean := false;
BEGIN
    -- A list is a row of numbers with only blanks and commas between them. The ; ends the last.
    FOR token IN
        SELECT parts[1] FROM regexp_matches(lower(pasted) || ';',
            E'(?:(?<![0-9a-z])-[0-9]|[0-9a-z])(?:[0-9a-z]|[.][0-9])*|[^ \\t-\\r]', 'g') AS parts
    LOOP
        IF token ~ '^-?(?:[0-9]+|[0-9a-f]{2}|0x[0-9a-f]+)$' THEN
            words := array_append(words, token);
        ELSIF token = ',' THEN
            punctuated := punctuated OR cardinality(words) % 12 <> 0;
        ELSE
            IF cardinality(words) = 12 THEN
                ids := ids || objectid_plain_byte_list(words, punctuated);
            END IF;
            words := '{}';
            punctuated := token = '[';
        END IF;
    END LOOP;
    RETURN (SELECT decode(min(id), 'hex') FROM unnest(ids) AS id HAVING count(DISTINCT id) = 1);
END
$$;

-- ---- Making ids

-- A sequence, unlike a setting, does not step back with a transaction.
CREATE SEQUENCE objectid_plain_counter MINVALUE 0 CACHE 1000;
GRANT USAGE ON SEQUENCE objectid_plain_counter TO PUBLIC;
DO $$ BEGIN PERFORM setval('objectid_plain_counter', floor(random() * 2 ^ 24)::bigint); END $$;

-- Each session draws a random value, and the counter carries into it.
CREATE FUNCTION objectid_new() RETURNS objectid_bytes
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    counter CONSTANT bigint := nextval('objectid_plain_counter');
    random_value CONSTANT text := coalesce(
        nullif(current_setting('objectid_plain.random_value', true), ''),
        set_config('objectid_plain.random_value', right(gen_random_uuid()::text, 10), false));
BEGIN
    RETURN substr(int8send(floor(date_part('epoch', clock_timestamp()))::bigint), 5)
        || substr(int8send(('x' || random_value)::bit(40)::bigint + (counter >> 24)), 4)
        || substr(int8send(counter), 6);
END
$$;

-- ---- Time

CREATE FUNCTION objectid_time(objectid_bytes) RETURNS timestamptz
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT to_timestamp(('x' || encode($1, 'hex'))::bit(32)::bigint)
$$;

-- A double has no room for the last microsecond of a second, so the fraction is cut off first.
CREATE FUNCTION objectid_plain_second(timestamptz) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT date_part('epoch', date_trunc('second', $1 AT TIME ZONE 'UTC'))
$$;

CREATE FUNCTION objectid_first_at(timestamptz) RETURNS objectid_bytes
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    IF objectid_plain_second($1) NOT BETWEEN 0 AND 4294967295 THEN
        RAISE datetime_field_overflow
        USING MESSAGE = format('timestamp out of range for type objectid: "%s"', $1),
              DETAIL = 'An ObjectId holds only times from 1970 to 2106-02-07 06:28:15 UTC.';
    END IF;
    RETURN substr(int8send(objectid_plain_second($1)::bigint), 5) || int8send(0);
END
$$;

CREATE FUNCTION objectid_last_at(timestamptz) RETURNS objectid_bytes
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT (substr(objectid_first_at($1), 1, 4) || int8send(-1))::objectid_bytes
$$;

-- The last 8 bytes of a new id do not depend on its second to be unique.
CREATE FUNCTION objectid_new_at(timestamptz) RETURNS objectid_bytes
LANGUAGE sql VOLATILE STRICT SET search_path FROM CURRENT AS $$
    SELECT (substr(objectid_first_at($1), 1, 4) || substr(objectid_new(), 5))::objectid_bytes
$$;

-- The lowest or highest id of a half-open period. An empty one has its lowest above its highest.
CREATE FUNCTION objectid_plain_bound(timestamptz, timestamptz, highest boolean) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    beyond CONSTANT timestamptz := to_timestamp(4294967296);
    first_second double precision := objectid_plain_second(
        least(greatest($1, 'epoch'), beyond) + interval '999999 microseconds');
    last_second double precision := objectid_plain_second(
        least(greatest($2, 'epoch'), beyond) - interval '1 microsecond');
BEGIN
    IF first_second > last_second THEN
        first_second := 4294967295;
        last_second := 0;
    END IF;
    RETURN CASE WHEN highest THEN objectid_last_at(to_timestamp(last_second))
                ELSE objectid_first_at(to_timestamp(first_second)) END;
END
$$;

-- To reach an index this must be inlined, so it can be neither STRICT nor keep a search path.
DO $$ BEGIN EXECUTE format(
    'CREATE FUNCTION objectid_created_between(objectid_bytes, timestamptz, timestamptz)
     RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE AS %L',
    format('SELECT $1 >= %1$I.objectid_plain_bound($2, $3, false)
               AND $1 <= %1$I.objectid_plain_bound($2, $3, true)', current_schema()));
END $$;

-- ---- UUIDs

CREATE FUNCTION objectid_to_uuid(id objectid_bytes, mapping text DEFAULT 'uuid') RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    hex CONSTANT text := encode(id, 'hex');
BEGIN
    CASE mapping
    WHEN 'uuid' THEN
        RETURN lpad(to_hex(('x' || hex)::bit(32)::bigint * 1000), 12, '0')
            || '7' || substr(hex, 9, 3)
            || to_hex((B'10' || ('x' || substr(hex, 12))::bit(62))::bit(64)::bigint);
    WHEN 'uuid-zeros-after' THEN RETURN hex || '00000000';
    WHEN 'uuid-zeros-before' THEN RETURN '00000000' || hex;
    ELSE RAISE invalid_parameter_value
        USING MESSAGE = 'the UUID mappings are uuid, uuid-zeros-after and uuid-zeros-before';
    END CASE;
END
$$;

CREATE FUNCTION objectid_from_uuid(uuid uuid, mapping text DEFAULT 'uuid') RETURNS objectid_bytes
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    hex CONSTANT text := replace(uuid::text, '-', '');
    id CONSTANT bytea := decode(CASE mapping
        WHEN 'uuid-zeros-after' THEN left(hex, 24)
        WHEN 'uuid-zeros-before' THEN right(hex, 24)
        ELSE right(lpad(to_hex(('x' || hex)::bit(48)::bigint / 1000), 16, '0'), 8)
            || substr(hex, 14, 3)
            || lpad(to_hex((('x' || right(hex, 16))::bit(64) << 2)::bit(52)::bigint), 13, '0')
        END, 'hex');
BEGIN
    -- Mapping it forward again checks every bit that was dropped.
    IF objectid_to_uuid(id, mapping) <> uuid THEN
        RAISE invalid_parameter_value USING MESSAGE = 'no ObjectId maps to this UUID';
    END IF;
    RETURN id;
END
$$;

-- ---- Literals. The server prefers text for them, so these read objectid_time('507f...') as hex.

CREATE FUNCTION objectid_hex(text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT objectid_hex(objectid($1))
$$;

CREATE FUNCTION objectid_time(text) RETURNS timestamptz
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT objectid_time(objectid($1))
$$;

CREATE FUNCTION objectid_to_uuid(id text, mapping text DEFAULT 'uuid') RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT objectid_to_uuid(objectid(id), mapping)
$$;

-- ---- Removal

-- Drops all of the above. It fails, and drops nothing, while a column or view still uses any of it.
CREATE PROCEDURE objectid_plain_remove() LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    DROP ROUTINE objectid_hex(text), objectid_time(text), objectid_to_uuid(text, text);
    DROP ROUTINE objectid(text), objectid_is_valid, objectid_hex, objectid_extract, objectid_new,
        objectid_new_at, objectid_time, objectid_first_at, objectid_last_at, objectid_created_between,
        objectid_to_uuid, objectid_from_uuid, objectid_plain_byte_list, objectid_plain_second,
        objectid_plain_bound, objectid_plain_remove;
    DROP SEQUENCE objectid_plain_counter;
    DROP DOMAIN objectid_bytes;
END
$$;
