# Written by scripts/generate-help.py from oid's --help.

complete -c oid -n __fish_use_subcommand -f -a new -d 'make ids'
complete -c oid -n '__fish_seen_subcommand_from new' -f
complete -c oid -n '__fish_seen_subcommand_from new' -s n -l count -x -d 'how many to print, 1 by default'
complete -c oid -n '__fish_seen_subcommand_from new' -l at -x -d 'stamp them with this time, not the clock\'s'
complete -c oid -n '__fish_seen_subcommand_from new' -l ordered -d 'make each greater than the last'
complete -c oid -n '__fish_seen_subcommand_from new' -s f -l format -x -d 'hex by default' -a 'hex shell json uuid uuid-zeros-after uuid-zeros-before base64 raw'
complete -c oid -n '__fish_seen_subcommand_from new' -s z -l zone -x -d 'a zone such as Europe/Paris, +02:00 or local'
complete -c oid -n '__fish_seen_subcommand_from new' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a inspect -d 'show the parts of ids'
complete -c oid -n '__fish_seen_subcommand_from inspect' -f
complete -c oid -n '__fish_seen_subcommand_from inspect' -s j -l json -d 'print a line of JSON for each'
complete -c oid -n '__fish_seen_subcommand_from inspect' -l legacy -d 'add the old reading, as machine and pid'
complete -c oid -n '__fish_seen_subcommand_from inspect' -s z -l zone -x -d 'a zone such as Europe/Paris, +02:00 or local'
complete -c oid -n '__fish_seen_subcommand_from inspect' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a time -d 'print when ids were made'
complete -c oid -n '__fish_seen_subcommand_from time' -f
complete -c oid -n '__fish_seen_subcommand_from time' -s u -l unix -d 'print Unix seconds'
complete -c oid -n '__fish_seen_subcommand_from time' -s z -l zone -x -d 'a zone such as Europe/Paris, +02:00 or local'
complete -c oid -n '__fish_seen_subcommand_from time' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a range -d 'turn a period into bounds for a query'
complete -c oid -n '__fish_seen_subcommand_from range' -f
complete -c oid -n '__fish_seen_subcommand_from range' -l from -x -d 'the start, 1970 by default'
complete -c oid -n '__fish_seen_subcommand_from range' -l to -x -d 'the end, which is left out'
complete -c oid -n '__fish_seen_subcommand_from range' -l split -x -d 'print N ranges, with no gap or overlap'
complete -c oid -n '__fish_seen_subcommand_from range' -s f -l format -x -d 'hex, mongo (for mongoexport --query), shell or sql' -a 'hex mongo shell sql'
complete -c oid -n '__fish_seen_subcommand_from range' -s z -l zone -x -d 'a zone such as Europe/Paris, +02:00 or local'
complete -c oid -n '__fish_seen_subcommand_from range' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a convert -d 'print ids as UUIDs, base64, JSON and more'
complete -c oid -n '__fish_seen_subcommand_from convert' -f
complete -c oid -n '__fish_seen_subcommand_from convert' -l from -x -d 'needed for UUID, base64 and raw input' -a 'hex shell json uuid uuid-zeros-after uuid-zeros-before base64 raw'
complete -c oid -n '__fish_seen_subcommand_from convert' -l to -x -d 'hex by default' -a 'hex shell json uuid uuid-zeros-after uuid-zeros-before base64 raw'
complete -c oid -n '__fish_seen_subcommand_from convert' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a check -d 'check that texts are exactly ids'
complete -c oid -n '__fish_seen_subcommand_from check' -f
complete -c oid -n '__fish_seen_subcommand_from check' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a scan -d 'find ids in logs and other text'
complete -c oid -n '__fish_seen_subcommand_from scan' -s c -l count -d 'print only how many there are; with -H, per file'
complete -c oid -n '__fish_seen_subcommand_from scan' -s u -l unique -d 'take each id only the first time'
complete -c oid -n '__fish_seen_subcommand_from scan' -l since -x -d 'take only ids made at or after this time'
complete -c oid -n '__fish_seen_subcommand_from scan' -l until -x -d 'take only ids made before this time'
complete -c oid -n '__fish_seen_subcommand_from scan' -s a -l annotate -d 'copy the text, with each id\'s time after it'
complete -c oid -n '__fish_seen_subcommand_from scan' -l histogram -d 'draw the ids over time, in UTC'
complete -c oid -n '__fish_seen_subcommand_from scan' -s n -l line-number -d 'put the line\'s number before each id'
complete -c oid -n '__fish_seen_subcommand_from scan' -s H -l with-filename -d 'put the file\'s name before each id'
complete -c oid -n '__fish_seen_subcommand_from scan' -s z -l zone -x -d 'a zone such as Europe/Paris, +02:00 or local'
complete -c oid -n '__fish_seen_subcommand_from scan' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a audit -d 'check a dump or a database for bad ids'
complete -c oid -n '__fish_seen_subcommand_from audit' -s j -l json -d 'print the report as JSON'
complete -c oid -n '__fish_seen_subcommand_from audit' -s c -l collection -x -d 'only NAME or DATABASE.NAME; may be repeated'
complete -c oid -n '__fish_seen_subcommand_from audit' -l as-one -d 'treat all the sources as one collection'
complete -c oid -n '__fish_seen_subcommand_from audit' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a rewrite -d 'convert the ids in documents'
complete -c oid -n '__fish_seen_subcommand_from rewrite' -l to -x -d 'what the ids become; objectid needs --field' -a 'objectid hex uuid uuid-zeros-after uuid-zeros-before base64'
complete -c oid -n '__fish_seen_subcommand_from rewrite' -l field -x -d 'a dotted path, through arrays; may be repeated'
complete -c oid -n '__fish_seen_subcommand_from rewrite' -l from -x -d 'read only this kind; needed for base64' -a 'hex uuid uuid-zeros-after uuid-zeros-before base64'
complete -c oid -n '__fish_seen_subcommand_from rewrite' -s c -l collection -x -d 'the one to take from a dump'
complete -c oid -n '__fish_seen_subcommand_from rewrite' -s o -l output -x -d 'jsonl (the default), canonical, shell or bson' -a 'jsonl canonical shell bson'
complete -c oid -n '__fish_seen_subcommand_from rewrite' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a insert -d 'add documents to a collection, in a file or on a server'
complete -c oid -n '__fish_seen_subcommand_from insert' -f
complete -c oid -n '__fish_seen_subcommand_from insert' -s d -l db -r -F -d 'a file or a mongodb:// URI; else $OID_DB, else oid.db'
complete -c oid -n '__fish_seen_subcommand_from insert' -s f -l file -r -F -d 'read the documents from here'
complete -c oid -n '__fish_seen_subcommand_from insert' -s c -l collection -x -d 'the one to take from a dump, if not COLLECTION'
complete -c oid -n '__fish_seen_subcommand_from insert' -l unordered -d 'go on after a refused document'
complete -c oid -n '__fish_seen_subcommand_from insert' -s q -l quiet -d 'leave the ids out of the result'
complete -c oid -n '__fish_seen_subcommand_from insert' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a find -d 'print a collection\'s documents'
complete -c oid -n '__fish_seen_subcommand_from find' -f
complete -c oid -n '__fish_seen_subcommand_from find' -s d -l db -r -F -d 'a file or a mongodb:// URI; else $OID_DB, else oid.db'
complete -c oid -n '__fish_seen_subcommand_from find' -l sort -x -d 'rising, which is the default, or falling' -a '1 -1'
complete -c oid -n '__fish_seen_subcommand_from find' -s n -l limit -x -d 'at most this many; 0 means no limit'
complete -c oid -n '__fish_seen_subcommand_from find' -l since -x -d 'only ObjectIds made at or after this time'
complete -c oid -n '__fish_seen_subcommand_from find' -l until -x -d 'only ObjectIds made before this time'
complete -c oid -n '__fish_seen_subcommand_from find' -s c -l count -d 'print only how many match'
complete -c oid -n '__fish_seen_subcommand_from find' -s o -l output -x -d 'jsonl (the default), canonical, shell or bson' -a 'jsonl canonical shell bson'
complete -c oid -n '__fish_seen_subcommand_from find' -s z -l zone -x -d 'a zone such as Europe/Paris, +02:00 or local'
complete -c oid -n '__fish_seen_subcommand_from find' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a update -d 'change fields of a document'
complete -c oid -n '__fish_seen_subcommand_from update' -f
complete -c oid -n '__fish_seen_subcommand_from update' -s d -l db -r -F -d 'a file or a mongodb:// URI; else $OID_DB, else oid.db'
complete -c oid -n '__fish_seen_subcommand_from update' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a replace -d 'replace a document'
complete -c oid -n '__fish_seen_subcommand_from replace' -f
complete -c oid -n '__fish_seen_subcommand_from replace' -s d -l db -r -F -d 'a file or a mongodb:// URI; else $OID_DB, else oid.db'
complete -c oid -n '__fish_seen_subcommand_from replace' -s h -l help -d 'show this help'

complete -c oid -n __fish_use_subcommand -f -a delete -d 'remove documents'
complete -c oid -n '__fish_seen_subcommand_from delete' -f
complete -c oid -n '__fish_seen_subcommand_from delete' -s d -l db -r -F -d 'a file or a mongodb:// URI; else $OID_DB, else oid.db'
complete -c oid -n '__fish_seen_subcommand_from delete' -l many -d 'delete all that match'
complete -c oid -n '__fish_seen_subcommand_from delete' -s h -l help -d 'show this help'
