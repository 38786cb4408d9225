add_library(oid_jobs STATIC
    audit/audit.c
    audit/collation.c
    audit/documents.c
    audit/offers.c
    audit/fields.c
    audit/findings.c
    audit/groups.c
    catalog.c
    change.c
    examples.c
    find.c
    import.c
    miss.c
    pass.c
    path_table.c
    rewrite.c
    shortlist.c
    target.c
)
target_link_libraries(oid_jobs PUBLIC oid_database oid_grouping)
