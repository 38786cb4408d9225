oid(1) "objectid"

# NAME

oid - make and read MongoDB ObjectIds, and check and change references

# SYNOPSIS

*oid* _COMMAND_ [_OPTION_]... [_ARGUMENT_]...

*oid* [_OPTION_]... _ID_...

*oid* *--help* | *--version*

# DESCRIPTION

An ObjectId is 12 bytes, written as 24 hex digits: 4 of Unix seconds, 5 that are
random for each process, and 3 of a counter. *oid* makes ids, reads them, and
finds them in text.

*oid* also finds, checks and changes the references between the documents of a
MongoDB database, which may be a dump, an export or a live server. The commands
below are grouped by job.

If ids are given in place of a command, *oid* runs *oid inspect*, and takes the
options of that command.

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
	The command succeeded.

*1*
	The answer is no: an id is bad, no id was found, a check found a fault, or a
	write was refused.

*2*
	The command was called wrongly, or reading or writing failed.

# SEE ALSO

*objectid*(3), *uuidgen*(1), *mongoexport*(1), *mongodump*(1)
