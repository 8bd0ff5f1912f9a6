// A program written against an earlier release keeps working.
#include "tests/released/release.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <absl/strings/str_replace.h>

#include <span>
#include <thread>

namespace regent::test {
namespace {

/// What follows `opening`, up to `end`. Empty if the text lacks it.
std::string text_after(const std::string& text, const std::string& opening, char end) {
  const std::size_t found = text.find(opening);
  if (found == std::string::npos) {
    return {};
  }
  const std::size_t begin = found + opening.size();
  return text.substr(begin, text.find(end, begin) - begin);
}

/// What a project must share with this build in order to link its libraries.
CommandLine toolchain_options() {
  const std::string cache = read_file(binary_dir() / "CMakeCache.txt");
  const auto cached = [&](const std::string& name) {
    const std::string typed = text_after(cache, "\n" + name + ":", '\n');
    return typed.substr(typed.find('=') + 1);
  };
  const std::string flags = cached("CMAKE_CXX_FLAGS");
  // Each compiler has sanitizers of its own.
  const bool sanitized = flags.find("-fsanitize") != std::string::npos;
  const bool has_ccache = run({"sh", "-c", "command -v ccache"}).status == 0;
  return {"-DCMAKE_CXX_COMPILER=" + (sanitized ? cached("CMAKE_CXX_COMPILER") : "g++"),
          "-DCMAKE_CXX_FLAGS=" + (sanitized ? flags : "") + " -O0",
          "-DCMAKE_CXX_COMPILER_LAUNCHER=" + std::string(has_ccache ? "ccache" : ""),
          "-DCMAKE_PREFIX_PATH=" + cached("CMAKE_PREFIX_PATH"), "-DCAF_DIR=" + cached("CAF_DIR")};
}

TEST_CASE("the example and the docs' programs of 0.1.0 build and run against the install") {
  constexpr std::chrono::minutes limit{15};
  const TempDir scratch("released");
  extract_release(scratch / "release",
                  {"examples/replicated_store", "tests/docs/embedding_test.cpp",
                   "tests/testkit/manual_test.cpp", "tests/testkit/shard_broker.hpp",
                   "tests/support/eventually.hpp"});
  std::filesystem::copy(source_dir() / "tests/released/programs", scratch / "project",
                        std::filesystem::copy_options::recursive);
  output_of({"cmake", "--install", binary_dir(), "--prefix", scratch / "prefix"});

  const auto build = scratch / "build";
  output_of(joined({"cmake", "-S", scratch / "project", "-B", build, "-G", "Ninja",
                    "-DRELEASE=" + (scratch / "release").string(),
                    "-Dregent_ROOT=" + (scratch / "prefix").string()},
                   toolchain_options()));
  REQUIRE_THAT(text_after(read_file(build / "CMakeCache.txt"), "\nregent_DIR:PATH=", '\n'),
               Catch::StartsWith(scratch / "prefix"));
  // With a base folder, ccache knows the files again in the next run's scratch folder.
  output_of({"env", "CCACHE_BASEDIR=" + scratch.path().string(), "cmake", "--build", build,
             "--parallel", std::to_string(std::max(1U, std::thread::hardware_concurrency()))},
            {}, limit);

  CHECK_THAT(output_of({build / "example/replicated_store"}),
             Catch::Contains("200 of 200 keys read back"));
  CHECK_THAT(output_of({build / "example/failover_test"}),
             Catch::Contains("passed a frozen leader"));
  const ZooKeeperServer server;
  CHECK_THAT(
      output_of({"env", "REGENT_TEST_ZOOKEEPER=" + server.address(), build / "docs"}, {}, limit),
      Catch::Contains("All tests passed") && Catch::Contains(" in 7 test cases"));
}

TEST_CASE("find_package(regent 0.1) accepts every later version, and no earlier one") {
  using Case = std::pair<std::string, bool>;
  const auto [version, accepted] =
      GENERATE(Case{"0.0.9", false}, Case{"0.1.0", true}, Case{"0.2.0", true}, Case{"0.10.3", true},
               Case{"1.0.0", true}, Case{"12.0.1", true});
  CAPTURE(version);
  // This build's version file, as it would be written for that version.
  const std::string file = read_file(binary_dir() / "regentConfigVersion.cmake");
  const std::string present = text_after(file, "set(PACKAGE_VERSION \"", '"');
  REQUIRE_FALSE(present.empty());
  const TempDir package("version");
  write_file(package / "regentConfigVersion.cmake",
             absl::StrReplaceAll(file, {{present, version}}));
  write_file(package / "regentConfig.cmake", "");
  write_file(package / "find.cmake",
             "find_package(regent 0.1 QUIET PATHS ${CMAKE_CURRENT_LIST_DIR} NO_DEFAULT_PATH)\n"
             "message(STATUS \"${regent_CONSIDERED_VERSIONS} ${regent_FOUND}\")\n");
  CHECK(output_of({"cmake", "-P", package / "find.cmake"}) ==
        "-- " + version + (accepted ? " 1\n" : " 0\n"));
}

TEST_CASE("the program has each command and flag of 0.1.0") {
  for (const std::string& line : fixture_lines("flags.txt")) {
    const CommandLine words = absl::StrSplit(line, ' ');
    const std::string help = output_of({regent_program(), words.front(), "--help"});
    CHECK_THAT(help, Catch::Contains("Usage: regent " + words.front()));
    for (const std::string& flag : std::span(words).subspan(1)) {
      CHECK_THAT(help, Catch::Contains("\n  " + flag + " ") || Catch::Contains("," + flag + " "));
    }
  }
}

} // namespace
} // namespace regent::test
