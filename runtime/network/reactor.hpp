// One thread with its timers and sockets. This is all that the libraries see of Asio.
//
// Timers, streams and acceptors are used on that thread only. None calls back before the call that
// set it going has returned, nor after its own destruction, so a callback may capture the `this` of
// an owner, and may destroy what called it.
#pragma once

#include "messages/wire/frame.hpp"

#include <regent/error.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace regent::security {
class Tls;
} // namespace regent::security

namespace regent::network {

using Task = std::function<void()>;

/// Gives a name's numeric addresses. It may block, and may be called on any thread.
using LookUp = std::function<Result<std::vector<std::string>>(const std::string& host)>;
[[nodiscard]] Result<std::vector<std::string>> ask_resolver(const std::string& host);

class Reactor : public std::enable_shared_from_this<Reactor> {
public:
  /// Told of an exception that a task let out. The thread goes on.
  explicit Reactor(std::function<void(std::string_view)> on_exception,
                   LookUp look_up = ask_resolver);
  Reactor(const Reactor&) = delete;
  Reactor& operator=(const Reactor&) = delete;
  ~Reactor();

  /// From any thread. Once the reactor has stopped, the task is dropped.
  void post(Task task);
  /// Returns when the tasks posted so far have run. On the reactor's thread it returns at once.
  void flush();

  /// From any thread. Keeps `object` until it is released or the reactor stops, and then destroys
  /// it on the reactor's thread.
  void adopt(std::shared_ptr<void> object);
  void release(std::weak_ptr<void> object);

  /// From any other thread. Destroys what was adopted, and joins the thread.
  void stop();

private:
  friend class Timer;
  friend class Stream;
  friend class Acceptor;
  struct State;

  std::unique_ptr<State> state_;
};

/// Owns, from any thread, an object that lives on the reactor's. Either may end first.
template <class T>
class Resident {
public:
  Resident(std::shared_ptr<Reactor> reactor, std::shared_ptr<T> object)
      : reactor_(std::move(reactor)), object_(object) {
    reactor_->adopt(std::move(object));
  }
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  ~Resident() { reactor_->release(object_); }

  /// The task is dropped if the object has gone.
  void post(std::function<void(T&)> task) const {
    reactor_->post([object = object_, task = std::move(task)] {
      if (const auto held = object.lock()) {
        task(*held);
      }
    });
  }

  void flush() const { reactor_->flush(); }

  /// Waits for the object's destruction.
  void end() const {
    reactor_->release(object_);
    reactor_->flush();
  }

private:
  std::shared_ptr<Reactor> reactor_;
  std::weak_ptr<T> object_;
};

class Timer {
public:
  explicit Timer(Reactor& reactor);

  /// Replaces the task that was waiting, if any.
  void start(std::chrono::milliseconds delay, Task task);
  void cancel();

private:
  struct State;

  Reactor* reactor_;
  std::shared_ptr<State> state_;
};

/// Kafka has no code of its own for a refusal in TLS.
inline constexpr ErrorCode not_authenticated = ErrorCode::SaslAuthenticationFailed;

/// A TCP connection that carries frames, with at most one read and one write under way. An Error is
/// InvalidRequest where the peer broke the framing, `not_authenticated` where TLS has failed, and
/// otherwise NetworkException.
class Stream {
public:
  using OnDone = std::function<void(Error)>;
  using OnRead = std::function<void(Result<wire::Bytes>)>;
  using OnProgress = std::function<void(std::size_t bytes_so_far)>;

  /// Looks the name up afresh, and tries each of its addresses. A silent one has a short head
  /// start, and then the next is tried beside it.
  [[nodiscard]] static Stream connect(Reactor& reactor, const std::string& host, std::uint16_t port,
                                      OnDone on_done);

  /// Shakes hands with `host`, or with none as the server, and goes on in TLS. That is done on
  /// another thread, so that no flood of handshakes holds up the connections that are open, and it
  /// has a time limit. Nothing may be read or written meanwhile.
  void secure(std::shared_ptr<security::Tls> tls, std::string host, OnDone on_done);

  /// For the reads that follow. It can only lower the usual limit, or restore it.
  void limit_frames(std::size_t max_bytes);
  /// `on_progress` hears of a large frame as it grows, every 64 KiB.
  void read(OnRead on_read, OnProgress on_progress = {});
  void write(wire::Payload payload, OnDone on_done);
  /// Passes on all that arrives, whatever its frames, until either stream fails.
  void copy_to(Stream& other, const OnDone& on_end);

  /// Whether the peer has neither closed the connection nor sent anything unread.
  [[nodiscard]] bool is_quiet() const;
  [[nodiscard]] std::string peer() const;
  /// Its address as Java writes it, and so as ACLs have it.
  [[nodiscard]] std::string peer_host() const;
  /// Of the certificate that it has shown, if any.
  [[nodiscard]] std::optional<std::string> peer_subject() const;

  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&&) noexcept = default;
  ~Stream() = default;

private:
  friend class Acceptor;
  struct State;

  explicit Stream(const std::shared_ptr<State>& state);

  /// Operations under way share the state. Dropping this pointer closes it for them.
  std::shared_ptr<State> state_;
};

class Acceptor {
public:
  /// From any thread; it blocks to look the name up. An empty host means every interface.
  [[nodiscard]] static Result<Acceptor> bind(Reactor& reactor, const std::string& host,
                                             std::uint16_t port);

  [[nodiscard]] std::uint16_t port() const;
  /// Takes one connection.
  void accept(std::function<void(Result<Stream>)> on_accept);

  Acceptor(Acceptor&&) noexcept = default;
  Acceptor& operator=(Acceptor&&) noexcept = default;
  ~Acceptor() = default;

private:
  struct State;

  explicit Acceptor(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

} // namespace regent::network
