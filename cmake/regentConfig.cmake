# find_package(regent) gives regent::regent and regent::testkit.

include(CMakeFindDependencyMacro)
include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)

if(NOT DEFINED regent_FOUND OR regent_FOUND)
  include(${CMAKE_CURRENT_LIST_DIR}/regentTargets.cmake)
endif()
