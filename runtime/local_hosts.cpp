#include "runtime/local_hosts.hpp"

#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include <array>
#include <memory>

namespace regent {

std::set<std::string> local_hosts() {
  std::set<std::string> hosts{"localhost"};
  std::array<char, NI_MAXHOST> text{};
  if (::gethostname(text.data(), text.size() - 1) == 0) {
    const std::string name = text.data();
    hosts.insert({name, name.substr(0, name.find('.'))});
  }

  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) {
    return hosts;
  }
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(first, ::freeifaddrs);
  for (const auto* entry = list.get(); entry != nullptr; entry = entry->ifa_next) {
    const auto family = entry->ifa_addr != nullptr ? entry->ifa_addr->sa_family : AF_UNSPEC;
    const socklen_t size = family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    if ((family == AF_INET || family == AF_INET6) &&
        ::getnameinfo(entry->ifa_addr, size, text.data(), text.size(), nullptr, 0,
                      NI_NUMERICHOST) == 0) {
      hosts.emplace(text.data());
    }
  }
  return hosts;
}

} // namespace regent
