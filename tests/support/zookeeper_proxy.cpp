#include "tests/support/zookeeper_proxy.hpp"

#include "tests/support/eventually.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace regent::test {
namespace {

// A frame is its length and then, in a request or a reply, its id. A request's type comes next.
constexpr std::size_t id_offset = 4;
constexpr std::size_t type_offset = 8;
constexpr std::int32_t multi_type = 14;
constexpr std::int32_t close_session_type = -11;

std::int32_t int_at(const std::string& bytes, std::size_t offset) {
  std::uint32_t value = 0;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return static_cast<std::int32_t>(ntohl(value));
}

std::string int_bytes(std::int32_t number) {
  const std::uint32_t value = htonl(static_cast<std::uint32_t>(number));
  std::string bytes(sizeof value, '\0');
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

/// Appends what has arrived. False once the other end has gone.
bool receive_some(const Descriptor& socket, std::string& bytes) {
  std::array<char, 16384> buffer{};
  const ssize_t size = ::recv(socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size > 0) {
    bytes.append(buffer.data(), size);
  }
  return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

std::optional<std::string> take_frame(std::string& bytes) {
  if (bytes.size() < id_offset || bytes.size() < id_offset + int_at(bytes, 0)) {
    return std::nullopt;
  }
  std::string frame = bytes.substr(0, id_offset + int_at(bytes, 0));
  bytes.erase(0, frame.size());
  return frame;
}

void send_without_delay(const Descriptor& socket) {
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

} // namespace

ZooKeeperProxy::ZooKeeperProxy(std::uint16_t server_port)
    : server_port_(server_port), thread_([this] { run(); }) {}

ZooKeeperProxy::~ZooKeeperProxy() {
  stopping_ = true;
  thread_.join();
}

void ZooKeeperProxy::cut() {
  const std::scoped_lock lock(mutex_);
  cuts_ += links_.size();
  links_.clear();
}

void ZooKeeperProxy::block() {
  {
    const std::scoped_lock lock(mutex_);
    blocked_ = true;
  }
  cut();
}

void ZooKeeperProxy::unblock() {
  const std::scoped_lock lock(mutex_);
  blocked_ = false;
}

void ZooKeeperProxy::lose_next_multi() {
  const std::scoped_lock lock(mutex_);
  fault_ = Fault::LoseMulti;
}

void ZooKeeperProxy::lose_next_multi_reply() {
  const std::scoped_lock lock(mutex_);
  fault_ = Fault::LoseReply;
}

void ZooKeeperProxy::cut_after_replies(std::optional<std::size_t> replies) {
  const std::scoped_lock lock(mutex_);
  reply_limit_ = replies;
}

void ZooKeeperProxy::hold_multis(std::string text, std::size_t passing) {
  const std::scoped_lock lock(mutex_);
  hold_ = Hold{std::move(text), passing};
}

void ZooKeeperProxy::release() {
  const std::scoped_lock lock(mutex_);
  hold_.reset();
}

bool ZooKeeperProxy::has_held() const {
  const std::scoped_lock lock(mutex_);
  return hold_ && hold_->reached;
}

std::size_t ZooKeeperProxy::expire_sessions() {
  const std::string request = int_bytes(8) + int_bytes(1) + int_bytes(close_session_type);
  const std::scoped_lock lock(mutex_);
  return links_.remove_if([&](const Link& link) {
    if (link.replies == 0 || !send_all(link.server, request)) {
      return false;
    }
    std::string unheard;
    if (!eventually([&] { return !receive_some(link.server, unheard); })) {
      throw std::runtime_error("ZooKeeper did not close the session");
    }
    return true;
  });
}

std::size_t ZooKeeperProxy::sessions() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count_if(links_, [](const Link& link) { return link.replies > 0; });
}

std::size_t ZooKeeperProxy::cuts() const {
  const std::scoped_lock lock(mutex_);
  return cuts_;
}

void ZooKeeperProxy::run() {
  constexpr int poll_ms = 20;
  while (!stopping_) {
    std::vector<pollfd> sockets{{listener_.get(), POLLIN, 0}};
    std::unique_lock lock(mutex_);
    for (const Link& link : links_) {
      sockets.push_back({link.client.get(), POLLIN, 0});
      sockets.push_back({link.server.get(), POLLIN, 0});
    }
    lock.unlock();
    ::poll(sockets.data(), sockets.size(), poll_ms);
    lock.lock();
    if ((sockets.front().revents & POLLIN) != 0) {
      accept_client();
    }
    links_.remove_if([this](Link& link) { return !pass_requests(link) || !pass_replies(link); });
  }
}

void ZooKeeperProxy::accept_client() {
  const int accepted = ::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
  if (accepted < 0) {
    return;
  }
  Descriptor client(accepted, "accept");
  if (auto server = blocked_ ? std::nullopt : connect_to(server_port_)) {
    send_without_delay(client);
    send_without_delay(*server);
    links_.push_back({std::move(client), std::move(*server)});
  }
}

bool ZooKeeperProxy::pass_requests(Link& link) {
  const bool open = receive_some(link.client, link.from_client);
  while (const auto frame = take_frame(link.from_client)) {
    if (link.requests++ > 0 && int_at(*frame, type_offset) == multi_type) {
      if (must_wait(*frame)) {
        link.from_client.insert(0, *frame);
        break;
      }
      const Fault fault = std::exchange(fault_, Fault::None);
      if (fault == Fault::LoseMulti) {
        ++cuts_;
        return false;
      }
      if (fault == Fault::LoseReply) {
        link.doomed = int_at(*frame, id_offset);
      }
    }
    if (!send_all(link.server, *frame)) {
      return false;
    }
  }
  return open;
}

bool ZooKeeperProxy::must_wait(const std::string& multi) {
  if (!hold_ || multi.find(hold_->text) == std::string::npos) {
    return false;
  }
  if (hold_->passing > 0) {
    --hold_->passing;
    return false;
  }
  hold_->reached = true;
  return true;
}

bool ZooKeeperProxy::pass_replies(Link& link) {
  const bool open = receive_some(link.server, link.from_server);
  while (const auto frame = take_frame(link.from_server)) {
    if (link.doomed == int_at(*frame, id_offset) ||
        (reply_limit_ && link.replies > *reply_limit_)) {
      ++cuts_;
      return false;
    }
    ++link.replies;
    if (!send_all(link.client, *frame)) {
      return false;
    }
  }
  return open;
}

} // namespace regent::test
