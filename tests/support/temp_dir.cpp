#include "tests/support/temp_dir.hpp"

#include "tests/support/failures.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <sstream>
#include <system_error>

namespace regent::test {

TempDir::TempDir(std::string_view purpose) : failures_at_start_(failed_assertions) {
  std::string name =
      std::filesystem::temp_directory_path() / fmt::format("regent-{}-XXXXXX", purpose);
  if (::mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  }
  path_ = name;
}

TempDir::~TempDir() {
  if (std::uncaught_exceptions() > 0 || failed_assertions > failures_at_start_) {
    fmt::print(stderr, "The failed test's files are kept in {}\n", path_.native());
    return;
  }
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(content).str();
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << content << std::flush)) {
    throw std::runtime_error("cannot write " + path.native());
  }
}

} // namespace regent::test
