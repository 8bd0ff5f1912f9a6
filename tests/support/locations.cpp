// The one file that differs from checkout to checkout, so a compiler cache can share all the rest.
#include "tests/support/locations.hpp"

namespace regent::test {

std::filesystem::path source_dir() {
  return REGENT_SOURCE_DIR;
}

std::filesystem::path binary_dir() {
  return REGENT_BINARY_DIR;
}

std::filesystem::path regent_program() {
  return REGENT_BINARY_DIR "/regent";
}

} // namespace regent::test
