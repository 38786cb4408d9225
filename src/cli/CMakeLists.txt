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
    documents/audit.c
    documents/audit_json.c
    documents/audit_list.c
    documents/audit_rows.c
    documents/audit_text.c
    documents/balance.c
    documents/collection_io.c
    documents/cures.c
    documents/delete.c
    documents/diff.c
    documents/diff_json.c
    documents/diff_report.c
    documents/diff_text.c
    documents/document_io.c
    documents/export.c
    documents/export_report.c
    documents/find.c
    documents/insert.c
    documents/interrupt.c
    documents/job_options.c
    documents/mend.c
    documents/mend_command.c
    documents/mend_in_place.c
    documents/mend_in_place_report.c
    documents/mend_json.c
    documents/mend_out.c
    documents/mend_text.c
    documents/mend_words.c
    documents/progress.c
    documents/refs.c
    documents/refs_advice.c
    documents/refs_diagram.c
    documents/refs_json.c
    documents/refs_options.c
    documents/refs_rules.c
    documents/refs_text.c
    documents/replace.c
    documents/rewrite.c
    documents/shell_word.c
    documents/skips.c
    documents/spool.c
    documents/update.c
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
