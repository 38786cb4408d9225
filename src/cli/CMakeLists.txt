# Most rows of an option table leave out their last field, the choices.
add_compile_options(-Wno-missing-field-initializers)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(oid_cli STATIC ${sources})
target_link_libraries(oid_cli PUBLIC oid_base)

file(GLOB sources CONFIGURE_DEPENDS ids/*.c)
list(FILTER sources EXCLUDE REGEX "/(hand_over|oid)\\.c$")
add_library(oid_id_commands STATIC ${sources})
target_link_libraries(oid_id_commands PUBLIC oid_cli oid_io)

add_executable(oid ids/hand_over.c ids/oid.c)
target_link_libraries(oid PRIVATE oid_id_commands oid_input_zlib)

if(NOT TARGET oid_commands)
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS documents/*.c)
list(FILTER sources EXCLUDE REGEX "/oid_documents\\.c$")
add_library(oid_document_commands STATIC ${sources})
target_link_libraries(oid_document_commands PUBLIC oid_id_commands oid_commands Threads::Threads)

# The report's style and script are compiled in, as strings.
foreach(kind css js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS documents/refs/page.${kind})
  file(READ documents/refs/page.${kind} bytes HEX)
  string(REGEX REPLACE ".." "0x\\0," bytes ${bytes})
  file(CONFIGURE OUTPUT page_${kind}.c CONTENT "const char page_${kind}[] = {${bytes}0};\n")
  target_sources(oid_document_commands PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_${kind}.c)
endforeach()

add_executable(oid-documents documents/oid_documents.c)
target_link_libraries(oid-documents PRIVATE oid_document_commands)

file(RELATIVE_PATH bin_to_libexec ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBEXECDIR}/objectid)
cmake_path(SET libexec_in_build NORMALIZE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${bin_to_libexec})
set_target_properties(oid-documents PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${libexec_in_build})
target_compile_definitions(oid PRIVATE DOCUMENTS_PROGRAM="${bin_to_libexec}/oid-documents")
add_dependencies(oid oid-documents)
