# What the program links beyond the libraries.

find_package(PkgConfig REQUIRED)
# Debian's cpp-httplib has no CMake package, and prometheus-cpp's asks for a web server and curl.
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
