#pragma once

#include <catch2/catch.hpp>

#include <regent/testkit/catch2.hpp>

#include <utility>

namespace regent::test {

/// Fails the test with the error, if there is one.
template <class T>
T value_of(Result<T> result) {
  if (!result) {
    FAIL(to_string(result.error()));
  }
  return *std::move(result);
}

} // namespace regent::test
