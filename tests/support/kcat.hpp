#pragma once

#include "tests/support/process.hpp"

#include <regent/cluster.hpp>

#include <string>
#include <vector>

namespace regent::test {

using Lines = std::vector<std::string>;

/// Both leave out the empty ones.
[[nodiscard]] Lines lines_of(const std::string& text);
[[nodiscard]] Lines sorted_lines(const std::string& text);

/// A kcat that keeps going while brokers are down.
[[nodiscard]] CommandLine kcat(const std::string& bootstrap, const CommandLine& arguments);

/// While it lives, every kcat that this process starts has these settings of librdkafka's.
class KcatSettings {
public:
  explicit KcatSettings(const ConfigMap& settings);
  KcatSettings(const KcatSettings&) = delete;
  KcatSettings& operator=(const KcatSettings&) = delete;
  ~KcatSettings();

private:
  TempDir folder_{"kcat"};
};

/// Every committed message, sorted.
[[nodiscard]] Lines consume(const std::string& bootstrap, const std::string& topic);

} // namespace regent::test
