#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>

#include "tests/support/failures.hpp"

namespace {

struct FailureCounter : Catch::TestEventListenerBase {
  using TestEventListenerBase::TestEventListenerBase;

  bool assertionEnded(const Catch::AssertionStats& stats) override {
    if (!stats.assertionResult.isOk()) {
      ++regent::test::failed_assertions;
    }
    return true;
  }
};

} // namespace

CATCH_REGISTER_LISTENER(FailureCounter)
