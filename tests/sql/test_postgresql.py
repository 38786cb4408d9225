"""The extension and the plain SQL file, on the server that the argument names."""
import functools
import hashlib
import json
import random
import re
import sys
from pathlib import Path

import postgresql
import tap
from tap import same

WHICH = sys.argv[1]
ID = "507f1f77bcf86cd799439011"
PLAIN = (tap.ROOT / "extensions/postgresql/objectid-plain.sql").read_text()
TYPES = {"native": "objectid", "plain": "objectid_bytes"}


@functools.cache
def server(*settings):
    """A server with the databases native and plain, both set up by a user without privileges."""
    started = postgresql.server(WHICH, *settings)
    started.sql("CREATE ROLE owner; CREATE DATABASE native OWNER owner;"
                "CREATE DATABASE plain OWNER owner;")
    started.sql("SET ROLE owner; CREATE EXTENSION objectid", "native")
    started.sql(f"SET ROLE owner; BEGIN; {PLAIN} COMMIT", "plain")
    return started


def sql(script, database="native"):
    return server().sql(script, database)


def version():
    return int(sql("SHOW server_version_num")[0]) // 10000


def plan_of(query, setup="", database="native"):
    return "\n".join(sql(f"{setup}; EXPLAIN (COSTS OFF) {query}", database))


def holds(text, *parts):
    assert all(part in text for part in parts), f"{parts} in\n{text}"


@functools.cache
def hours(database):
    """A table with an id for each hour from 2000 to 2010."""
    sql("""CREATE TABLE hours AS SELECT objectid_last_at(hour) AS id, hour
           FROM generate_series('2000-01-01Z'::timestamptz, '2010-01-01Z', '1 hour') AS hour;
           ALTER TABLE hours ADD PRIMARY KEY (id); VACUUM ANALYZE hours""", database)
    return "hours"


def check_regression(run):
    installation = postgresql.installation(WHICH)
    try:
        run(*installation.make_command("installcheck"))
    except AssertionError as failure:
        differences = installation.build / "regression.diffs"
        raise AssertionError(differences.read_text() if differences.exists() else failure) from None


def test_pg_regress():
    check_regression(server().run)


def test_pg_regress_under_pg_virtualenv():
    installation = postgresql.installation(WHICH)
    if not installation.bin.startswith(f"{installation.root}/usr/lib/postgresql/"):
        raise tap.Skip("needs Debian's PostgreSQL")
    version = re.search(r"\d+", postgresql.run(installation.pg_config, "--version"))[0]
    check_regression(functools.partial(postgresql.run, "pg_virtualenv", "-t", "-v", version,
                                       "-o", f"extension_destdir={installation.root}"))


def test_nothing_exported_can_clash_with_the_server():
    module = postgresql.installation(WHICH).build / "objectid.so"
    names = postgresql.run("nm", "-Dj", "--defined-only", module)
    same([name for name in names.split() if not re.match("(pg_finfo_)?objectid_pg_", name)],
         ["Pg_magic_func"])


def test_copy_reads_mongoexport_and_round_trips_in_binary():
    Path("ids.csv").write_text(f"_id,friends\r\nObjectId({ID}),{{{ID.upper()}}}\r\n,\r\n")
    same(sql(r"""CREATE TEMP TABLE copied (id objectid, friends objectid[]);
                 \copy copied FROM ids.csv CSV HEADER
                 \copy copied TO ids.bin BINARY
                 \copy copied FROM ids.bin BINARY
                 TABLE copied"""), [f"{ID}|{{{ID}}}", "|"] * 2)
    assert b"\0\0\0\x0c" + bytes.fromhex(ID) in Path("ids.bin").read_bytes()


def test_input_errors_are_soft_from_16():
    if version() < 16:
        raise tap.Skip("this server has no soft errors")
    same(sql("SELECT sql_error_code FROM pg_input_error_info('xyz', 'objectid')"), ["22P02"])


def test_joins_hash_and_merge():
    # From 18, the planner would drop a plain join of a table with itself.
    join = f"SELECT count(*) FROM {hours('native')} JOIN (TABLE hours OFFSET 0) b USING (id)"
    for method, other in ("Hash", "merge"), ("Merge", "hash"):
        setup = f"SET enable_nestloop = off; SET enable_{other}join = off"
        holds(plan_of(join, setup), f"{method} Join")
        same(sql(f"{setup}; {join}"), ["87673"])


def test_hash_and_brin_indexes_and_hash_partitions_find_rows():
    query = "SELECT count(*) FROM copied WHERE id = objectid_last_at('2005-01-01Z')"
    fill = f"INSERT INTO copied SELECT id FROM {hours('native')}"
    for method in "hash", "brin":
        setup = f"""CREATE TEMP TABLE copied (id objectid); {fill};
                    CREATE INDEX by_id ON copied USING {method} (id); SET enable_seqscan = off"""
        holds(plan_of(query, setup), "by_id")
        same(sql(f"{setup}; {query}"), ["1"])
    same(sql("CREATE TEMP TABLE copied (id objectid) PARTITION BY HASH (id);" + "".join(
        f"CREATE TEMP TABLE part{n} PARTITION OF copied FOR VALUES WITH (MODULUS 2, REMAINDER {n});"
        for n in range(2)) + f"{fill}; {query}; SELECT count(*) / 1000 FROM part0"), ["1", "43"])


def test_every_index_class_that_the_server_can_have_is_there_and_valid():
    from_14 = ["objectid_bloom_ops|t", "objectid_minmax_multi_ops|t"] * (version() >= 14)
    same(sql("""SELECT opcname, amvalidate(oid) FROM pg_opclass
                WHERE opcintype = 'objectid'::regtype AND NOT opcdefault ORDER BY 1"""), from_14)


def brin_scans(id_of_n, index_class, conditions):
    """For each condition, how many rows it finds, and what share of the table's pages it reads.

    Half of the rows are there when the index is built, and half are summarised later."""
    if version() < 14:
        raise tap.Skip("this server has only the minmax kind of BRIN")
    insert = f"INSERT INTO ranged SELECT {id_of_n} FROM generate_series"
    pages, = sql(f"""
        DROP TABLE IF EXISTS ranged; CREATE TABLE ranged (id objectid); {insert}(1, 50000) AS n;
        CREATE INDEX ON ranged USING brin (id {index_class}) WITH (pages_per_range = 4);
        {insert}(50001, 100000) AS n; INSERT INTO ranged VALUES (NULL); VACUUM ANALYZE ranged;
        SELECT relpages FROM pg_class WHERE relname = 'ranged'""")
    for condition in conditions:
        query = f"SELECT * FROM ranged WHERE {condition}"
        plan = json.loads("".join(sql(
            f"SET enable_seqscan = off; EXPLAIN (ANALYZE, FORMAT JSON) {query}")))[0]["Plan"]
        same(plan["Node Type"], "Bitmap Heap Scan")
        same(plan["Actual Rows"], len(sql(f"SET enable_bitmapscan = off; {query}")))
        yield plan["Actual Rows"], plan["Lossy Heap Blocks"] / int(pages)


def test_minmax_multi_prunes_where_outliers_defeat_minmax():
    place = "CASE n % 100 WHEN 1 THEN 0 WHEN 2 THEN 9000000 ELSE 4000000 + n END::bigint"
    # Ids a second apart, ids that differ only in their counter, and ids across a second's end.
    for digits in ("to_hex(1500000000 + place) || left(md5(place::text), 16)",
                   "'507f1f77bcf86cd799' || lpad(to_hex(place), 6, '0')",
                   "CASE WHEN place < 4070010 THEN '507f1f77' ELSE '507f1f78' END"
                   " || lpad(to_hex(place - 4070010), 16, '0')"):
        id_of_n = digits.replace("place", place)
        low, high = sql(f"SELECT {id_of_n} FROM unnest(ARRAY[70005, 70050]) AS n")
        conditions = [f"id = '{low}'", f"id BETWEEN '{low}' AND '{high}'",
                      f"id > '{low}' AND id < '{high}'"]
        for index_class, prunes in ("objectid_minmax_multi_ops", True), ("", False):
            scans = list(brin_scans(id_of_n, index_class, conditions))
            same([(rows, share < 0.02) for rows, share in scans],
                 [(1, prunes), (46, prunes), (44, prunes)])


def test_bloom_prunes_ids_in_no_order():
    conditions = [f"id = objectid(left(md5('{n}'), 24))" for n in (7, 70000, 0)] + ["id IS NULL"]
    scans = list(brin_scans("left(md5(n::text), 24)",
                            "objectid_bloom_ops (n_distinct_per_range = 1000)", conditions))
    same([(rows, share < 0.05) for rows, share in scans],
         [(1, True), (1, True), (0, True), (1, True)])


def test_max_and_min_come_from_the_index():
    query = f"SELECT objectid_time(min(id)), objectid_time(max(id)) FROM {hours('native')}"
    holds(plan_of(query), "Scan using hours_pkey", "Scan Backward using hours_pkey")
    same(sql(query), ["2000-01-01 00:00:00+00|2010-01-01 00:00:00+00"])


def test_created_between_is_an_index_range():
    periods = ["'2005-01-01', '2005-01-02'", "now() - interval '1 day', now()",
               "'-infinity', '2000-01-02'"]
    for database in TYPES:
        for period in periods + ["(SELECT now()), 'infinity'"] * (database == "native"):
            plan = plan_of(f"SELECT * FROM public.{hours(database)} "
                           f"WHERE public.objectid_created_between(id, {period})",
                           "SET search_path = ''", database)
            assert re.search(r"Index Cond: .*>=.* AND .*<=", plan), plan
    estimate = sql("EXPLAIN SELECT * FROM hours WHERE objectid_created_between(id, "
                   "'2005-01-01', '2006-01-01')")[0]
    assert 7500 < int(re.search(r"rows=(\d+)", estimate)[1]) < 10000, estimate


def test_created_between_evaluates_a_volatile_argument_once():
    same(sql("""CREATE TEMP SEQUENCE calls;
                SELECT objectid_created_between(objectid_new(), to_timestamp(nextval('calls')),
                                                'infinity'), currval('calls')"""), ["t|1"])


def test_created_between_prunes_partitions():
    for database, id_type in TYPES.items():
        setup = f"CREATE TEMP TABLE events (id {id_type}) PARTITION BY RANGE (id);" + "".join(
            f"""CREATE TEMP TABLE y{year} PARTITION OF events
                FOR VALUES FROM (objectid_first_at('{year}-01-01Z'))
                TO (objectid_first_at('{year + 1}-01-01Z'));"""
            for year in range(2020, 2024))
        for period, years in (("'2021-01-01', '2022-01-01'", ["2021"]),
                              ("'2021-01-01', '2022-01-01 00:00:00.1'", ["2021", "2022"]),
                              ("'2022-06-01', 'infinity'", ["2022", "2023"]),
                              ("'2023-06-01', now()", ["2023"]),
                              ("'2200-01-01', 'infinity'", [])):
            plan = plan_of(f"SELECT * FROM events WHERE objectid_created_between(id, {period})",
                           setup, database)
            same(re.findall(r"Scan on y(\d+)", plan), years)


EDGE_TIMES = """(SELECT second + fraction AS time
    FROM unnest('{-infinity, 1000-01-01 BC, epoch, 1999-12-31 23:59:59Z, 2012-10-17 21:13:27Z,
                  2106-02-07 06:28:15Z, 2106-02-07 06:28:16Z, 294276-12-30Z, infinity,
                  NULL}'::timestamptz[]) AS second,
         unnest('{-1s, -0.000001s, 0s, 0.000001s, 0.999999s, 1s}'::interval[]) AS fraction)"""


def test_created_between_agrees_with_objectid_time():
    ids = [f"{second:08x}{tail}" for second in (0, 1, 946684799, 1350508407, 2**32 - 1)
           for tail in ("0" * 16, "f" * 16)]
    # A volatile argument keeps the planner from rewriting the call.
    for database, id in ("native", "id"), ("native", "pg_temp.volatile(id)"), ("plain", "id"):
        same(sql(f"""
            CREATE FUNCTION pg_temp.volatile(anyelement) RETURNS anyelement LANGUAGE plpgsql
                AS 'BEGIN RETURN $1; END';
            SELECT count(*), count(*) FILTER (WHERE
                objectid_created_between({id}, a.time, b.time)
                IS DISTINCT FROM CASE WHEN num_nulls(id, a.time, b.time) = 0
                    THEN objectid_time(id) >= a.time AND objectid_time(id) < b.time END)
            FROM (SELECT objectid(unnest(ARRAY{ids} || NULL::text)) AS id OFFSET 0) ids,
                 {EDGE_TIMES} a, {EDGE_TIMES} b""", database), ["39600|0"])


def check_no_repeats(running, database):
    running.sql(f"CREATE TABLE made (id {TYPES[database]} PRIMARY KEY DEFAULT objectid_new(), "
                "n int)", database)
    Path("insert.sql").write_text("INSERT INTO made (n) SELECT generate_series(1, 200)")
    for connections in [], ["--connect"]:
        running.run("pgbench", "-n", "-c8", "-j2", "-t20", "-finsert.sql", *connections, database)
    same(running.sql("SELECT count(*), count(DISTINCT substr(id::bytea, 5, 5)) >= 168 FROM made",
                     database), ["64000|t"])


def check_parallel_workers(running):
    count, distinct, processes = running.sql("""
        CREATE TABLE source WITH (parallel_workers = 4) AS SELECT generate_series(1, 300000);
        SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
        SET max_parallel_workers_per_gather = 4;
        SELECT objectid_new() AS first \\gset
        CREATE TABLE by_workers AS SELECT objectid_new() AS id FROM source;
        SELECT count(*), count(DISTINCT id), count(DISTINCT substr(id::text, 9, 10)) FROM by_workers
        """, "native")[0].split("|")
    same((count, distinct), ("300000", "300000"))
    assert int(processes) > 1, "no worker made an id"


def test_new_ids_never_repeat_across_backends_and_workers():
    for running in server(), server("shared_preload_libraries=objectid"):
        check_no_repeats(running, "native")
        check_parallel_workers(running)


def test_plain_ids_never_repeat_across_sessions_or_rollbacks():
    check_no_repeats(server(), "plain")
    *ids, age = sql("SELECT objectid_new();" + "BEGIN; SELECT objectid_new(); ROLLBACK;" * 3 +
                    "SELECT now() - objectid_time(objectid_new()) < '2s'", "plain")
    first, *rest = (int(id[10:], 16) for id in ids)
    same((rest, age), ([first + 1, first + 2, first + 3], "t"))


def test_ids_made_for_one_time_never_repeat_across_sessions():
    Path("backfill.sql").write_text("INSERT INTO backfilled SELECT objectid_new_at('2020-01-01Z') "
                                    "FROM generate_series(1, 500)")
    for database, id_type in TYPES.items():
        sql(f"CREATE TABLE backfilled (id {id_type} PRIMARY KEY)", database)
        server().run("pgbench", "-n", "-c4", "-j2", "-t10", "-fbackfill.sql", "--connect", database)
        same(sql("SELECT objectid_time(id), count(*) FROM backfilled GROUP BY 1", database),
             ["2020-01-01 00:00:00+00|20000"])


def test_ids_made_for_one_time_outlast_the_counter():
    same(sql("""CREATE TEMP VIEW made AS SELECT objectid_new_at('2020-01-01Z') AS id;
                CREATE TEMP TABLE lap AS TABLE made;
                SELECT count(objectid_new_at('2020-01-01Z'))
                FROM generate_series(1, 4095), generate_series(1, 4097) AS b;
                SELECT right(made.id::text, 6) = right(lap.id::text, 6), made.id <> lap.id
                FROM made, lap"""), [str(2**24 - 1), "t|t"])
    # Stepping through 16 million would take the plain file minutes.
    first, _, again = sql("""
        SELECT objectid_new_at('2020-01-01Z');
        SELECT setval('objectid_plain_counter', currval('objectid_plain_counter') + 16777215);
        SELECT objectid_new_at('2020-01-01Z')""", "plain")
    assert first[-6:] == again[-6:] and first != again, (first, again)


def test_dump_and_restore_give_the_same_rows():
    for database, id_type in TYPES.items():
        sql(f"""CREATE TABLE dumped (
                    id {id_type} PRIMARY KEY DEFAULT objectid_new(), friends {id_type}[],
                    url text, linked {id_type} GENERATED ALWAYS AS (objectid_extract(url)) STORED,
                    CHECK (objectid_created_between(id, '2009-01-01Z', 'infinity')),
                    CHECK (objectid_from_uuid(objectid_to_uuid(id)) = id));
                INSERT INTO dumped (friends, url)
                SELECT ARRAY[objectid_new()], '/u/{ID}' FROM generate_series(1, 100)""", database)
        rows = sql("TABLE dumped ORDER BY id", database)
        same(len(rows), 100)
        server().run("pg_dump", "-Fc", "-f", "dump", database)
        server().run("createdb", f"{database}_restored")
        server().run("pg_restore", "--exit-on-error", "-d", f"{database}_restored", "dump")
        same(sql("TABLE dumped ORDER BY id", f"{database}_restored"), rows)


def pasted_texts(rng):
    """Ids and lists of bytes, among what may or may not be their boundaries."""
    marks = ["", " ", ",", ", ", "[", "]", "0x", "0X", "\\x", "\\n", "\\q", "\\x22", "\\x42", "%22",
             "%2", "\\u0022", "a", "z", "5", "-", ".", "_", "é", "\t", ";", "1.5", " 7 "]
    numbers = [lambda: f"{rng.randrange(256):02x}", lambda: f"{rng.randrange(258):#x}",
               lambda: str(rng.randrange(-130, 258)), lambda: str(rng.randrange(10, 100)),
               lambda: f"0X{rng.randrange(256):04X}", lambda: f"{rng.randrange(120):02}"]
    for _ in range(4000):
        number = rng.choice(numbers)
        row = rng.choice([" ", ",", ", ", "\n"]).join(
            number() for _ in range(rng.choice([11, 12, 12, 12])))
        pieces = rng.choices([ID, ID.upper(), ID[1:], "f" * 24, row, row], k=rng.choice([1, 1, 2]))
        yield "".join("".join(rng.choices(marks, k=rng.randrange(3))) + piece
                      for piece in [*pieces, ""])


def test_the_plain_file_gives_the_same_answers():
    rng = random.Random(5)
    spellings = (tap.ROOT / "tests/data/spellings.tsv").read_text().splitlines()
    texts = [line.split("\t")[0] for line in spellings] + list(pasted_texts(rng))
    texts += [f"{ID}\n", f"ObjectId({ID})", f"objectid({ID})", "٣" * 24, rf"\x{ID}",
              rf"\X{ID}", rf"\xObjectId({ID})", rf"ObjectId(\x{ID})"]
    ids = ["0" * 24, "f" * 24] + [rng.randbytes(12).hex() for _ in range(100)]
    calls = [f"{function}($text${text}$text$)" for text in texts
             for function in ("objectid_extract", "objectid_is_valid", "objectid")]
    calls += [f"objectid_{part}({spelling})" for id in [*ids, "twelve chars"]
              for part in ("time", "hex", "to_uuid")
              for spelling in (f"'{id}'", f"objectid('{id}')")]
    for mapping in "'uuid'", "'uuid-zeros-after'", "'uuid-zeros-before'", "'v4'", "NULL":
        for id in ids:
            uuid = f"objectid_to_uuid(objectid('{id}'), {mapping})"
            calls += [uuid, f"objectid_from_uuid({uuid}, {mapping})", f"objectid_from_uuid({uuid})",
                      f"objectid_from_uuid('{rng.randbytes(16).hex()}', {mapping})"]
    calls += [form.format(time) for form in ("objectid_first_at({})", "objectid_last_at({})",
                                             "objectid_time(objectid_new_at({}))")
              for time in sql(f"SELECT quote_nullable(time) FROM {EDGE_TIMES} times")]

    script = r"""CREATE FUNCTION pg_temp.answer(call text) RETURNS text LANGUAGE plpgsql AS $$
                 DECLARE answer text;
                 BEGIN EXECUTE 'SELECT ' || call INTO answer; RETURN replace(answer, '\x', '');
                 EXCEPTION WHEN data_exception THEN RETURN SQLSTATE;
                 END $$;"""
    script += "".join(f"SELECT pg_temp.answer($call${call}$call$);\n" for call in calls)
    native, plain = sql(script), sql(script, "plain")
    assert len(set(native)) > 800, len(set(native))
    same([case for case in zip(calls, native, plain, strict=True) if case[1] != case[2]], [])


def new_database(name, script):
    sql(f"CREATE DATABASE {name} OWNER owner")
    sql(f"SET ROLE owner; BEGIN; {script}; COMMIT", name)
    return name


def test_calls_of_the_plain_file_work_after_the_move_to_the_extension():
    moved = new_database("moved", PLAIN + rf"""
        CREATE DOMAIN key AS varchar(24);
        CREATE TABLE t (id objectid_bytes PRIMARY KEY, t text, v varchar, c char(30), n name,
                        k key, b bytea);
        INSERT INTO t VALUES ('\x{ID}', '{ID}', '{ID}', '{ID}', '{ID}', '{ID}', '\x{ID}')""")
    texts = ["t", "v", "c", "n", "k", f"'{ID}'", f"'ObjectId({ID})'", "NULL", "$1"]
    ids = ["id", "b", "objectid(t)", f"decode('{ID}', 'hex')"]
    calls = [form.format(argument) for arguments, forms in (
        (texts, ["objectid_hex(objectid({}))", "objectid_hex(objectid_extract({}))",
                 "objectid_is_valid({})"]),
        (texts + ids, ["objectid_hex({})", "objectid_time({})", "objectid_to_uuid({})",
                       "objectid_to_uuid({}, 'uuid-zeros-after')",
                       "objectid_to_uuid(mapping => 'uuid-zeros-before', id => {})"]),
        (ids + [rf"'\x{ID}'", "NULL"],
         ["objectid_created_between({}, '2012-01-01', '2013-01-01')", "id = {}", "{} < id",
          "id IN ({}, NULL)", "id = ANY (ARRAY[b, {}])", "objectid_hex(coalesce({}, id))"]),
    ) for argument in arguments for form in forms]
    script = "".join(
        f"PREPARE call AS SELECT {call} FROM t;"
        f"EXECUTE call {f'({ID!r})' * ('$1' in call)}; DEALLOCATE call;" for call in calls)
    before = sql(script, moved)
    sql("""CREATE SCHEMA native; CREATE EXTENSION objectid SCHEMA native;
           ALTER TABLE t ALTER id TYPE native.objectid; CALL objectid_plain_remove();
           ALTER EXTENSION objectid SET SCHEMA public""", moved)
    same([case for case in zip(calls, before, sql(script, moved), strict=True)
          if case[1] != case[2]], [])
    holds(plan_of("SELECT * FROM t WHERE id = (SELECT b FROM t)", "SET enable_seqscan = off",
                  moved), "Index Cond")


def test_every_string_type_casts_both_ways_on_assignment():
    for string in "text", "varchar", "varchar(24)", "char(24)", "char(30)", "name", "pg_temp.key":
        same(sql(f"""
            CREATE DOMAIN pg_temp.key AS varchar(24);
            CREATE TEMP TABLE strings (id {string}); INSERT INTO strings VALUES ('{ID.upper()}');
            CREATE TEMP TABLE ids (id objectid, list objectid[]);
            INSERT INTO ids SELECT id, ARRAY[id] FROM strings;
            PREPARE bound ({string}) AS UPDATE ids SET id = $1; EXECUTE bound ('{ID}');
            TABLE ids;
            INSERT INTO strings SELECT id FROM ids;
            ALTER TABLE strings ALTER id TYPE objectid; TABLE strings;
            ALTER TABLE strings ALTER id TYPE {string}; SELECT DISTINCT id::text FROM strings
            """), [f"{ID}|{{{ID}}}", ID, ID, ID])


def test_calls_that_the_first_version_resolved_are_not_ambiguous():
    old = new_database("first_version", "CREATE EXTENSION objectid VERSION '1.0'")
    document = f"""'{{"$oid": "{ID}"}}'"""
    script = f"""
        CREATE DOMAIN pg_temp.document AS jsonb;
        PREPARE untyped AS SELECT objectid($1), $2::objectid[];
        EXECUTE untyped ('{ID}', '{{{ID}}}');
        SELECT objectid('{ID}'), objectid(NULL), objectid('{ID}'::varchar), objectid('{ID}'::name),
               objectid({document}::jsonb), objectid({document}::pg_temp.document),
               ARRAY[{document}::jsonb]::objectid[], (SELECT ARRAY[{document}::jsonb])::objectid[],
               '{ID}'::objectid = ANY ('{{{ID}}}'), ARRAY[objectid('{ID}')] || '{{{ID}}}',
               to_json(ARRAY[objectid('{ID}')]), to_jsonb(objectid('{ID}'))"""
    same(sql(script), sql(script, old))


def test_a_released_script_never_changes():
    script = tap.ROOT / "extensions/postgresql/sql/objectid--1.0.sql"
    same(hashlib.sha256(script.read_bytes()).hexdigest(),
         "66c5a1018ea07e34e28f4ae96e55adc4e1e3714f55869d7fa3b47edf66022ab4")


MEMBERS = """
    SELECT extversion, pg_describe_object(classid, objid, 0), castcontext, castfunc::regprocedure,
           CASE WHEN prokind = 'f' THEN pg_get_functiondef(objid) END
    FROM pg_extension JOIN pg_depend ON refobjid = pg_extension.oid AND deptype = 'e'
    LEFT JOIN pg_proc ON classid = pg_proc.tableoid AND objid = pg_proc.oid
    LEFT JOIN pg_cast ON classid = pg_cast.tableoid AND objid = pg_cast.oid
    WHERE extname = 'objectid' ORDER BY 2"""


def test_a_database_filled_under_the_first_version_is_updated_whole():
    updated = new_database("updated", f"""
        CREATE EXTENSION objectid VERSION '1.0';
        CREATE TABLE users (id objectid PRIMARY KEY DEFAULT objectid_new(), hex varchar(24),
                            bytes bytea, copy objectid GENERATED ALWAYS AS (bytes::objectid) STORED,
                            boss objectid REFERENCES users, fixed char(24));
        INSERT INTO users (id, hex, bytes, boss, fixed)
        SELECT hex, hex, decode(hex, 'hex'), hex, hex
        FROM generate_series(1, 2000) AS n, left(md5(n::text), 24) AS hex;
        CREATE INDEX ON users USING hash (id);
        CREATE INDEX ON users USING brin (boss);
        CREATE INDEX ON users (objectid_time(id));
        CREATE INDEX ON users ((hex::objectid));
        CREATE INDEX ON users ((fixed::objectid));
        CREATE INDEX ON users ((bytes::objectid));
        CREATE VIEW seen AS
        SELECT id, objectid_to_uuid(id), objectid_time('{ID}'), hex::objectid AS from_hex,
               bytes::objectid AS from_bytes, id::varchar AS digits, copy
        FROM users WHERE objectid_created_between(id, '2000-01-01Z', 'infinity')""")
    lookups = ["id = 'c4ca4238a0b923820dcc509a'", "boss = 'c4ca4238a0b923820dcc509a'",
               "objectid_time(id) = to_timestamp(x'c4ca4238'::bigint)",
               "hex::objectid = 'c4ca4238a0b923820dcc509a'",
               "fixed::objectid = 'c4ca4238a0b923820dcc509a'",
               "bytes::objectid = 'c4ca4238a0b923820dcc509a'"]
    rows = sql("TABLE seen ORDER BY id", updated)
    assert len(rows) > 1000, len(rows)

    sql("SET ROLE owner; ALTER EXTENSION objectid UPDATE", updated)
    same(sql("SELECT extversion FROM pg_extension WHERE extname = 'objectid'", updated), ["1.1"])
    same(sql(MEMBERS, updated), sql(MEMBERS))
    same(sql("TABLE seen ORDER BY id", updated), rows)
    for lookup in lookups:
        query = f"SELECT objectid_hex(hex) FROM users WHERE {lookup}"
        holds(plan_of(query, "SET enable_seqscan = off", updated), "Index Cond")
        same(sql(f"SET enable_seqscan = off; {query}", updated), ["c4ca4238a0b923820dcc509a"])

    server().run("pg_dump", "-Fc", "-f", "dump", updated)
    server().run("createdb", "updated_restored")
    server().run("pg_restore", "--exit-on-error", "-d", "updated_restored", "dump")
    same(sql("TABLE seen ORDER BY id", "updated_restored"), rows)


tap.run(tap.functions_in(globals()))
