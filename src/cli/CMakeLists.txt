add_library(oid_cli STATIC chart.c command.c forms.c output.c time_option.c zone.c)
target_link_libraries(oid_cli PUBLIC oid_support)

add_executable(oid oid.c hand_over.c id_input.c
               commands/check.c commands/convert.c commands/inspect.c commands/new.c
               commands/range.c commands/scan.c commands/time.c)
target_link_libraries(oid PRIVATE oid_cli)

if(NOT TARGET oid_collection)
  return()
endif()

add_executable(oid-documents oid_documents.c collection_io.c cures.c shell_word.c document_io.c interrupt.c progress.c report.c
               report_json.c spool.c survey.c survey_store.c
               commands/audit.c commands/delete.c commands/find.c commands/insert.c
               commands/replace.c commands/rewrite.c commands/update.c)
find_package(Threads REQUIRED)
target_link_libraries(oid-documents PRIVATE Threads::Threads oid_cli oid_audit oid_collection)

file(RELATIVE_PATH bin_to_libexec ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBEXECDIR}/objectid)
cmake_path(SET libexec_in_build NORMALIZE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${bin_to_libexec})
set_target_properties(oid-documents PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${libexec_in_build})
target_compile_definitions(oid PRIVATE DOCUMENTS_PROGRAM="${bin_to_libexec}/oid-documents")
add_dependencies(oid oid-documents)
