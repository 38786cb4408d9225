add_library(oid_jobs STATIC
    audit/audit.c
    audit/findings.c
    audit/paths.c
    audit/records.c
    audit/sorted.c
    audit/tally.c
    audit/twin_search.c
    change.c
    find.c
    import.c
    miss.c
    shortlist.c
    target.c
)
target_link_libraries(oid_jobs PUBLIC oid_database)
target_link_libraries(oid_jobs PUBLIC oid_grouping)
