set(support ${PROJECT_SOURCE_DIR}/src/base)
set(sources arguments.c functions.c ${support}/calendar.c ${support}/utf8.c ${support}/uuid_text.c)

# SQLite finds the entry point from the file's name.
add_library(objectid_sqlite_module MODULE ${sources})
set_target_properties(objectid_sqlite_module PROPERTIES OUTPUT_NAME objectid PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/sqlite3)
target_include_directories(objectid_sqlite_module SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
target_link_libraries(objectid_sqlite_module PRIVATE objectid_static)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  # The generator's state must outlive each connection that loads the extension.
  target_link_options(objectid_sqlite_module PRIVATE LINKER:-z,nodelete)
endif()

# The program that links this brings its own SQLite.
add_library(objectid_sqlite STATIC ${sources})
set_target_properties(objectid_sqlite PROPERTIES EXPORT_NAME sqlite)
target_include_directories(objectid_sqlite SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
target_include_directories(objectid_sqlite PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_definitions(objectid_sqlite PRIVATE SQLITE_CORE)
target_link_libraries(objectid_sqlite PUBLIC objectid_static)
add_library(objectid::sqlite ALIAS objectid_sqlite)

# An archive hides nothing, so inner names get a prefix. A test checks that this list is whole.
foreach(name
        sql_check sql_take_blob sql_read_text sql_read_id sql_read_time sql_read_uuid
        sql_read_mapping calendar_fault calendar_to_seconds calendar_from_seconds calendar_format
        calendar_utc_text calendar_parse calendar_parse_offset utf8_decode utf8_encode utf8_is_valid
        utf8_is_control utf8_make_printable utf8_excerpt uuid_format uuid_parse)
  target_compile_definitions(objectid_sqlite PRIVATE ${name}=objectid_sqlite_${name})
endforeach()
