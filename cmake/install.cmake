# Nothing installed holds the prefix, so the whole of it can be moved.
include(CMakePackageConfigHelpers)

install(FILES include/objectid.h TYPE INCLUDE)
install(TARGETS objectid objectid_static EXPORT objectid)
if(TARGET objectid_sqlite)
  install(FILES extensions/sqlite/objectid_sqlite.h TYPE INCLUDE)
  install(TARGETS objectid_sqlite EXPORT objectid)
  install(TARGETS objectid_sqlite_module DESTINATION ${CMAKE_INSTALL_LIBDIR}/sqlite3)
endif()
install(FILES extensions/postgresql/objectid-plain.sql DESTINATION ${CMAKE_INSTALL_DATADIR}/objectid)
install(FILES LICENSE README.md TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/objectid)
install(EXPORT objectid NAMESPACE objectid:: FILE objectid-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(objectid-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/objectid-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(WIN32)
  set(pc_private_libs -lbcrypt)
elseif(CMAKE_SYSTEM_NAME MATCHES "BSD")
  set(pc_private_libs -lpthread)
endif()
configure_file(cmake/objectid.pc.in objectid.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/objectid.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET oid)
  install(TARGETS oid)
endif()
if(TARGET oid-documents)
  install(TARGETS oid-documents DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/objectid)
endif()
