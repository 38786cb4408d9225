# generate-help is linked with the commands' tables, and so must run on the machine that builds.
if(CMAKE_CROSSCOMPILING)
  message(NOTICE "Leaving out the completions and oid's man page: take them from a native build.")
  return()
endif()

add_executable(generate-help
    completions.c
    generate_help.c
    man_page.c
)
set_target_properties(generate-help PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(generate-help PRIVATE oid_id_commands)
if(TARGET oid_document_commands)
  target_link_libraries(generate-help PRIVATE oid_document_commands)
  target_compile_definitions(generate-help PRIVATE HAVE_DOCUMENT_COMMANDS)
else()
  target_link_libraries(generate-help PRIVATE oid_input_zlib)
endif()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/completions)
foreach(shell bash zsh fish)
  set(script ${PROJECT_BINARY_DIR}/completions/oid.${shell})
  add_custom_command(OUTPUT ${script} COMMAND generate-help ${shell} > ${script}
                     DEPENDS generate-help)
  add_custom_target(completions_${shell} ALL DEPENDS ${script})
endforeach()
