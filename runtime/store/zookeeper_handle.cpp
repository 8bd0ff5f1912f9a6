#include "runtime/store/zookeeper_handle.hpp"

#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/store/zookeeper_tunnel.hpp"

// For its blocking calls.
#define THREADED
#include <zookeeper/zookeeper.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <span>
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

void append_ops(std::vector<zoo_op_t>& wire, const Op& op, const ACL_vector* acl) {
  const char* const path = op.path.c_str();
  // Kafka tells no data from data of no length, and cannot parse the second.
  const char* const data = op.data.empty() ? nullptr : op.data.data();
  const int size = op.data.empty() ? -1 : static_cast<int>(op.data.size());
  const auto create = [&](int mode) {
    zoo_create_op_init(&wire.emplace_back(), path, data, size, acl, mode, nullptr, 0);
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

/// As SCHEME:ID. None for a znode that is not there.
Result<std::set<std::string>> writers_of(zhandle_t* handle, const std::string& path) {
  ACL_vector acl{};
  ::Stat stat{};
  const int code = zoo_get_acl(handle, path.c_str(), &acl, &stat);
  if (code != ZOK && code != ZNONODE) {
    return failure(code == ZNOAUTH ? ErrorCode::InvalidConfig : ErrorCode::NetworkException,
                   "the ACL of {} cannot be read: {}", path, zerror(code));
  }
  std::set<std::string> writers;
  for (const ACL& entry : std::span(acl.data, acl.count)) {
    if (entry.perms != ZOO_PERM_READ) {
      writers.insert(fmt::format("{}:{}", entry.id.scheme, entry.id.id));
    }
  }
  deallocate_ACL_vector(&acl);
  return writers;
}

} // namespace

/// Those of new znodes, as Kafka sets them.
class ZooKeeperHandle::Acls {
public:
  Acls(std::string root, const security::ZooKeeperAccess& access)
      : chroot(std::move(root)), are_set(access.sets_acls),
        user(access.passport.account ? access.passport.account->user : "") {}
  Acls(const Acls&) = delete;
  Acls& operator=(const Acls&) = delete;
  ~Acls() = default;

  [[nodiscard]] const ACL_vector* of(std::string_view path) const {
    path.remove_prefix(std::min(chroot.size(), path.size()));
    switch (are_set ? security::exposure_of(path) : security::Exposure::Open) {
    case security::Exposure::Open: return &ZOO_OPEN_ACL_UNSAFE;
    case security::Exposure::Private: return &ZOO_CREATOR_ALL_ACL;
    default: return !user.empty() && path.starts_with(paths::regent_root) ? &users_ : &creators_;
    }
  }

  const std::string chroot;
  const bool are_set;
  std::string user;

private:
  std::string scheme_ = "sasl";
  std::array<ACL, 2> for_creator_{{{ZOO_PERM_ALL, ZOO_AUTH_IDS}, *ZOO_READ_ACL_UNSAFE.data}};
  /// A creator's would also name this node's own certificate, which no other could tell from a
  /// stranger's.
  std::array<ACL, 2> for_user_{{{ZOO_PERM_ALL, {scheme_.data(), user.data()}}, for_creator_[1]}};
  ACL_vector creators_{2, for_creator_.data()};
  ACL_vector users_{2, for_user_.data()};
};

struct ZooKeeperHandle::Client {
  zhandle_t* handle;
};

ZooKeeperHandle::ZooKeeperHandle(const ZooKeeperAddress& address,
                                 std::chrono::milliseconds session_timeout,
                                 const security::ZooKeeperAccess& access,
                                 std::shared_ptr<spdlog::logger> logger, Listener listener)
    : acls_(std::make_unique<Acls>(address.chroot, access)), log_(std::move(logger)),
      listener_(std::move(listener)) {
  clientid_t no_session{};
  if (access.passport.tls || access.passport.account) {
    tunnel_ = std::make_unique<ZooKeeperTunnel>(address, access.passport);
    tunnel_->password().copy(no_session.passwd, sizeof no_session.passwd);
  }
  // The C client doubles the timeout in an int.
  const auto timeout =
      std::clamp<std::int64_t>(session_timeout.count(), 1, std::numeric_limits<int>::max() / 2);
  zhandle_t* const handle = zookeeper_init2(
      host_text(tunnel_ ? tunnel_->entrances() : address).c_str(), on_event,
      static_cast<int>(timeout), &no_session, &listener_, ZOO_NO_LOG_CLIENTENV, log_.callback());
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

std::string ZooKeeperHandle::last_error() const {
  const std::string beyond = tunnel_ ? tunnel_->last_error() : "";
  return beyond.empty() ? log_.last_error() : beyond;
}

Error ZooKeeperHandle::check_own_znodes() const {
  constexpr std::size_t most_checked = 200;
  const std::string model = acls_->chroot + paths::brokers;
  const std::string root = acls_->chroot + paths::regent_root;
  auto trusted = acls_->are_set ? writers_of(client_->handle, model) : Error{};
  if (!trusted) {
    return trusted.error();
  }
  trusted->insert("sasl:" + acls_->user);
  std::vector<std::string> found{root};
  for (std::size_t next = 0; next < std::min(found.size(), most_checked); ++next) {
    const std::string path = found[next];
    const auto writers = writers_of(client_->handle, path);
    if (!writers) {
      return writers.error();
    }
    for (const std::string& writer : *writers) {
      if (!trusted->contains(writer) && !trusted->contains("world:anyone")) {
        return failure(ErrorCode::InvalidConfig,
                       "{} may write {} and not {}, and so could mislead a controller. Give {} and "
                       "all below it the ACL of {}, as with setAcl -R in ZooKeeper's shell",
                       writer, path, model, root, model);
      }
    }
    String_vector names{};
    if (zoo_get_children(client_->handle, path.c_str(), 0, &names) == ZOK) {
      for (const char* name : std::span(names.data, names.count)) {
        found.push_back(paths::child(path, name));
      }
      deallocate_String_vector(&names);
    }
  }
  return {};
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
    append_ops(wire, multi.ops[index], acls_->of(multi.ops[index].path));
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
