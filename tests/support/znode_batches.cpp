#include "tests/support/znode_batches.hpp"

#include "tests/support/eventually.hpp"

#include <fmt/format.h>

#ifndef THREADED
#define THREADED
#endif
#include <zookeeper/zookeeper.h>

#include <deque>
#include <future>
#include <stdexcept>

namespace regent::test {
namespace {

constexpr int batch_session_ms = 600'000;
/// Well under the server's limit of 1 MiB.
constexpr std::size_t multi_bytes = std::size_t{256} << 10U;
constexpr std::size_t op_overhead_bytes = 80;

/// A request in flight. The client's completion thread fills it in.
struct Awaited {
  std::string what;
  std::optional<Znode> node;
  std::vector<zoo_op_result_t> results;
  std::promise<int> status;

  static Awaited& at(const void* self) { return *static_cast<Awaited*>(const_cast<void*>(self)); }
  static void written(int code, const void* self) { at(self).finish(code); }
  static void read(int code, const char* data, int length, const Stat* stat, const void* self) {
    if (code == ZOK) {
      at(self).node = {length > 0 ? std::string(data, length) : std::string(), stat->version,
                       stat->czxid, stat->numChildren};
    }
    at(self).finish(code == ZNONODE ? ZOK : code);
  }

  void finish(int code) {
    // The waiter may destroy this object as soon as the value is set.
    std::promise<int>(std::move(status)).set_value(code);
  }
};

class Flight {
public:
  template <class Send>
  void add(std::string what, Send send) {
    Awaited& request = requests_.emplace_back();
    request.what = std::move(what);
    statuses_.push_back(request.status.get_future());
    if (const int code = send(request); code != ZOK) {
      request.finish(code);
    }
  }

  /// Throws only once the client has let go of every request.
  std::deque<Awaited>& await() {
    std::ranges::for_each(statuses_, &std::future<int>::wait);
    for (std::size_t i = 0; i < statuses_.size(); ++i) {
      if (const int code = statuses_[i].get(); code != ZOK) {
        throw std::runtime_error(fmt::format("ZooKeeper: {}: {}", requests_[i].what, zerror(code)));
      }
    }
    return requests_;
  }

private:
  std::deque<Awaited> requests_;
  std::vector<std::future<int>> statuses_;
};

zoo_op_t native_op(const ZnodeOp& op) {
  using enum ZnodeOp::Kind;
  zoo_op_t native{};
  const auto length = static_cast<int>(op.data.size());
  switch (op.kind) {
  case Create:
  case CreateEphemeral:
    zoo_create_op_init(&native, op.path.c_str(), op.data.data(), length, &ZOO_OPEN_ACL_UNSAFE,
                       op.kind == Create ? ZOO_PERSISTENT : ZOO_EPHEMERAL, nullptr, 0);
    break;
  case Set:
    zoo_set_op_init(&native, op.path.c_str(), op.data.data(), length, op.version, nullptr);
    break;
  case Remove: zoo_delete_op_init(&native, op.path.c_str(), op.version); break;
  case Check: zoo_check_op_init(&native, op.path.c_str(), op.version); break;
  }
  return native;
}

} // namespace

struct ZnodeBatches::Session {
  std::unique_ptr<zhandle_t, int (*)(zhandle_t*)> handle{nullptr, zookeeper_close};
};

ZnodeBatches::ZnodeBatches(const std::string& address) : session_(std::make_unique<Session>()) {
  zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
  session_->handle.reset(
      zookeeper_init(address.c_str(), nullptr, batch_session_ms, nullptr, nullptr, 0));
  await_connection();
}

ZnodeBatches::~ZnodeBatches() = default;

void ZnodeBatches::await_connection() const {
  auto* handle = session_->handle.get();
  if (handle == nullptr || !eventually([&] { return zoo_state(handle) == ZOO_CONNECTED_STATE; })) {
    throw std::runtime_error("cannot connect to ZooKeeper");
  }
}

std::vector<std::optional<Znode>> ZnodeBatches::read(const std::vector<std::string>& paths) const {
  Flight flight;
  for (const std::string& path : paths) {
    flight.add("get " + path, [&](Awaited& request) {
      return zoo_aget(session_->handle.get(), path.c_str(), 0, Awaited::read, &request);
    });
  }
  std::vector<std::optional<Znode>> nodes;
  for (Awaited& request : flight.await()) {
    nodes.push_back(std::move(request.node));
  }
  return nodes;
}

std::optional<Znode> ZnodeBatches::read_one(const std::string& path) const {
  return read({path}).front();
}

int ZnodeBatches::list(const std::string& path) const {
  String_vector names{};
  if (const int code = zoo_get_children(session_->handle.get(), path.c_str(), 0, &names);
      code != ZOK) {
    throw std::runtime_error(fmt::format("ZooKeeper: list {}: {}", path, zerror(code)));
  }
  const int count = names.count;
  deallocate_String_vector(&names);
  return count;
}

void ZnodeBatches::write(const std::vector<ZnodeOp>& ops) {
  Flight flight;
  for (auto next = ops.begin(); next != ops.end();) {
    const std::string what = "a multi that begins with " + next->path;
    std::vector<zoo_op_t> multi;
    for (std::size_t bytes = 0; next != ops.end() && bytes < multi_bytes; ++next) {
      bytes += next->path.size() + next->data.size() + op_overhead_bytes;
      multi.push_back(native_op(*next));
    }
    flight.add(what, [&](Awaited& request) {
      request.results.resize(multi.size());
      return zoo_amulti(session_->handle.get(), static_cast<int>(multi.size()), multi.data(),
                        request.results.data(), Awaited::written, &request);
    });
  }
  flight.await();
}

} // namespace regent::test
