#include "runtime/store/zookeeper_session.hpp"

#include "messages/overloaded.hpp"
#include "messages/thrown_by.hpp"
#include "runtime/store/zookeeper_pipeline.hpp"

#include <algorithm>
#include <utility>

namespace regent::store {
namespace {

using namespace std::chrono_literals;

constexpr auto retry_pause = 1s;
/// Connecting for longer than this deserves a warning.
constexpr auto usual_connect_time = 1s;
constexpr auto warning_interval = 30s;
/// After close(), requests are sent for this long, and answers awaited for as long again. A server
/// may miss the closing request if the connection ends with answers unread.
constexpr auto closing_grace = 500ms;
constexpr std::chrono::milliseconds longest_heartbeat = 2s;
/// A short session's timeout would take a busy owner for a stuck one.
constexpr std::chrono::milliseconds least_owner_patience = 10s;

} // namespace

/// The life of one handle. It takes another only if this one fails before the session has opened.
class ZooKeeperSession::Attempt {
public:
  explicit Attempt(ZooKeeperSession& session)
      : session_(session), address_(session.options_.address), log_(*session.options_.logger),
        handle_(address_, session.options_.timeout, session.options_.access,
                session.options_.logger,
                [&session](ZooKeeperHandle::Event event) { session.post(std::move(event)); }),
        pipeline_(handle_, [&session](WatchHandlerPtr handler, std::string path) {
          session.report_(Fired{std::move(handler), std::move(path)});
        }) {}

  void run() {
    if (!handle_.started()) {
      session_.warn_if_due(trouble());
      return;
    }
    while (!over_) {
      Mail mail = session_.collect(next_deadline());
      const Clock::time_point heard_before = last_heard_;
      for (ZooKeeperHandle::Event& event : mail.events) {
        std::visit([this](auto& what) { on(what); }, event);
      }
      if (last_heard_ > heard_before && session_.options_.on_heard) {
        session_.options_.on_heard();
      }
      for (Request& request : mail.requests) {
        enqueue(std::move(request));
      }
      advance(Clock::now());
    }
    // Closing the handle may take a while, and only a live session is the better for waiting.
    if (session_.opened_ && !(connected_ && session_.closing_since_)) {
      session_.report_end();
    }
  }

  [[nodiscard]] bool owner_stuck() const { return owner_stuck_; }

private:
  void on(ZooKeeperHandle::Connected /*event*/) {
    connected_ = true;
    timeout_ = handle_.session_timeout();
    if (id_ == SessionId{}) {
      last_heard_ = Clock::now();
      next_audit_ = last_heard_ + heartbeat();
      id_ = handle_.session();
      find_chroot();
    } else {
      log_.info("Connected to ZooKeeper again, in session {:#x}", unsigned_id());
    }
  }

  void on(ZooKeeperHandle::Disconnected /*event*/) {
    pipeline_.on_break();
    if (std::exchange(connected_, false)) {
      // The C client takes two thirds of the timeout to notice a server that has gone silent.
      out_of_reach_since_ = std::min(Clock::now(), next_heartbeat());
      log_.warn("Lost the connection to ZooKeeper: {}", trouble());
    }
  }

  void on(ZooKeeperHandle::Expired /*event*/) { expire("the server has ended it"); }

  void on(const ZooKeeperHandle::Changed& event) { pipeline_.on_change(event); }

  void on(ZooKeeperHandle::Answer& answer) {
    if (answer.node.status == Status::SessionExpired) {
      expire("the server has ended it");
    }
    // The owner hears of an expiry first, and then of the requests that it cut short.
    if (!over_) {
      if (answer.node.status != Status::ReplyLost) {
        last_heard_ = Clock::now();
      }
      pipeline_.on_answer(std::move(answer));
    }
  }

  void enqueue(Request request) {
    const auto report = [this](auto result) { session_.report_(std::move(result)); };
    std::visit(Overloaded{[&](ReadRequest& read) {
                            pipeline_.read(std::move(read.batch), std::move(read.handler), report);
                          },
                          [&](Multi& multi) { pipeline_.multi(std::move(multi), report); }},
               request);
  }

  void advance(Clock::time_point now) {
    if (over_) {
      return;
    }
    if (const auto since = session_.closing_since_) {
      const bool sending = now < *since + closing_grace;
      over_ = !connected_ || !session_.opened_ || now >= *since + 2 * closing_grace ||
              (sending ? pipeline_.idle() || !pipeline_.send() : !pipeline_.in_flight());
    } else if (connected_) {
      keep_up(now);
    } else if (id_ == SessionId{}) {
      if (now >= overdue_) {
        session_.warn_if_due(trouble());
      }
      over_ = now >= give_up_at_;
    } else if (now >= out_of_reach_since_ + timeout_) {
      expire(fmt::format("no server has been within reach for {} ms", timeout_.count()));
    }
  }

  void keep_up(Clock::time_point now) {
    const auto& owner = session_.options_.owner;
    if (session_.opened_ && owner && owner->silence() > std::max(timeout_, least_owner_patience)) {
      over_ = owner_stuck_ = true;
      return;
    }
    // It is the heartbeat too: the C client's pings would not tell us when the server last spoke.
    if (!auditing_ && now >= next_audit_) {
      auditing_ = true;
      next_audit_ = now + heartbeat();
      pipeline_.audit_watches([this] { auditing_ = false; });
    }
    if (!pipeline_.send()) {
      expire("the client can send no more");
    }
  }

  [[nodiscard]] Clock::time_point next_deadline() const {
    if (session_.closing_since_) {
      return *session_.closing_since_ + 2 * closing_grace;
    }
    if (connected_) {
      return auditing_ ? Clock::now() + timeout_ : next_audit_;
    }
    return id_ == SessionId{} ? std::min(give_up_at_, std::max(overdue_, session_.next_warning_))
                              : out_of_reach_since_ + timeout_;
  }

  /// Sooner than the C client's ping, whose place it takes.
  [[nodiscard]] std::chrono::milliseconds heartbeat() const {
    return std::min(timeout_ / 4, longest_heartbeat);
  }
  [[nodiscard]] Clock::time_point next_heartbeat() const { return last_heard_ + heartbeat(); }

  void expire(std::string_view cause) {
    connected_ = false;
    if (!std::exchange(over_, true)) {
      log_.warn("ZooKeeper session {:#x} has expired: {}", unsigned_id(), cause);
    }
  }

  /// It looks first, because the chroot's parents may be closed to us.
  void find_chroot() {
    if (address_.chroot.empty()) {
      open();
      return;
    }
    pipeline_.read({{{Read::Kind::Exists, address_.chroot}}, true}, nullptr,
                   [this](const ReadResults& results) {
                     if (results.nodes.front().status == Status::NoNode) {
                       create_chroot(0);
                     } else {
                       open();
                     }
                   });
  }

  /// Creates the next part of the chroot after the first `done` bytes.
  void create_chroot(std::size_t done) {
    const std::string path = address_.chroot.substr(0, address_.chroot.find('/', done + 1));
    pipeline_.multi({{Op::create(path)}}, [this, path](MultiResult result) {
      if (path != address_.chroot) {
        // A part that was refused may be there all the same.
        create_chroot(path.size());
      } else if (result.status == Status::Ok || result.status == Status::NodeExists) {
        log_.warn("Created the chroot {} in ZooKeeper. Unless the cluster is new, it is mistyped",
                  path);
        open();
      } else {
        session_.warn_if_due(fmt::format("the chroot {} is missing, and creating it failed ({})",
                                         path, to_string(result.status)));
        over_ = true;
      }
    });
  }

  void open() {
    if (const Error error =
            session_.options_.trusts_own_znodes ? handle_.check_own_znodes() : Error{}) {
      session_.warn_if_due(error.message);
      over_ = true;
      return;
    }
    pipeline_.enter(address_.chroot);
    log_.info("Opened ZooKeeper session {:#x} at {}{}, with a timeout of {} ms", unsigned_id(),
              server_list(address_), address_.chroot, timeout_.count());
    session_.opened_ = true;
    session_.report_(SessionOpened{id_});
  }

  [[nodiscard]] std::string trouble() const {
    const std::string error = handle_.last_error();
    return error.empty() ? "no server has answered" : error;
  }

  /// As the server's log and tools show it.
  [[nodiscard]] std::uint64_t unsigned_id() const {
    return static_cast<std::uint64_t>(id_.value());
  }

  ZooKeeperSession& session_;
  const ZooKeeperAddress& address_;
  spdlog::logger& log_;
  ZooKeeperHandle handle_;
  Pipeline pipeline_;

  Clock::time_point overdue_ = Clock::now() + usual_connect_time;
  /// The C client would give a server that accepts and says nothing two thirds of the timeout. The
  /// next handle draws its first server afresh.
  Clock::time_point give_up_at_ = address_.servers.size() > 1
                                      ? Clock::now() + session_.connect_patience_
                                      : Clock::time_point::max();
  Clock::time_point next_audit_;
  bool auditing_ = false;
  bool owner_stuck_ = false;
  /// Zero until the first connection.
  SessionId id_;
  /// As the server granted it.
  std::chrono::milliseconds timeout_{0};
  bool connected_ = false;
  bool over_ = false;
  /// A reconnection does not count, only an answer: a server that takes each connection and then
  /// drops it, as for too many watches, is out of reach.
  Clock::time_point last_heard_;
  Clock::time_point out_of_reach_since_;
};

ZooKeeperSession::ZooKeeperSession(Options options, Reporter reporter)
    : options_(std::move(options)), report_(std::move(reporter)) {}

void ZooKeeperSession::run() {
  while (!opened_ && !closing_since_) {
    const auto resume = Clock::now() + retry_pause;
    if (const auto thrown = thrown_by([this] { attempt(); })) {
      options_.logger->error("The ZooKeeper session has failed: {}", *thrown);
    }
    // This also drops what the closed handle left behind.
    collect(Clock::now());
    while (!opened_ && !closing_since_ && Clock::now() < resume) {
      collect(resume);
    }
    // Servers that are only slow get their share of the timeout in the end, as from Java's client.
    const Clock::duration share = options_.timeout / std::ssize(options_.address.servers);
    connect_patience_ = std::max(connect_patience_, std::min(connect_patience_ * 5 / 4, share));
  }
  report_end();
}

void ZooKeeperSession::attempt() {
  std::optional<Attempt> current(std::in_place, *this);
  current->run();
  const bool stuck = current->owner_stuck();
  // The session is closed first, as the log may be what its owner is stuck in.
  current.reset();
  if (stuck) {
    options_.logger->error("Closed the ZooKeeper session, as the controller is stuck: the role is "
                           "free for a standby");
  }
}

void ZooKeeperSession::submit(Request request) {
  const std::scoped_lock lock(mutex_);
  mail_.requests.push_back(std::move(request));
  arrived_.notify_one();
}

void ZooKeeperSession::close() {
  const std::scoped_lock lock(mutex_);
  mail_.closing = true;
  arrived_.notify_one();
}

void ZooKeeperSession::post(ZooKeeperHandle::Event event) {
  const std::scoped_lock lock(mutex_);
  mail_.events.push_back(std::move(event));
  arrived_.notify_one();
}

ZooKeeperSession::Mail ZooKeeperSession::collect(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  arrived_.wait_until(lock, deadline, [this] {
    return mail_.closing || !mail_.events.empty() || (opened_ && !mail_.requests.empty());
  });
  Mail mail = std::exchange(mail_, {});
  if (!opened_) {
    std::swap(mail.requests, mail_.requests);
  }
  if (mail.closing && !closing_since_) {
    closing_since_ = Clock::now();
  }
  return mail;
}

void ZooKeeperSession::warn_if_due(const std::string& cause) {
  if (const auto now = Clock::now(); now >= next_warning_) {
    next_warning_ = now + warning_interval;
    options_.logger->warn("Cannot open a session with ZooKeeper at {}, and will keep trying: {}",
                          server_list(options_.address), cause);
  }
}

void ZooKeeperSession::report_end() {
  if (!std::exchange(ended_, true)) {
    report_(Ended{});
  }
}

} // namespace regent::store
