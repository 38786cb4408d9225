oid(1) "objectid"

# NAME

oid - make, read and find MongoDB ObjectIds

# SYNOPSIS

*oid* _COMMAND_ [_OPTION_]... [_ARGUMENT_]...

*oid* [_OPTION_]... _ID_...

*oid* *--help* | *--version*

# DESCRIPTION

An ObjectId is 12 bytes, written as 24 hex digits: 4 of Unix seconds, 5 that are
random for each process, and 3 of a counter. *oid* makes and reads them, finds
them in text, audits and converts them in MongoDB's exports and dumps, and keeps
collections by MongoDB's rules for \_id.

With ids in place of a command, it runs *oid inspect*, and takes its options.

Results go to stdout and messages to stderr.

; The build puts the commands and their options in place of the next line.
; COMMANDS

# ENVIRONMENT

*OID_DB*
	The file or mongodb:// URI to use when *--db* is not given.

*OID_PASSWORD*
	The password for a URI that has a user and no password.

*OBJECTID_KERNEL*
	The vector code to use: avx512, avx2, ssse3, neon or portable.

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
