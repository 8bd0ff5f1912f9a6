// Regent as its users get it: installed, fetched, and packaged. All is built outside the checkout.
#include "tests/support/locations.hpp"
#include "tests/support/process.hpp"

#include <catch2/catch.hpp>

#include <thread>

namespace regent::test {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::minutes build_limit{50};

std::string step(const CommandLine& command) {
  return output_of(command, {}, build_limit);
}

void build(const fs::path& folder) {
  step({"cmake", "--build", folder, "--parallel",
        std::to_string(std::max(1U, std::thread::hardware_concurrency()))});
}

/// Builds a copy of the example, runs it and its own tests, and gives the folder of that build.
fs::path check_example(const TempDir& scratch, const fs::path& example,
                       const CommandLine& options) {
  fs::copy(example, scratch / "example", fs::copy_options::recursive);
  fs::path folder = scratch / "example-build";
  step(joined({"cmake", "-S", scratch / "example", "-B", folder, "-G", "Ninja"}, options));
  build(folder);
  CHECK_THAT(step({folder / "replicated_store"}), Catch::Contains("200 of 200 keys read back"));
  CHECK_THAT(step({folder / "failover_test"}), Catch::Contains("passed a frozen leader"));
  return folder;
}

} // namespace

TEST_CASE("The example builds and runs against an install that has been moved", "[.slow]") {
  const TempDir scratch("install");
  step({"cmake", "--install", binary_dir(), "--prefix", scratch / "first"});
  const fs::path prefix = scratch / "prefix";
  fs::rename(scratch / "first", prefix);
  CHECK(run({prefix / "bin/regent", "--help"}).status == 0);

  const fs::path folder =
      check_example(scratch, prefix / "share/doc/regent/examples/replicated_store",
                    {"-DCMAKE_PREFIX_PATH=" + prefix.string()});
  CHECK_THAT(read_file(folder / "build.ninja"), !Catch::Contains(source_dir().string() + "/"));

  // No public header may need one that is not installed, or a library that Regent keeps to itself.
  for (const auto& entry : fs::recursive_directory_iterator(prefix / "include")) {
    if (entry.is_regular_file()) {
      CAPTURE(entry.path());
      const Outcome includes =
          run({"c++", "-std=c++20", "-M", "-I", prefix / "include", entry.path()});
      CHECK(includes.status == 0);
      CHECK_THAT(includes.output, !Catch::Contains("/absl/") && !Catch::Contains("/asio") &&
                                      !Catch::Contains("zookeeper") &&
                                      !Catch::Contains("simdjson"));
    }
  }
}

TEST_CASE("The custom controller builds and runs against an install", "[.slow]") {
  const TempDir scratch("custom");
  step({"cmake", "--install", binary_dir(), "--prefix", scratch / "prefix"});
  const fs::path folder = scratch / "build";
  step({"cmake", "-S", scratch / "prefix/share/doc/regent/examples/custom_controller", "-B", folder,
        "-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + (scratch / "prefix").string()});
  build(folder);
  CHECK_THAT(read_file(folder / "build.ninja"), !Catch::Contains(source_dir().string() + "/"));
  CHECK_THAT(step({folder / "custom_controller"}), Catch::Contains("policy of quarantine chose 2"));
  CHECK(step({folder / "quarantine_test"}) == "passed\n");
}

TEST_CASE("The job scheduler builds and runs against an install", "[.slow]") {
  const TempDir scratch("jobs");
  step({"cmake", "--install", binary_dir(), "--prefix", scratch / "prefix"});
  const fs::path folder = scratch / "build";
  step({"cmake", "-S", scratch / "prefix/share/doc/regent/examples/job_scheduler", "-B", folder,
        "-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + (scratch / "prefix").string()});
  build(folder);
  CHECK_THAT(output_of({folder / "job_scheduler"}, "backup\n"),
             Catch::StartsWith("backup ran on node "));
}

TEST_CASE("The example builds and runs with Regent fetched from a git URL", "[.slow]") {
  const TempDir scratch("fetch");
  std::string commit = step({"git", "-C", source_dir(), "rev-parse", "HEAD"});
  commit.pop_back();
  const fs::path folder = check_example(
      scratch, source_dir() / "examples/replicated_store",
      {"-DREGENT_GIT_URL=file://" + source_dir().string(), "-DREGENT_GIT_TAG=" + commit});
  CHECK_FALSE(fs::exists(folder / "_deps/regent-build/regent"));
  CHECK_FALSE(fs::exists(folder / "_deps/regent-build/tests"));
}

TEST_CASE("The .deb names what it needs, has a systemd unit, and its program runs the demo",
          "[.slow]") {
  const TempDir scratch("deb");
  step({"cpack", "--config", binary_dir() / "CPackConfig.cmake", "-B", scratch.path()});
  const auto deb = std::ranges::find_if(
      fs::directory_iterator(scratch.path()), fs::directory_iterator(),
      [](const fs::directory_entry& entry) { return entry.path().extension() == ".deb"; });
  REQUIRE((deb != fs::directory_iterator()));
  const fs::path package = deb->path();

  CHECK_THAT(step({"dpkg-deb", "--field", package, "Depends"}),
             Catch::Contains("libcaf") && Catch::Contains("libzookeeper-mt") &&
                 Catch::Contains("libspdlog"));
  step({"dpkg-deb", "--extract", package, scratch / "root"});
  CHECK(fs::exists(scratch / "root/usr/include/regent/regent.hpp"));
  CHECK_THAT(read_file(scratch / "root/usr/lib/systemd/system/regent.service"),
             Catch::Contains("ExecStart=/usr/bin/regent run"));
  CHECK(fs::exists(scratch / "root/usr/share/regent/regent.env"));
  CHECK(fs::exists(scratch / "root/usr/share/regent/regent.properties"));
  // Nothing in it enables the unit.
  CHECK_FALSE(fs::exists(scratch / "root/etc"));
  step({"dpkg-deb", "--control", package, scratch / "control"});
  CHECK_THAT(read_file(scratch / "control/postinst"), !Catch::Contains("systemctl"));
  CHECK(run({scratch / "root/usr/bin/regent", "demo"}).status == 0);
}

} // namespace regent::test
