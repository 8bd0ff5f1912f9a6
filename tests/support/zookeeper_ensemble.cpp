#include "tests/support/zookeeper_ensemble.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>

namespace regent::test {

ZooKeeperEnsemble::ZooKeeperEnsemble(ZooKeeperOptions options) {
  options.jvm = joined({"-Xmx192m"}, options.jvm);
  options.members.resize(size);
  std::ranges::generate(options.members, [] {
    return fmt::format("{}:{}", loopback_address(free_port()), free_port());
  });
  for (options.place = 0; options.place < size; ++options.place) {
    servers_.emplace_back(options);
  }
  heal();
}

std::string ZooKeeperEnsemble::address() const {
  std::vector<std::string> addresses;
  std::ranges::transform(servers_, std::back_inserter(addresses), &ZooKeeperServer::address);
  return fmt::to_string(fmt::join(addresses, ","));
}

std::size_t ZooKeeperEnsemble::leader() {
  std::vector<std::string> modes(size);
  const auto agreed = [&] {
    std::ranges::transform(servers_, modes.begin(), [](ZooKeeperServer& member) {
      return member.stopped() ? "stopped" : member.mode();
    });
    return std::ranges::count(modes, "leader") == 1 && std::ranges::count(modes, "") == 0;
  };
  if (!eventually(agreed)) {
    throw std::runtime_error(fmt::format("ZooKeeper's servers did not agree: {}", modes));
  }
  return std::ranges::find(modes, "leader") - modes.begin();
}

std::vector<std::size_t> ZooKeeperEnsemble::all_but(std::size_t number) {
  return {(number + 1) % size, (number + 2) % size};
}

void ZooKeeperEnsemble::heal() {
  for (ZooKeeperServer& member : servers_) {
    if (member.stopped()) {
      member.launch();
    } else {
      member.resume();
    }
  }
  [[maybe_unused]] const std::size_t elected = leader();
}

} // namespace regent::test
