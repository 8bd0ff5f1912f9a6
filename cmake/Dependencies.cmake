find_package(Threads REQUIRED)
find_package(spdlog REQUIRED)
find_package(absl REQUIRED)
find_package(simdjson REQUIRED)

# Debian's CAF 0.17 and ZooKeeper client come without CMake or pkg-config files.
function(regent_import target header library)
  string(MAKE_C_IDENTIFIER ${target} name)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${library} REQUIRED)
  add_library(${target} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

regent_import(CAF::core caf/all.hpp caf_core)
regent_import(ZooKeeper::mt zookeeper/zookeeper.h zookeeper_mt)
