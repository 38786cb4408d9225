add_library(oid_audit STATIC audit.c findings.c paths.c records.c sorted.c twin_search.c tally.c)
target_link_libraries(oid_audit PUBLIC oid_documents)
