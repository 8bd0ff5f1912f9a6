find_package(Catch2 2 REQUIRED)

add_library(regent_test_main OBJECT main.cpp)
regent_target(regent_test_main)

regent_sources(support_sources support)
if(support_sources)
  add_library(regent_test_support STATIC ${support_sources})
  regent_target(regent_test_support PCH tests)
  target_link_libraries(regent_test_support PUBLIC regent)
endif()

# Each folder that holds *_test.cpp files is one suite: the program test_FOLDER.
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE suites)
list(REMOVE_DUPLICATES suites)

foreach(suite IN LISTS suites)
  regent_sources(sources ${suite})
  add_executable(test_${suite} ${sources})
  regent_target(test_${suite} PCH tests)
  target_link_libraries(test_${suite} PRIVATE regent_test_main regent
    $<TARGET_NAME_IF_EXISTS:regent_test_support> $<TARGET_NAME_IF_EXISTS:regent_testkit>)
  add_test(NAME ${suite} COMMAND test_${suite})
endforeach()
