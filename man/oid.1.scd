oid(1) "objectid"

# NAME

oid - make, read and find MongoDB ObjectIds

# SYNOPSIS

*oid* _COMMAND_ [_OPTION_]... [_ARGUMENT_]...

*oid* *--help* | *--version*

# DESCRIPTION

An ObjectId is 12 bytes, written as 24 hex digits: 4 of Unix seconds, 5 that are
random for each process, and 3 of a counter. *oid* makes and reads them, finds
them in text, audits and converts them in MongoDB's exports and dumps, and keeps
collections by MongoDB's rules for \_id.

Results go to stdout and messages to stderr.

; scripts/generate-help.py writes the lines from here to the next comment.
# ARGUMENTS

FORM is hex, shell (ObjectId('...')), json ({"$oid":"..."}), uuid (version 7),
uuid-zeros-after, uuid-zeros-before, base64 (URL-safe) or raw (12 bytes each).

TIME is an ISO 8601 date or time (2024-03, 2024-03-05, 2024-03-05T14:30+01:00),
Unix seconds (9 or 10 digits, or any after @), now, or a span such as '7d ago'
(s, m, h, d, w). With no offset it is UTC, unless --zone is given.

An ID is any text that holds one id, such as ObjectId('...') or a URL. With no
ID, each line of stdin is one. A bad one is reported, and the rest go on.

A SOURCE is Extended JSON, a shell or Python print-out, CSV, a .bson file, or a
mongodump folder or archive. It may be gzipped, and - is stdin.

Arguments are JSON or shell syntax. A FILTER that is only ObjectId(...) means
that \_id. A file knows equality, $eq $ne $gt $gte $lt $lte $in $nin $type and
$exists; a server knows all its own operators.

# COMMANDS

## oid new [OPTION]...

Print new ids, one a line.

*-n*, *--count* _COUNT_
	how many to print, 1 by default

*--at* _TIME_
	stamp them with this time, not the clock's

*--ordered*
	make each greater than the last

*-f*, *--format* _FORM_
	hex by default

*-z*, *--zone* _ZONE_
	a zone such as Europe/Paris, +02:00 or local

*-h*, *--help*
	show this help

```
oid new
oid new -n 3 --format shell
oid new --at '7d ago'
```

## oid inspect [OPTION]... [ID]...

Show each id's time, age, random value and counter.

*-j*, *--json*
	print a line of JSON for each

*--legacy*
	add the old reading, as machine and pid

*-z*, *--zone* _ZONE_
	a zone such as Europe/Paris, +02:00 or local

*-h*, *--help*
	show this help

```
oid inspect 507f1f77bcf86cd799439011
oid new -n 3 | oid inspect --json
```

## oid time [OPTION]... [ID]...

Print when each id was made, in UTC unless --zone is given.

*-u*, *--unix*
	print Unix seconds

*-z*, *--zone* _ZONE_
	a zone such as Europe/Paris, +02:00 or local

*-h*, *--help*
	show this help

```
oid time 507f1f77bcf86cd799439011
oid time --zone Europe/Paris "ObjectId('507f1f77bcf86cd799439011')"
oid scan mongod.log | oid time --unix
```

## oid range [OPTION]...

Print the bounds of the ids made in a period, as FIRST<tab>END. An id is in the
range if FIRST <= id < END. Without --to, the range has no end: hex shows the
greatest id, and --split shares out the time until now.

*--from* _TIME_
	the start, 1970 by default

*--to* _TIME_
	the end, which is left out

*--split* _N_
	print N ranges, with no gap or overlap

*-f*, *--format* _SYNTAX_
	hex, mongo (for mongoexport --query), shell or sql

*-z*, *--zone* _ZONE_
	a zone such as Europe/Paris, +02:00 or local

*-h*, *--help*
	show this help

```
oid range --from 2024-03 --to 2024-04
oid range --from '7d ago' --format shell
oid range --from 2020-01-01 --split 8 --format mongo
```

## oid convert [OPTION]... [ID]...

Print each id in another form.

*--from* _FORM_
	needed for UUID, base64 and raw input

*--to* _FORM_
	hex by default

*-h*, *--help*
	show this help

```
oid convert --to uuid 507f1f77bcf86cd799439011
oid convert --from base64 UH8fd7z4bNeZQ5AR
```

## oid check [OPTION]... [ID]...

Print nothing if each ID is exactly 24 hex digits. Otherwise give each cause and
its position, counted from 1, and exit with 1. With no ID, each line of stdin
is one.

*-h*, *--help*
	show this help

```
oid check 507f1f77bcf86cd799439011 && echo valid
oid scan mongod.log | oid check
```

## oid scan [OPTION]... [FILE]...

Print every id in the text, in lower case, one a line. An id is a run of exactly
24 hex digits with no letter or digit on either side. A FILE may be gzipped.
With no FILE, or with -, read stdin. Exit with 1 if there is no id.

*-c*, *--count*
	print only how many there are; with -H, per file

*-u*, *--unique*
	take each id only the first time

*--since* _TIME_
	take only ids made at or after this time

*--until* _TIME_
	take only ids made before this time

*-a*, *--annotate*
	copy the text, with each id's time after it

*--histogram*
	draw the ids over time, in UTC

*-n*, *--line-number*
	put the line's number before each id

*-H*, *--with-filename*
	put the file's name before each id

*-z*, *--zone* _ZONE_
	a zone such as Europe/Paris, +02:00 or local

*-h*, *--help*
	show this help

```
oid scan mongod.log
oid scan --unique --since 2022-01 mongod.log
tail mongod.log | oid scan --annotate
```

## oid audit [OPTION]... SOURCE...

Check each collection for duplicate \_ids, ids stored as strings, fields that mix
the two, and implausible times. Exit with 1 if there are any.

A SOURCE is Extended JSON, a shell or Python print-out, CSV, a .bson file, or a
mongodump folder or archive. It may be gzipped, and - is stdin.
It may also be a mongodb:// URI or a file of 'oid insert', which are only read.

*-j*, *--json*
	print the report as JSON

*-c*, *--collection* _NAME_
	only NAME or DATABASE.NAME; may be repeated

*--as-one*
	treat all the sources as one collection

*-h*, *--help*
	show this help

```
oid audit dump.archive.gz
oid audit --json users.csv
oid audit --as-one --collection users dump dump.archive
```

## oid rewrite [OPTION]... [SOURCE]

Print the documents with their ids converted, and all else as it is. Without
\--field, every ObjectId is converted. In a named field, a value that cannot be
converted stays, is reported, and makes the exit status 1. A null just stays.

KIND is objectid, hex, uuid, uuid-zeros-after, uuid-zeros-before or base64.

*--to* _KIND_
	what the ids become; objectid needs --field

*--field* _PATH_
	a dotted path, through arrays; may be repeated

*--from* _KIND_
	read only this kind; needed for base64

*-c*, *--collection* _NAME_
	the one to take from a dump

*-o*, *--output* _STYLE_
	jsonl (the default), canonical, shell or bson

*-h*, *--help*
	show this help

```
oid rewrite users.bson --to hex
oid rewrite users.csv --to objectid --field legacy_ref
oid rewrite dump --collection users --to uuid --output bson > uuid.bson
```

## oid insert [OPTION]... COLLECTION [DOCUMENT_OR_ARRAY]

Insert documents from the argument, from --file, or from stdin. One without an
\_id gets a new ObjectId. A duplicate \_id is refused, and ends the insert unless
\--unordered is given.

*-d*, *--db* _DB_
	a file or a mongodb:// URI; else $OID\_DB, else oid.db

*-f*, *--file* _SOURCE_
	read the documents from here

*-c*, *--collection* _NAME_
	the one to take from a dump, if not COLLECTION

*--unordered*
	go on after a refused document

*-q*, *--quiet*
	leave the ids out of the result

*-h*, *--help*
	show this help

```
oid insert users '[{name: "Alice"}, {name: "Bob"}]'
oid insert users --quiet --file dump.archive.gz
```

## oid find [OPTION]... COLLECTION [FILTER]

Print the matching documents, one a line, in \_id order. For ObjectIds, that is
about the order of creation.

*-d*, *--db* _DB_
	a file or a mongodb:// URI; else $OID\_DB, else oid.db

*--sort* _1|-1_
	rising, which is the default, or falling

*-n*, *--limit* _N_
	at most this many; 0 means no limit

*--since* _TIME_
	only ObjectIds made at or after this time

*--until* _TIME_
	only ObjectIds made before this time

*-c*, *--count*
	print only how many match

*-o*, *--output* _STYLE_
	jsonl (the default), canonical, shell or bson

*-z*, *--zone* _ZONE_
	a zone such as Europe/Paris, +02:00 or local

*-h*, *--help*
	show this help

```
oid find users "ObjectId('512dbc7ee2eff533dd45da8c')"
oid find users '{name: "Alice"}' --output shell
oid find users --since 2022-01 --sort -1 --limit 5
```

## oid update [OPTION]... COLLECTION FILTER UPDATE

Apply $set and $unset to the first matching document. Its \_id cannot change.

*-d*, *--db* _DB_
	a file or a mongodb:// URI; else $OID\_DB, else oid.db

*-h*, *--help*
	show this help

```
oid update users '{name: "Alice"}' '{$set: {age: 30}}'
```

## oid replace [OPTION]... COLLECTION FILTER DOCUMENT

Replace the first matching document. It keeps its \_id.

*-d*, *--db* _DB_
	a file or a mongodb:// URI; else $OID\_DB, else oid.db

*-h*, *--help*
	show this help

```
oid replace users '{name: "Alice"}' '{name: "Alicia"}'
```

## oid delete [OPTION]... COLLECTION FILTER

Delete the first matching document.

*-d*, *--db* _DB_
	a file or a mongodb:// URI; else $OID\_DB, else oid.db

*--many*
	delete all that match

*-h*, *--help*
	show this help

```
oid delete users "ObjectId('512dbc7ee2eff533dd45da8c')"
oid delete users '{active: false}' --many
```
; The end of the written lines.

# ENVIRONMENT

*OID_DB*
	The file or mongodb:// URI to use when *--db* is not given.

*OID_PASSWORD*
	The password for a URI that has a user and no password.

*OBJECTID_KERNEL*
	The vector code to use: avx2, ssse3, neon or portable.

*NO_COLOR*
	Turns off colour on a terminal.

*TZDIR*
	Where the time zone database is.

# EXIT STATUS

*0*
	Done.

*1*
	The answer is no: a bad id, no id found, an audit finding, a refused write.

*2*
	A wrong call, or input or output that failed.

# SEE ALSO

*objectid*(3), *uuidgen*(1), *mongoexport*(1), *mongodump*(1)
