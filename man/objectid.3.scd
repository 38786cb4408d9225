objectid(3) "objectid"

# NAME

objectid - make, read and find MongoDB ObjectIds in C

# SYNOPSIS

*#include <objectid.h>*

cc program.c $(pkg-config --cflags --libs objectid)

# DESCRIPTION

An *objectid_t* is the 12 bytes of an id. The library needs no set-up, may be
called from any thread, and never prints or aborts. The header has each
function's contract. *objectid.hpp* adds operators, streams and a literal for
C++, and *objectid_bson.h* passes ids to and from libbson.

*objectid_new*, *objectid_new_many*, *objectid_new_at*
	Make ids. A process never gets one twice, and a forked child draws its own
	random value.

*objectid_sequence_next*
	Make ids that always rise, for one thread.

*objectid_reseed*
	Start afresh after a snapshot of the machine or process is restored.

*objectid_parse*, *objectid_parse_many*
	Read exactly 24 hex digits.

*objectid_format*, *objectid_format_many*
	Write 24 lower-case hex digits.

*objectid_extract*
	Read the one id in a text that a person pasted.

*objectid_scanner_feed*, *objectid_scanner_next*, *objectid_scanner_finish*
	Find every id in a text that may come in pieces.

*objectid_timestamp*, *objectid_first_at*, *objectid_last_at*
	Get an id's Unix second, or a second's least and greatest id.

*objectid_compare*, *objectid_equal*, *objectid_hash*
	Order and hash ids, alike on every platform.

*objectid_to_uuid*, *objectid_from_uuid*, *objectid_uuid_mapping_named*
	Map ids to UUIDs and back.

*objectid_status_message*, *objectid_version*, *objectid_kernel_name*
	Explain a status, and describe the library.

# RETURN VALUE

A function that can fail returns *OBJECTID_OK* or the cause, as an
*objectid_status_t*.

# ENVIRONMENT

*OBJECTID_KERNEL*
	The vector code to use: avx512, avx2, ssse3, neon or portable.

# EXAMPLES

```
objectid_t id;
char text[OBJECTID_HEX_LENGTH + 1];
if (objectid_new(&id) == OBJECTID_OK) {
    objectid_format(&id, text);
    puts(text);
}
```

# SEE ALSO

*oid*(1)
