option(OBJECTID_PORTABLE_CMOCKA "Stand in for cmocka, on a target that has no package of it" OFF)

# The system's own comes first, since it is the one that sees the system's packages.
find_program(OBJECTID_PYTHON python3 HINTS /usr/bin)

find_package(Threads REQUIRED)
add_library(testing INTERFACE)
target_include_directories(testing INTERFACE support ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(testing INTERFACE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(testing INTERFACE objectid_static Threads::Threads)
target_link_options(testing INTERFACE $<$<PLATFORM_ID:Windows>:-static>) # for winpthreads
if(OBJECTID_PORTABLE_CMOCKA)
  target_include_directories(testing INTERFACE support/portable_cmocka)
else()
  target_link_libraries(testing INTERFACE cmocka)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# suite(NAME LABEL COMMAND word... [ENV NAME=VALUE...]). Every suite prints TAP.
function(suite name label)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "COMMAND;ENV")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 1800
      ENVIRONMENT "CMOCKA_MESSAGE_OUTPUT=TAP;BUILD=${PROJECT_BINARY_DIR};${arg_ENV}"
      ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
  if(label MATCHES "servers|faults") # they take the longest, and so start first
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
endfunction()

# from_file(NAME FILE): a suite whose file leaves something out under a sanitizer must also run
# without one, and gets the label "unsanitized".
function(from_file name file)
  set_property(DIRECTORY APPEND PROPERTY named_files ${file})
  file(STRINGS ${file} mentions REGEX "SANITIZED|skip_if_sanitized")
  if(mentions)
    set_property(TEST ${name} APPEND PROPERTY LABELS unsanitized)
  endif()
endfunction()

function(bats_suites label)
  set(bats bats --tap)
  if(label MATCHES commands)
    set(bats ${CMAKE_CURRENT_SOURCE_DIR}/support/bats.sh)
  endif()
  foreach(file ${ARGN})
    suite(${file} ${label} COMMAND ${bats} ${CMAKE_CURRENT_SOURCE_DIR}/${file}.bats)
    from_file(${file} ${file}.bats)
  endforeach()
endfunction()

# python_suite(LABEL FILE [ARGUMENT])
function(python_suite label file)
  string(JOIN - name ${file} ${ARGN})
  suite(${name} ${label} COMMAND ${OBJECTID_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${file}.py ${ARGN}
        ENV PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support PYTHONDONTWRITEBYTECODE=1)
  from_file(${name} ${file}.py)
endfunction()

# Adds each suite that this file has not named. Its label is "servers" if it imports mongodb, and
# otherwise "commands".
function(remaining_suites)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.bats */test_*.py)
  get_property(named_files DIRECTORY PROPERTY named_files)
  list(REMOVE_ITEM files ${named_files} cli/platform.bats)
  list(FILTER files EXCLUDE REGEX "^python/") # tests/python/run has these
  foreach(file ${files})
    cmake_path(REMOVE_EXTENSION file OUTPUT_VARIABLE name)
    file(STRINGS ${file} needs_server REGEX "^import mongodb$")
    if(file MATCHES "bats$")
      bats_suites(commands ${name})
    elseif(NOT needs_server)
      python_suite(commands ${name})
    elseif(MONGOC_FOUND)
      python_suite(servers ${name})
    else()
      left_out(servers ${name} libmongoc)
    endif()
  endforeach()
endfunction()

# left_out(LABEL NAME NEED): stands for the suites of a part that was not built.
function(left_out label name need)
  suite(${name} ${label} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/left-out.sh ${name} ${need})
endfunction()

# ---- The library

foreach(name value kernel readers generator)
  add_executable(test_${name} core/test_${name}.c)
  target_link_libraries(test_${name} PRIVATE testing)
endforeach()

add_library(fake_os OBJECT core/fake_os.c)
target_link_options(fake_os INTERFACE
    LINKER:--wrap=objectid_os_now,--wrap=objectid_os_random,--wrap=objectid_os_page_wiped_on_fork)
target_link_libraries(test_generator PRIVATE fake_os)

set(kernels portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND kernels ssse3 avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND kernels neon)
endif()

suite(core/value core COMMAND test_value)
suite(core/generator core COMMAND test_generator)
foreach(kernel ${kernels})
  suite(core/kernel-${kernel} core COMMAND test_kernel ENV OBJECTID_KERNEL=${kernel})
  suite(core/readers-${kernel} core COMMAND test_readers ENV OBJECTID_KERNEL=${kernel})
endforeach()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_executable(test_fork core/test_fork.c)
  target_link_libraries(test_fork PRIVATE testing fake_os)
  suite(core/fork core COMMAND test_fork)
  suite(core/fork-without-wiping core COMMAND test_fork ENV TEST_NO_WIPE=1)
endif()

if(TARGET oid)
  string(JOIN " " oid_command ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:oid>)
  suite(cli/platform platform COMMAND bats --tap ${CMAKE_CURRENT_SOURCE_DIR}/cli/platform.bats
        ENV "OID=${oid_command}" PROCESSOR=${CMAKE_SYSTEM_PROCESSOR})
elseif(OBJECTID_TOOLS)
  left_out(platform cli/platform zlib)
endif()

if(CMAKE_CROSSCOMPILING)
  return()
endif()

# ---- The commands. The asan stage runs both of their labels, and the tsan stage threaded-commands.

if(TARGET oid_exec)
  foreach(name grouping join sorter table)
    add_executable(test_${name} exec/test_${name}.c)
    target_link_libraries(test_${name} PRIVATE testing oid_exec)
    suite(exec/${name} threaded-commands COMMAND test_${name})
    from_file(exec/${name} exec/test_${name}.c)
  endforeach()
else()
  left_out(threaded-commands grouping "libbson, ISA-L, SQLite and xxHash")
endif()

bats_suites(commands cli/ids cli/manners cli/range cli/scan)

if(TARGET oid-documents)
  add_executable(test_quick documents/test_quick.c)
  target_link_libraries(test_quick PRIVATE testing oid_document)
  suite(documents/quick commands COMMAND test_quick)
  # Every build then shows whether the fuzzers still fit the interfaces.
  add_library(fuzzed_product OBJECT ${PROJECT_SOURCE_DIR}/fuzz/product.c)
  target_link_libraries(fuzzed_product PRIVATE oid_commands)
  add_executable(sweep change/sweep.c)
  target_compile_options(sweep PRIVATE -Wno-missing-field-initializers) # as in src/cli
  target_link_libraries(sweep PRIVATE oid_document_commands)
  add_executable(print_keys documents/print_keys.c)
  target_link_libraries(print_keys PRIVATE oid_database)
  target_include_directories(print_keys PRIVATE ${PROJECT_SOURCE_DIR}/src)
  add_executable(copy_source database/copy_source.c)
  target_link_libraries(copy_source PRIVATE oid_database)
  target_include_directories(copy_source PRIVATE ${PROJECT_SOURCE_DIR}/src)
  bats_suites(threaded-commands documents/refs documents/scale documents/where)
  bats_suites(threaded-commands mend/in_place mend/out)
  python_suite(threaded-commands diff/test_files)
  python_suite(threaded-commands references/test_random)
  python_suite(standalone documents/test_refs_diagrams)
  python_suite(standalone documents/test_refs_page)
  python_suite(commands export/test_export sqlite)
  python_suite(standalone export/test_export postgresql)
  foreach(file collection/test_by_time collection/test_scenarios references/test_live)
    python_suite(commands ${file} file)
    if(MONGOC_FOUND)
      python_suite(servers ${file} server)
    else()
      left_out(servers ${file}-server libmongoc)
    endif()
  endforeach()
else()
  left_out(commands documents "libbson and SQLite")
  left_out(commands collection "libbson and SQLite")
endif()

if(TARGET objectid_sqlite)
  add_executable(test_sqlite_static sql/test_sqlite_static.c)
  target_link_libraries(test_sqlite_static PRIVATE testing objectid_sqlite SQLite::SQLite3)
  suite(sql/sqlite-static commands COMMAND test_sqlite_static)
  python_suite(standalone sql/test_sqlite)
else()
  left_out(commands sql/sqlite SQLite)
endif()

# ---- Suites that build for themselves or load into another program, and so use no sanitizer

bats_suites(standalone core/mutants support/helpers packages/packages)
bats_suites(standalone headers/headers)
python_suite(standalone peers/test_peers)
if(TARGET oid-documents)
  add_library(inject MODULE faults/inject.c)
  set_target_properties(inject PROPERTIES C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(inject PRIVATE ${CMAKE_DL_LIBS})
  python_suite(faults faults/test_faults)
  python_suite(faults mend/test_interruptions)
  python_suite(standalone docs/test_docs)
  bats_suites(standalone docs/help)
else()
  left_out(faults faults "libbson and SQLite")
  left_out(standalone docs "libbson and SQLite")
endif()
python_suite(standalone sql/test_drivers)
foreach(server system oldest newest)
  python_suite(standalone sql/test_postgresql ${server})
endforeach()

if(TARGET oid-documents)
  remaining_suites()
endif()
