# What Regent's libraries link. The installed package reads this file too, so that it asks its users
# for exactly what the build asked for.

macro(regent_require package)
  if(CMAKE_FIND_PACKAGE_NAME)
    find_dependency(${package} ${ARGN})
  else()
    find_package(${package} ${ARGN} REQUIRED)
  endif()
endmacro()

regent_require(Threads)
regent_require(spdlog)
regent_require(absl)
regent_require(simdjson)
regent_require(OpenSSL 3)

# Debian's CAF 0.17 and ZooKeeper client come without CMake or pkg-config files.
function(regent_import target header library)
  if(TARGET ${target})
    return()
  endif()
  set(required "")
  if(NOT CMAKE_FIND_PACKAGE_NAME)
    set(required REQUIRED)
  endif()
  string(MAKE_C_IDENTIFIER ${target} name)
  find_path(${name}_INCLUDE_DIR ${header} ${required})
  find_library(${name}_LIBRARY ${library} ${required})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(${target} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(${target} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY}
      INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  else()
    set(regent_FOUND FALSE PARENT_SCOPE)
    set(regent_NOT_FOUND_MESSAGE "Regent needs <${header}> and lib${library}" PARENT_SCOPE)
  endif()
endfunction()

# CAF 1 has a package of its own. An installed Regent names the version that it was built against,
# and takes no other.
if(NOT DEFINED regent_built_with_caf)
  if(NOT TARGET CAF::core)
    find_package(CAF 1.1 CONFIG QUIET GLOBAL)
  endif()
elseif(regent_built_with_caf AND NOT TARGET CAF::core)
  regent_require(CAF ${regent_built_with_caf} EXACT CONFIG)
endif()
regent_import(CAF::core caf/all.hpp caf_core)

regent_import(ZooKeeper::mt zookeeper/zookeeper.h zookeeper_mt)
# prometheus-cpp's own package asks for a web server and curl.
regent_import(Prometheus::core prometheus/histogram.h prometheus-cpp-core)
# For the login to ZooKeeper, and for ssl.principal.mapping.rules.
regent_import(CyrusSASL::sasl2 sasl/sasl.h sasl2)
regent_import(PCRE2::8bit pcre2.h pcre2-8)
