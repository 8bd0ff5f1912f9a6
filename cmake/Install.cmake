# `cmake --install`, the package for find_package(regent), and CPack's .deb.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(regent_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/regent)

set(regent_libraries regent)
foreach(name IN ITEMS logic testkit benchmark)
  list(APPEND regent_libraries regent_${name})
  set_target_properties(regent_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()

install(TARGETS ${regent_libraries} EXPORT regentTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS regent_program)
install(DIRECTORY messages/include/ runtime/include/ testkit/include/ TYPE INCLUDE)
install(DIRECTORY benchmarks/events/include/ TYPE INCLUDE OPTIONAL)
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs examples TYPE DOC PATTERN build EXCLUDE)

# Nothing enables the unit, and nothing goes to /etc: a controller is started on purpose.
install(FILES packaging/regent.service DESTINATION lib/systemd/system)
install(FILES packaging/regent.env packaging/regent.properties packaging/alerts.yml
        DESTINATION ${CMAKE_INSTALL_DATADIR}/regent)

install(EXPORT regentTargets NAMESPACE regent:: DESTINATION ${regent_package_dir})
write_basic_package_version_file(regentConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/regentConfig.cmake.in regentConfig.cmake @ONLY)
install(FILES cmake/Dependencies.cmake ${PROJECT_BINARY_DIR}/regentConfig.cmake
              ${PROJECT_BINARY_DIR}/regentConfigVersion.cmake
        DESTINATION ${regent_package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_PACKAGE_CONTACT "The Regent maintainers")
  set(CPACK_PACKAGE_DESCRIPTION
      "The regent program, and the static libraries, headers and CMake package\n"
      "with which an application embeds the controller or tests against it.")
  string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION net)
  # The program's own needs are worked out from its binary. The rest is for those who link Regent.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS
         libabsl-dev libcaf-dev libpcre2-dev libsasl2-dev libsasl2-modules libsimdjson-dev
         libspdlog-dev libssl-dev libzookeeper-mt-dev prometheus-cpp-dev)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS zookeeper)
  include(CPack)
endif()
