find_package(Catch2 2 REQUIRED)

# Tests compile in half the time without optimisation, and still link the libraries as they ship.
add_compile_options("$<$<CONFIG:Release>:-O0;-UNDEBUG;-D_GLIBCXX_ASSERTIONS>")

find_program(REGENT_MOLD ld.mold DOC "A linker that is several times quicker at the tests")
if(REGENT_MOLD)
  add_link_options(-fuse-ld=mold)
endif()

add_library(regent_test_main OBJECT main.cpp)
regent_target(regent_test_main)

regent_sources(support_sources support)
if(support_sources)
  add_library(regent_test_support STATIC ${support_sources})
  regent_target(regent_test_support PCH tests)
  target_link_libraries(regent_test_support PUBLIC regent PRIVATE ZooKeeper::mt)
  set_source_files_properties(support/locations.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_DEFINITIONS
    "REGENT_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";REGENT_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
endif()

# Test cases tagged [.slow] are a CTest test of their own, with the label `slow`.
function(regent_add_tests suite)
  add_test(NAME ${suite} COMMAND test_${suite})
  set_tests_properties(${suite} PROPERTIES TIMEOUT 1200)
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} slow_cases REGEX "\\[\\.slow\\]")
    if(slow_cases)
      add_test(NAME ${suite}_slow COMMAND test_${suite} [slow])
      set_tests_properties(${suite}_slow PROPERTIES LABELS slow TIMEOUT 3600)
      break()
    endif()
  endforeach()
endfunction()

# Each folder that holds *_test.cpp files is one suite: the program test_FOLDER.
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE suites)
list(REMOVE_DUPLICATES suites)

foreach(suite IN LISTS suites)
  regent_sources(sources ${suite})
  add_executable(test_${suite} ${sources})
  regent_target(test_${suite} PCH tests)
  target_link_libraries(test_${suite} PRIVATE regent_test_main regent regent_operator regent_benchmark
    $<TARGET_NAME_IF_EXISTS:regent_test_support> $<TARGET_NAME_IF_EXISTS:regent_testkit>)
  regent_add_tests(${suite} ${sources})
endforeach()

# The wire's fuzz target starts from the samples of the wire's own suite.
target_sources(test_fuzz PRIVATE wire/samples.cpp)
target_sources(test_modules PRIVATE controller/cluster.cpp)
target_sources(test_security PRIVATE network/peers.cpp)
target_sources(test_secured_kafka PRIVATE kafka/clients.cpp kafka/governed_cluster.cpp)
target_sources(test_upkeep PRIVATE controller/cluster.cpp)

add_subdirectory(soak)

# Each example is a project of its own, and brings its own tests.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*/CMakeLists.txt)
list(TRANSFORM examples REPLACE "/CMakeLists.txt$" "")
foreach(example IN LISTS examples)
  cmake_path(GET example FILENAME name)
  add_subdirectory(${example} examples/${name})
  get_directory_property(targets DIRECTORY ${example} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "INTERFACE_LIBRARY|UTILITY")
      regent_target(${target} PCH tests)
    endif()
  endforeach()
endforeach()

# Whoever embeds the controller links none of the kit, the tools and the benchmark.
foreach(library IN ITEMS regent regent_logic)
  get_target_property(linked ${library} LINK_LIBRARIES)
  get_target_property(passed_on ${library} INTERFACE_LINK_LIBRARIES)
  if("${linked};${passed_on}" MATCHES "regent(_|::)(testkit|operator|benchmark)")
    message(FATAL_ERROR "${library} must not link ${CMAKE_MATCH_0}")
  endif()
endforeach()

add_dependencies(test_modules custom_controller)
add_dependencies(test_shards job_scheduler)
target_link_libraries(test_shards PRIVATE store_node)

# These drive the program itself, or install it.
foreach(suite IN ITEMS daemon differential ensemble hand_back kafka limits monitor package scenarios
                       secured_kafka security simulation tools upkeep)
  if(TARGET test_${suite})
    add_dependencies(test_${suite} regent_program)
  endif()
endforeach()

# One cluster of JVMs runs at a time, beside few other suites. These take longest, so they go first.
foreach(test IN ITEMS differential differential_slow ensemble kafka kafka_slow secured_kafka
                      secured_kafka_slow)
  if(TEST ${test})
    set_tests_properties(${test} PROPERTIES RESOURCE_LOCK cluster PROCESSORS 2 COST 1000)
  endif()
endforeach()

# A suite says so when it skipped a test for want of Kafka, and none failed.
foreach(test IN ITEMS differential differential_slow kafka kafka_slow secured_kafka
                      secured_kafka_slow)
  if(TEST ${test})
    set_tests_properties(${test} PROPERTIES SKIP_REGULAR_EXPRESSION "Some tests were skipped")
  endif()
endforeach()

# It installs the build, and runs the program.
add_dependencies(test_released regent_program)
