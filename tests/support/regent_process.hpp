#pragma once

#include "tests/support/locations.hpp"
#include "tests/support/process.hpp"

#include <string>

namespace regent::test {

/// `regent run`, as an operator starts it.
class RegentProcess : private TempDir, public Process {
public:
  RegentProcess(const std::string& zookeeper, int id, const std::string& listeners,
                const CommandLine& more = {})
      : TempDir("daemon-" + std::to_string(id)),
        Process(joined({regent_program(), "run", "--zookeeper", zookeeper, "--id",
                        std::to_string(id), "--listeners", listeners},
                       more),
                path() / "regent.log") {}
};

} // namespace regent::test
