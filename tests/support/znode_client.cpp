#include "tests/support/znode_client.hpp"

#include "tests/support/eventually.hpp"

#include <fmt/format.h>

#ifndef THREADED
#define THREADED
#endif
#include <zookeeper/zookeeper.h>

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>

namespace regent::test {
namespace {

constexpr int observer_session_ms = 300'000;
constexpr std::size_t largest_znode = std::size_t{1} << 20U;

void expect_ok(int status, const std::string& what) {
  if (status != ZOK) {
    throw std::runtime_error(fmt::format("ZooKeeper: {}: {}", what, zerror(status)));
  }
}

template <class Read>
int once_connected(Read read) {
  int status = ZOK;
  const auto answered = [&] {
    status = read();
    return status != ZCONNECTIONLOSS && status != ZOPERATIONTIMEOUT;
  };
  return eventually(answered) ? status : ZCONNECTIONLOSS;
}

int length_of(const std::string& data) {
  return static_cast<int>(data.size());
}

} // namespace

struct ZnodeClient::Session {
  std::unique_ptr<zhandle_t, int (*)(zhandle_t*)> handle{nullptr, zookeeper_close};
};

ZnodeClient::ZnodeClient(const std::string& address) : session_(std::make_unique<Session>()) {
  zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
  auto* handle = zookeeper_init(address.c_str(), nullptr, observer_session_ms, nullptr, nullptr, 0);
  session_->handle.reset(handle);
  if (handle == nullptr || !eventually([&] { return zoo_state(handle) == ZOO_CONNECTED_STATE; })) {
    throw std::runtime_error("cannot connect to ZooKeeper at " + address);
  }
}

ZnodeClient::~ZnodeClient() = default;

std::optional<std::string> ZnodeClient::get(const std::string& path) const {
  std::string data(largest_znode, '\0');
  int length = length_of(data);
  const int status = once_connected([&] {
    return zoo_get(session_->handle.get(), path.c_str(), 0, data.data(), &length, nullptr);
  });
  if (status == ZNONODE) {
    return std::nullopt;
  }
  expect_ok(status, "get " + path);
  return data.substr(0, static_cast<std::size_t>(std::max(length, 0)));
}

std::vector<std::string> ZnodeClient::children(const std::string& path) const {
  String_vector found{};
  const int status = once_connected(
      [&] { return zoo_get_children(session_->handle.get(), path.c_str(), 0, &found); });
  if (status == ZNONODE) {
    return {};
  }
  expect_ok(status, "list " + path);
  const std::span view(found.data, static_cast<std::size_t>(found.count));
  std::vector<std::string> names(view.begin(), view.end());
  deallocate_String_vector(&found);
  std::ranges::sort(names);
  return names;
}

std::optional<int> ZnodeClient::number(const std::string& path, const std::string& key) const {
  const auto data = get(path).value_or("");
  const auto label = fmt::format("\"{}\":", key);
  const auto place = data.find(label);
  if (place == std::string::npos) {
    return std::nullopt;
  }
  return std::stoi(data.substr(place + label.size()));
}

std::vector<std::string> ZnodeClient::snapshot() const {
  std::vector<std::string> lines;
  for (std::vector<std::string> waiting{"/"}; !waiting.empty();) {
    const auto path = std::move(waiting.back());
    waiting.pop_back();
    Stat stat{};
    expect_ok(zoo_exists(session_->handle.get(), path.c_str(), 0, &stat), "stat " + path);
    lines.push_back(fmt::format("{} mzxid={} pzxid={}", path, stat.mzxid, stat.pzxid));
    for (const auto& name : children(path)) {
      waiting.push_back(fmt::format("{}/{}", path == "/" ? "" : path, name));
    }
  }
  return lines;
}

void ZnodeClient::create(const std::string& path, const std::string& data) {
  create(path, data, ZOO_PERSISTENT);
}

void ZnodeClient::create_ephemeral(const std::string& path, const std::string& data) {
  create(path, data, ZOO_EPHEMERAL);
}

void ZnodeClient::create(const std::string& path, const std::string& data, int mode) {
  auto* handle = session_->handle.get();
  for (auto end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    const auto parent = path.substr(0, end);
    const int status = zoo_create(handle, parent.c_str(), nullptr, -1, &ZOO_OPEN_ACL_UNSAFE,
                                  ZOO_PERSISTENT, nullptr, 0);
    expect_ok(status == ZNODEEXISTS ? ZOK : status, "create " + parent);
  }
  expect_ok(zoo_create(handle, path.c_str(), data.data(), length_of(data), &ZOO_OPEN_ACL_UNSAFE,
                       mode, nullptr, 0),
            "create " + path);
}

void ZnodeClient::set(const std::string& path, const std::string& data) {
  expect_ok(zoo_set(session_->handle.get(), path.c_str(), data.data(), length_of(data), -1),
            "set " + path);
}

void ZnodeClient::remove(const std::string& path) {
  expect_ok(zoo_delete(session_->handle.get(), path.c_str(), -1), "delete " + path);
}

int ZnodeClient::controller_epoch() const {
  return std::stoi(get("/controller_epoch").value_or("0"));
}

void ZnodeClient::become_controller(const std::string& data) {
  if (!exists("/controller_epoch")) {
    create("/controller_epoch", "0");
  }
  const auto epoch = std::to_string(controller_epoch() + 1);
  std::vector<zoo_op_t> ops;
  zoo_set_op_init(&ops.emplace_back(), "/controller_epoch", epoch.data(), length_of(epoch), -1,
                  nullptr);
  if (exists("/controller")) {
    zoo_delete_op_init(&ops.emplace_back(), "/controller", -1);
  }
  zoo_create_op_init(&ops.emplace_back(), "/controller", data.data(), length_of(data),
                     &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL, nullptr, 0);
  std::array<zoo_op_result_t, 3> results{};
  expect_ok(
      zoo_multi(session_->handle.get(), static_cast<int>(ops.size()), ops.data(), results.data()),
      "take /controller");
}

} // namespace regent::test
