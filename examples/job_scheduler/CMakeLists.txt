# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/job_scheduler
cmake_minimum_required(VERSION 3.25)
project(job_scheduler LANGUAGES CXX)
if(NOT TARGET regent::regent)
  find_package(regent 0.2 REQUIRED)
endif()
add_executable(job_scheduler main.cpp)
target_link_libraries(job_scheduler PRIVATE regent::regent)
