# A project of its own. Build it against an installed Regent:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
#   build/custom_controller [ZOOKEEPER]
cmake_minimum_required(VERSION 3.25)
project(custom_controller LANGUAGES CXX)

if(NOT TARGET regent::regent)
  find_package(regent 0.2 REQUIRED)
endif()

add_executable(custom_controller main.cpp)
target_link_libraries(custom_controller PRIVATE regent::regent)

add_executable(quarantine_test test/quarantine_test.cpp)
target_link_libraries(quarantine_test PRIVATE regent::testkit)

enable_testing()
add_test(NAME custom_controller COMMAND custom_controller)
add_test(NAME custom_controller_quarantine COMMAND quarantine_test)
