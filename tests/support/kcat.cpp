#include "tests/support/kcat.hpp"

#include "tests/support/authority.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdlib>

namespace regent::test {

Lines lines_of(const std::string& text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

Lines sorted_lines(const std::string& text) {
  auto lines = lines_of(text);
  std::ranges::sort(lines);
  return lines;
}

CommandLine kcat(const std::string& bootstrap, const CommandLine& arguments) {
  return joined({"kcat", "-E", "-b", bootstrap, "-X", "reconnect.backoff.max.ms=1000"}, arguments);
}

KcatSettings::KcatSettings(const ConfigMap& settings) {
  write_file(folder_ / "kcat.conf", properties_of(settings));
  ::setenv("KCAT_CONFIG", (folder_ / "kcat.conf").c_str(), 1);
}

KcatSettings::~KcatSettings() {
  ::unsetenv("KCAT_CONFIG");
}

Lines consume(const std::string& bootstrap, const std::string& topic) {
  return sorted_lines(output_of(kcat(
      bootstrap, {"-C", "-t", topic, "-e", "-m", "60", "-X", "isolation.level=read_committed"})));
}

} // namespace regent::test
