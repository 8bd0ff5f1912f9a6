# What the program links beyond the libraries.

find_package(PkgConfig REQUIRED)
# Debian's cpp-httplib has no CMake package.
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

# Most of what one actor allocates, another thread frees. glibc's allocator is slow at that, and
# keeps what is freed in one thread's arena from the others. A sanitizer brings its own.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize=)
  find_package(mimalloc REQUIRED)
endif()
