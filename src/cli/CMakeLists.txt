# Most rows of an option table leave out their last field, the choices.
add_compile_options(-Wno-missing-field-initializers)

add_library(oid_cli STATIC
    chart.c
    command.c
    output.c
    time_option.c
    zone.c
)
target_link_libraries(oid_cli PUBLIC oid_base)

add_library(oid_id_commands STATIC
    ids/check.c
    ids/convert.c
    ids/forms.c
    ids/id_input.c
    ids/inspect.c
    ids/new.c
    ids/range.c
    ids/scan.c
    ids/time.c
)
target_link_libraries(oid_id_commands PUBLIC oid_cli oid_io)

add_executable(oid ids/hand_over.c ids/oid.c)
target_link_libraries(oid PRIVATE oid_id_commands oid_input_zlib)

if(NOT TARGET oid_jobs)
  return()
endif()

add_library(oid_document_commands STATIC
    documents/audit/audit.c
    documents/audit/cures.c
    documents/audit/json.c
    documents/audit/list.c
    documents/audit/rows.c
    documents/audit/text.c
    documents/balance.c
    documents/collection/collection_io.c
    documents/collection/delete.c
    documents/collection/find.c
    documents/collection/insert.c
    documents/collection/replace.c
    documents/collection/update.c
    documents/diff/diff.c
    documents/diff/json.c
    documents/diff/report.c
    documents/diff/text.c
    documents/document_io.c
    documents/export/export.c
    documents/export/report.c
    documents/interrupt.c
    documents/job_options.c
    documents/mend/command.c
    documents/mend/in_place.c
    documents/mend/in_place_report.c
    documents/mend/json.c
    documents/mend/mend.c
    documents/mend/out.c
    documents/mend/text.c
    documents/mend/words.c
    documents/progress.c
    documents/refs/advice.c
    documents/refs/diagram.c
    documents/refs/json.c
    documents/refs/options.c
    documents/refs/refs.c
    documents/refs/rules.c
    documents/refs/text.c
    documents/rewrite.c
    documents/shell_word.c
    documents/skips.c
    documents/spool.c
    documents/where.c
)
target_link_libraries(oid_document_commands PUBLIC oid_id_commands oid_jobs Threads::Threads)

add_executable(oid-documents documents/oid_documents.c)
target_link_libraries(oid-documents PRIVATE oid_document_commands)

file(RELATIVE_PATH bin_to_libexec ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBEXECDIR}/objectid)
cmake_path(SET libexec_in_build NORMALIZE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${bin_to_libexec})
set_target_properties(oid-documents PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${libexec_in_build})
target_compile_definitions(oid PRIVATE DOCUMENTS_PROGRAM="${bin_to_libexec}/oid-documents")
add_dependencies(oid oid-documents)
