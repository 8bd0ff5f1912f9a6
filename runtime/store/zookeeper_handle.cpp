#include "runtime/store/zookeeper_handle.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zookeeper/zookeeper.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

namespace regent::store {
namespace {

using Handle = ZooKeeperHandle;

/// The server's code for a hard quota, which this client's header does not name.
constexpr int quota_exceeded = -125;

/// A code that is not known to be a refusal leaves the outcome open.
Status status_of(int code) {
  switch (code) {
  case ZOK: return Status::Ok;
  case ZNONODE: return Status::NoNode;
  case ZNODEEXISTS: return Status::NodeExists;
  case ZBADVERSION: return Status::BadVersion;
  case ZNOTEMPTY: return Status::NotEmpty;
  case ZNOAUTH:
  case ZINVALIDACL:
  case ZBADARGUMENTS:
  case ZNOCHILDRENFOREPHEMERALS:
  case ZUNIMPLEMENTED:
  case quota_exceeded: return Status::Rejected;
  case ZSESSIONEXPIRED:
  case ZINVALIDSTATE:
  case ZAUTHFAILED:
  case ZCLOSING: return Status::SessionExpired;
  default: return Status::ReplyLost;
  }
}

Node node_of(int code, const ::Stat* stat) {
  // A read that the server cannot marshal would be retried for ever.
  Node node{code == ZMARSHALLINGERROR ? Status::Rejected : status_of(code)};
  if (stat != nullptr) {
    node.stat = {Zxid{stat->czxid}, Zxid{stat->mzxid}, Zxid{stat->pzxid}, Version{stat->version},
                 SessionId{stat->ephemeralOwner}};
    // cversion counts creations and removals together.
    const auto present = static_cast<std::uint32_t>(stat->numChildren);
    const std::uint32_t removed = (static_cast<std::uint32_t>(stat->cversion) - present) / 2;
    node.stat.children = {removed + present, removed};
  }
  return node;
}

void tell(const void* listener, Handle::Event event) {
  (*static_cast<const Handle::Listener*>(listener))(std::move(event));
}

void on_state(int state, const void* listener) {
  if (state == ZOO_CONNECTED_STATE) {
    tell(listener, Handle::Connected{});
  } else if (state == ZOO_EXPIRED_SESSION_STATE || state == ZOO_AUTH_FAILED_STATE) {
    tell(listener, Handle::Expired{});
  } else {
    tell(listener, Handle::Disconnected{});
  }
}

void on_event(zhandle_t* /*handle*/, int type, int state, const char* path, void* listener) {
  if (type == ZOO_SESSION_EVENT) {
    on_state(state, listener);
  } else if (type == ZOO_CREATED_EVENT) {
    tell(listener, Handle::Changed{path, Change::Created});
  } else if (type == ZOO_CHANGED_EVENT) {
    tell(listener, Handle::Changed{path, Change::Set});
  } else if (type == ZOO_DELETED_EVENT) {
    tell(listener, Handle::Changed{path, Change::Removed});
  } else if (type == ZOO_CHILD_EVENT) {
    tell(listener, Handle::Changed{path, Change::Children});
  }
}

void on_sync(int code, const char* /*path*/, const void* listener) {
  tell(listener, Handle::Answer{node_of(code, nullptr)});
}

void on_stat(int code, const ::Stat* stat, const void* listener) {
  tell(listener, Handle::Answer{node_of(code, stat)});
}

void on_data(int code, const char* data, int size, const ::Stat* stat, const void* listener) {
  Node node = node_of(code, stat);
  if (size > 0) {
    node.data.assign(data, size);
  }
  tell(listener, Handle::Answer{std::move(node)});
}

void on_children(int code, const String_vector* names, const ::Stat* stat, const void* listener) {
  Node node = node_of(code, stat);
  if (names != nullptr) {
    node.children.assign(names->data, names->data + names->count);
    std::ranges::sort(node.children);
  }
  tell(listener, Handle::Answer{std::move(node)});
}

void on_listed(int code, const String_vector* names, const ::Stat* stat, const void* listener) {
  Node node = node_of(code, stat);
  node.names_dropped = names != nullptr ? names->count : 0;
  tell(listener, Handle::Answer{std::move(node)});
}

/// Belongs to the C client from the request until on_multi, which it calls even when it closes.
struct MultiCall {
  const Handle::Listener* listener = nullptr;
  /// For each op on the wire, the index of the Op that it stands for.
  std::vector<std::size_t> origins;
  std::vector<zoo_op_result_t> results;
};

void on_multi(int code, const void* context) {
  const std::unique_ptr<const MultiCall> call(static_cast<const MultiCall*>(context));
  Handle::Answer answer{{status_of(code)}};
  const auto failed = std::ranges::find(call->results, code, &zoo_op_result_t::err);
  if (code != ZOK && failed != call->results.end()) {
    answer.failed_op = call->origins[failed - call->results.begin()];
  }
  tell(call->listener, std::move(answer));
}

void append_ops(std::vector<zoo_op_t>& wire, const Op& op) {
  const char* const path = op.path.c_str();
  // Kafka tells no data from data of no length, and cannot parse the second.
  const char* const data = op.data.empty() ? nullptr : op.data.data();
  const int size = op.data.empty() ? -1 : static_cast<int>(op.data.size());
  const auto create = [&](int mode) {
    zoo_create_op_init(&wire.emplace_back(), path, data, size, &ZOO_OPEN_ACL_UNSAFE, mode, nullptr,
                       0);
  };
  switch (op.kind) {
  case Op::Kind::Check: zoo_check_op_init(&wire.emplace_back(), path, op.version.value()); break;
  case Op::Kind::CheckAbsent:
    create(ZOO_PERSISTENT);
    zoo_delete_op_init(&wire.emplace_back(), path, any_version.value());
    break;
  case Op::Kind::Create: create(ZOO_PERSISTENT); break;
  case Op::Kind::CreateEphemeral: create(ZOO_EPHEMERAL); break;
  case Op::Kind::CreateSequential: create(ZOO_PERSISTENT_SEQUENTIAL); break;
  case Op::Kind::Set:
    zoo_set_op_init(&wire.emplace_back(), path, data, size, op.version.value(), nullptr);
    break;
  case Op::Kind::Remove: zoo_delete_op_init(&wire.emplace_back(), path, op.version.value()); break;
  }
}

/// The C client takes an IPv6 address without brackets.
std::string host_text(const ZooKeeperAddress& address) {
  std::vector<std::string> servers;
  servers.reserve(address.servers.size());
  for (const auto& [host, port] : address.servers) {
    servers.push_back(fmt::format("{}:{}", host, port));
  }
  return fmt::to_string(fmt::join(servers, ","));
}

} // namespace

struct ZooKeeperHandle::Client {
  zhandle_t* handle;
};

ZooKeeperHandle::ZooKeeperHandle(const ZooKeeperAddress& address,
                                 std::chrono::milliseconds session_timeout,
                                 std::shared_ptr<spdlog::logger> logger, Listener listener)
    : log_(std::move(logger)), listener_(std::move(listener)) {
  // The C client doubles the timeout in an int.
  const auto timeout =
      std::clamp<std::int64_t>(session_timeout.count(), 1, std::numeric_limits<int>::max() / 2);
  zhandle_t* const handle =
      zookeeper_init2(host_text(address).c_str(), on_event, static_cast<int>(timeout), nullptr,
                      &listener_, ZOO_NO_LOG_CLIENTENV, log_.callback());
  if (handle != nullptr) {
    // Look names up before each attempt to connect. The default is before each packet.
    zoo_set_servers_resolution_delay(handle, -1);
    client_ = std::make_unique<Client>(Client{handle});
  }
}

ZooKeeperHandle::~ZooKeeperHandle() {
  if (client_) {
    zookeeper_close(client_->handle);
  }
}

SessionId ZooKeeperHandle::session() const {
  return SessionId{zoo_client_id(client_->handle)->client_id};
}

std::chrono::milliseconds ZooKeeperHandle::session_timeout() const {
  return std::chrono::milliseconds{zoo_recv_timeout(client_->handle)};
}

bool ZooKeeperHandle::sync() {
  return zoo_async(client_->handle, "/", on_sync, &listener_) == ZOK;
}

bool ZooKeeperHandle::read(const Read& read, const std::string& path, bool watch) {
  zhandle_t* const handle = client_->handle;
  const int flag = watch ? 1 : 0;
  switch (read.kind) {
  case Read::Kind::Data: return zoo_aget(handle, path.c_str(), flag, on_data, &listener_) == ZOK;
  case Read::Kind::Exists:
    return zoo_aexists(handle, path.c_str(), flag, on_stat, &listener_) == ZOK;
  case Read::Kind::Children:
    return zoo_aget_children2(handle, path.c_str(), flag, read.names ? on_children : on_listed,
                              &listener_) == ZOK;
  }
  return false;
}

bool ZooKeeperHandle::multi(const Multi& multi) {
  // zoo_amulti leaks what it has built when it finds the session expired.
  if (is_unrecoverable(client_->handle) != ZOK) {
    return false;
  }
  auto call = std::make_unique<MultiCall>(MultiCall{&listener_});
  std::vector<zoo_op_t> wire;
  wire.reserve(multi.ops.size());
  for (std::size_t index = 0; index < multi.ops.size(); ++index) {
    append_ops(wire, multi.ops[index]);
    call->origins.resize(wire.size(), index);
  }
  call->results.resize(wire.size());
  MultiCall* const lent = call.release();
  if (zoo_amulti(client_->handle, static_cast<int>(wire.size()), wire.data(), lent->results.data(),
                 on_multi, lent) != ZOK) {
    call.reset(lent);
  }
  return call == nullptr;
}

} // namespace regent::store
