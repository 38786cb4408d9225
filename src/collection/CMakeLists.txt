add_library(oid_collection STATIC
            collection.c id_rules.c store.c
            embedded/embedded.c embedded/file.c embedded/filter.c embedded/plan.c embedded/update.c)
target_link_libraries(oid_collection PUBLIC oid_documents PRIVATE SQLite::SQLite3)

if(MONGOC_FOUND)
  target_sources(oid_collection PRIVATE server/catalog.c server/connection.c server/errors.c server/reads.c
                                        server/uri.c server/bulk.c server/changes.c server/inserts.c)
  target_compile_definitions(oid_collection PRIVATE HAVE_MONGOC)
  target_link_libraries(oid_collection PRIVATE PkgConfig::MONGOC)
endif()
