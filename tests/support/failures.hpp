#pragma once

#include <atomic>

namespace regent::test {

/// How many assertions of this program have failed so far. tests/main.cpp counts them.
inline std::atomic<int> failed_assertions{0};

} // namespace regent::test
