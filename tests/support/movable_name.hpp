#pragma once

#include <cstddef>
#include <string>

namespace regent::test {

/// A host name that only this process knows, and whose address a test chooses. A program that uses
/// it has its getaddrinfo replaced, for the libraries that it loads too; other names are passed on.
inline constexpr const char* movable_name = "movable.test";
/// On loopback, but no test's server listens there.
inline constexpr const char* vacant_loopback = "127.0.0.2";

void move_name_to(std::string address);
/// How often the name has been looked up since it last moved.
[[nodiscard]] std::size_t name_lookups();

} // namespace regent::test
