add_library(oid_database STATIC
    batch.c
    listing.c
    dumps/archive.c
    dumps/archive_scan.c
    dumps/archive_writer.c
    dumps/bson_file.c
    dumps/bson_scan.c
    dumps/draft.c
    dumps/dump.c
    dumps/file_name.c
    dumps/folder.c
    dumps/folder_probe.c
    dumps/folder_writer.c
    dumps/frame.c
    dumps/metadata.c
    dumps/writer.c
    exports/csv.c
    exports/csv_columns.c
    exports/csv_row.c
    exports/files.c
    exports/folder.c
    exports/scan.c
    exports/text.c
    recognise.c
    source.c
    live.c
    store/reads.c
    store/search.c
    store/store.c
    store/writes.c
    store/exchange.c
    store/file.c
    store/plan.c
)
target_link_libraries(oid_database PUBLIC oid_document oid_io oid_input_isal oid_posix PRIVATE SQLite::SQLite3 Threads::Threads)
target_include_directories(oid_database SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})

if(MONGOC_FOUND)
  target_sources(oid_database PRIVATE
    server/bulk.c
    server/catalog.c
    server/changes.c
    server/connection.c
    server/errors.c
    server/exchange.c
    server/inserts.c
    server/ledger.c
    server/round.c
    server/round_guarded.c
    server/round_transaction.c
    server/statement.c
    server/parts.c
    server/reads.c
    server/scan.c
    server/uri.c
  )
  target_compile_definitions(oid_database PRIVATE HAVE_MONGOC)
  target_link_libraries(oid_database PRIVATE PkgConfig::MONGOC)
endif()
