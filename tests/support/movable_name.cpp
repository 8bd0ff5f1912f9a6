#include "tests/support/movable_name.hpp"

#include <dlfcn.h>
#include <netdb.h>

#include <mutex>
#include <string_view>

namespace regent::test {

namespace {

struct NameRecord {
  std::mutex mutex;
  std::string address = vacant_loopback;
  std::size_t lookups = 0;
};

NameRecord& name_record() {
  static NameRecord record;
  return record;
}

} // namespace

void move_name_to(std::string address) {
  const std::scoped_lock lock(name_record().mutex);
  name_record().address = std::move(address);
  name_record().lookups = 0;
}

std::size_t name_lookups() {
  const std::scoped_lock lock(name_record().mutex);
  return name_record().lookups;
}

} // namespace regent::test

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int getaddrinfo(const char* name, const char* service, const addrinfo* hints,
                           addrinfo** results) {
  using namespace regent::test;
  static auto* const real =
      reinterpret_cast<decltype(getaddrinfo)*>(dlsym(RTLD_NEXT, "getaddrinfo"));
  if (name == nullptr || std::string_view(name) != movable_name) {
    return real(name, service, hints, results);
  }
  const std::scoped_lock lock(name_record().mutex);
  ++name_record().lookups;
  return real(name_record().address.c_str(), service, hints, results);
}
