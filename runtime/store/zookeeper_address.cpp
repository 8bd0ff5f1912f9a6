#include "runtime/store/zookeeper_address.hpp"

#include "messages/format.hpp"
#include "runtime/store/request_checks.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>

namespace regent {
namespace {

std::string_view without_space(std::string_view text) {
  const auto stripped = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {stripped.data(), stripped.size()};
}

bool is_host_name(std::string_view host, std::string_view punctuation) {
  return std::ranges::all_of(host, [&](char c) {
    return absl::ascii_isalnum(static_cast<unsigned char>(c)) ||
           punctuation.find(c) != std::string_view::npos;
  });
}

Result<ZooKeeperAddress::Server> parse_server(std::string_view text) {
  const auto bad = [&](std::string_view fault) {
    return failure(ErrorCode::InvalidConfig, "the ZooKeeper server \"{}\" {}", text, fault);
  };
  const bool bracketed = text.starts_with('[');
  const std::size_t host_end = text.find(bracketed ? ']' : ':');
  if (bracketed && host_end == std::string_view::npos) {
    return bad("lacks a closing bracket");
  }
  if (!bracketed && std::ranges::count(text, ':') > 1) {
    return bad("has several colons: put commas between servers, and an IPv6 address in brackets");
  }
  const std::string_view host = bracketed ? text.substr(1, host_end - 1) : text.substr(0, host_end);
  if (host.empty()) {
    return bad("has no host");
  }
  if (!is_host_name(host, bracketed ? ".-_:%" : ".-_")) {
    return bad("has a character that no host name has");
  }
  ZooKeeperAddress::Server server{std::string(host)};
  const std::string_view rest = text.substr(bracketed ? host_end + 1 : host.size());
  if (rest.empty()) {
    return server;
  }
  const char* const last = rest.data() + rest.size();
  const auto [end, error] = std::from_chars(rest.data() + 1, last, server.port);
  if (!rest.starts_with(':') || error != std::errc{} || end != last || server.port == 0) {
    return bad("needs a port from 1 to 65535 after its host and a colon");
  }
  return server;
}

Result<std::string> parse_chroot(std::string_view text) {
  const std::string_view chroot = text.substr(0, text.find_last_not_of('/') + 1);
  if (chroot.empty()) {
    return std::string{};
  }
  if (chroot.size() > store::max_chroot_bytes) {
    return failure(ErrorCode::InvalidConfig,
                   "the ZooKeeper chroot is {} bytes long, and Regent takes at most {}",
                   chroot.size(), store::max_chroot_bytes);
  }
  if (const auto fault = store::path_fault(chroot)) {
    return failure(ErrorCode::InvalidConfig, "the ZooKeeper chroot \"{}\" {}", text, *fault);
  }
  return std::string(chroot);
}

} // namespace

Result<ZooKeeperAddress> parse_zookeeper_address(std::string_view text) {
  text = without_space(text);
  std::string_view hosts = text.substr(0, text.find('/'));
  if (hosts.ends_with(':') && text.substr(hosts.size()).starts_with("//")) {
    return failure(ErrorCode::InvalidConfig,
                   "the ZooKeeper address \"{}\" is a URL: write it as HOST:PORT[,...][/CHROOT]",
                   text);
  }
  auto chroot = parse_chroot(text.substr(hosts.size()));
  if (!chroot) {
    return chroot.error();
  }
  ZooKeeperAddress address{{}, *std::move(chroot)};
  while (!hosts.empty()) {
    const std::size_t end = std::min(hosts.find(','), hosts.size());
    if (const std::string_view entry = without_space(hosts.substr(0, end)); !entry.empty()) {
      auto server = parse_server(entry);
      if (!server) {
        return server.error();
      }
      address.servers.push_back(*std::move(server));
    }
    hosts.remove_prefix(std::min(end + 1, hosts.size()));
  }
  if (address.servers.empty()) {
    return failure(ErrorCode::InvalidConfig,
                   "the ZooKeeper address \"{}\" names no server: write HOST:PORT[,...][/CHROOT]",
                   text);
  }
  return address;
}

std::string server_list(const ZooKeeperAddress& address) {
  std::vector<std::string> servers;
  servers.reserve(address.servers.size());
  for (const auto& [host, port] : address.servers) {
    const bool ipv6 = host.find(':') != std::string::npos;
    servers.push_back(ipv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port));
  }
  return fmt::to_string(fmt::join(servers, ","));
}

} // namespace regent
