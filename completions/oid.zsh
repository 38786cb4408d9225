#compdef oid
# Written by scripts/generate-help.py from oid's --help.

if ((CURRENT == 2)); then
    local -a commands=(
        'new:make ids'
        'inspect:show the parts of ids'
        'time:print when ids were made'
        'range:turn a period into bounds for a query'
        'convert:print ids as UUIDs, base64, JSON and more'
        'check:check that texts are exactly ids'
        'scan:find ids in logs and other text'
        'audit:check a dump or a database for bad ids'
        'rewrite:convert the ids in documents'
        'insert:add documents to a collection, in a file or on a server'
        'find:print a collection'\''s documents'
        'update:change fields of a document'
        'replace:replace a document'
        'delete:remove documents'
    )
    _describe command commands
    return
fi

local context state state_descr line
local -A opt_args
shift words
((CURRENT--))
case $words[1] in
new)
    _arguments -s \
        '*: :->words' \
        '*-n[how many to print, 1 by default]:COUNT: ' \
        '*--count=[how many to print, 1 by default]:COUNT: ' \
        '*--at=[stamp them with this time, not the clock'\''s]:TIME: ' \
        '*--ordered[make each greater than the last]' \
        '*-f[hex by default]:FORM:(hex shell json uuid uuid-zeros-after uuid-zeros-before base64 raw)' \
        '*--format=[hex by default]:FORM:(hex shell json uuid uuid-zeros-after uuid-zeros-before base64 raw)' \
        '*-z[a zone such as Europe/Paris, +02:00 or local]:ZONE: ' \
        '*--zone=[a zone such as Europe/Paris, +02:00 or local]:ZONE: ' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
inspect)
    _arguments -s \
        '*: :->words' \
        '*-j[print a line of JSON for each]' \
        '*--json[print a line of JSON for each]' \
        '*--legacy[add the old reading, as machine and pid]' \
        '*-z[a zone such as Europe/Paris, +02:00 or local]:ZONE: ' \
        '*--zone=[a zone such as Europe/Paris, +02:00 or local]:ZONE: ' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
time)
    _arguments -s \
        '*: :->words' \
        '*-u[print Unix seconds]' \
        '*--unix[print Unix seconds]' \
        '*-z[a zone such as Europe/Paris, +02:00 or local]:ZONE: ' \
        '*--zone=[a zone such as Europe/Paris, +02:00 or local]:ZONE: ' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
range)
    _arguments -s \
        '*: :->words' \
        '*--from=[the start, 1970 by default]:TIME: ' \
        '*--to=[the end, which is left out]:TIME: ' \
        '*--split=[print N ranges, with no gap or overlap]:N: ' \
        '*-f[hex, mongo (for mongoexport --query), shell or sql]:SYNTAX:(hex mongo shell sql)' \
        '*--format=[hex, mongo (for mongoexport --query), shell or sql]:SYNTAX:(hex mongo shell sql)' \
        '*-z[a zone such as Europe/Paris, +02:00 or local]:ZONE: ' \
        '*--zone=[a zone such as Europe/Paris, +02:00 or local]:ZONE: ' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
convert)
    _arguments -s \
        '*: :->words' \
        '*--from=[needed for UUID, base64 and raw input]:FORM:(hex shell json uuid uuid-zeros-after uuid-zeros-before base64 raw)' \
        '*--to=[hex by default]:FORM:(hex shell json uuid uuid-zeros-after uuid-zeros-before base64 raw)' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
check)
    _arguments -s \
        '*: :->words' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
scan)
    _arguments -s \
        '*:file:_files' \
        '*-c[print only how many there are; with -H, per file]' \
        '*--count[print only how many there are; with -H, per file]' \
        '*-u[take each id only the first time]' \
        '*--unique[take each id only the first time]' \
        '*--since=[take only ids made at or after this time]:TIME: ' \
        '*--until=[take only ids made before this time]:TIME: ' \
        '*-a[copy the text, with each id'\''s time after it]' \
        '*--annotate[copy the text, with each id'\''s time after it]' \
        '*--histogram[draw the ids over time, in UTC]' \
        '*-n[put the line'\''s number before each id]' \
        '*--line-number[put the line'\''s number before each id]' \
        '*-H[put the file'\''s name before each id]' \
        '*--with-filename[put the file'\''s name before each id]' \
        '*-z[a zone such as Europe/Paris, +02:00 or local]:ZONE: ' \
        '*--zone=[a zone such as Europe/Paris, +02:00 or local]:ZONE: ' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
audit)
    _arguments -s \
        '*:file:_files' \
        '*-j[print the report as JSON]' \
        '*--json[print the report as JSON]' \
        '*-c[only NAME or DATABASE.NAME; may be repeated]:NAME: ' \
        '*--collection=[only NAME or DATABASE.NAME; may be repeated]:NAME: ' \
        '*--as-one[treat all the sources as one collection]' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
rewrite)
    _arguments -s \
        '*:file:_files' \
        '*--to=[what the ids become; objectid needs --field]:KIND:(objectid hex uuid uuid-zeros-after uuid-zeros-before base64)' \
        '*--field=[a dotted path, through arrays; may be repeated]:PATH: ' \
        '*--from=[read only this kind; needed for base64]:KIND:(hex uuid uuid-zeros-after uuid-zeros-before base64)' \
        '*-c[the one to take from a dump]:NAME: ' \
        '*--collection=[the one to take from a dump]:NAME: ' \
        '*-o[jsonl (the default), canonical, shell or bson]:STYLE:(jsonl canonical shell bson)' \
        '*--output=[jsonl (the default), canonical, shell or bson]:STYLE:(jsonl canonical shell bson)' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
insert)
    _arguments -s \
        '*: :->words' \
        '*-d[a file or a mongodb:// URI; else $OID_DB, else oid.db]:DB:_files' \
        '*--db=[a file or a mongodb:// URI; else $OID_DB, else oid.db]:DB:_files' \
        '*-f[read the documents from here]:SOURCE:_files' \
        '*--file=[read the documents from here]:SOURCE:_files' \
        '*-c[the one to take from a dump, if not COLLECTION]:NAME: ' \
        '*--collection=[the one to take from a dump, if not COLLECTION]:NAME: ' \
        '*--unordered[go on after a refused document]' \
        '*-q[leave the ids out of the result]' \
        '*--quiet[leave the ids out of the result]' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
find)
    _arguments -s \
        '*: :->words' \
        '*-d[a file or a mongodb:// URI; else $OID_DB, else oid.db]:DB:_files' \
        '*--db=[a file or a mongodb:// URI; else $OID_DB, else oid.db]:DB:_files' \
        '*--sort=[rising, which is the default, or falling]:1|-1:(1 -1)' \
        '*-n[at most this many; 0 means no limit]:N: ' \
        '*--limit=[at most this many; 0 means no limit]:N: ' \
        '*--since=[only ObjectIds made at or after this time]:TIME: ' \
        '*--until=[only ObjectIds made before this time]:TIME: ' \
        '*-c[print only how many match]' \
        '*--count[print only how many match]' \
        '*-o[jsonl (the default), canonical, shell or bson]:STYLE:(jsonl canonical shell bson)' \
        '*--output=[jsonl (the default), canonical, shell or bson]:STYLE:(jsonl canonical shell bson)' \
        '*-z[a zone such as Europe/Paris, +02:00 or local]:ZONE: ' \
        '*--zone=[a zone such as Europe/Paris, +02:00 or local]:ZONE: ' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
update)
    _arguments -s \
        '*: :->words' \
        '*-d[a file or a mongodb:// URI; else $OID_DB, else oid.db]:DB:_files' \
        '*--db=[a file or a mongodb:// URI; else $OID_DB, else oid.db]:DB:_files' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
replace)
    _arguments -s \
        '*: :->words' \
        '*-d[a file or a mongodb:// URI; else $OID_DB, else oid.db]:DB:_files' \
        '*--db=[a file or a mongodb:// URI; else $OID_DB, else oid.db]:DB:_files' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
delete)
    _arguments -s \
        '*: :->words' \
        '*-d[a file or a mongodb:// URI; else $OID_DB, else oid.db]:DB:_files' \
        '*--db=[a file or a mongodb:// URI; else $OID_DB, else oid.db]:DB:_files' \
        '*--many[delete all that match]' \
        '*-h[show this help]' \
        '*--help[show this help]'
    ;;
esac
