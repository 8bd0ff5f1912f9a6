#pragma once

#include "runtime/network/directory.hpp"
#include "runtime/network/service.hpp"

#include <deque>
#include <list>

namespace regent::network {

/// Passes all clients' requests on to the brokers, over a few connections to each, on the reactor's
/// thread. A request that may have reached a broker goes to another only if it changes nothing;
/// otherwise it fails, and its sender decides.
class Relay {
public:
  /// One client's connection. Its request is dropped if it goes while that waits.
  struct Sender {
    std::string listener;
    /// It keeps to one broker while that works and has room, so that it sees one view.
    std::optional<BrokerId> broker;
  };

  Relay(Reactor& reactor, const Directory& directory, RelayOptions options);

  /// `on_reply` gets no bytes for a request that brokers do not answer. It may be called at once.
  void forward(const std::shared_ptr<Sender>& sender, Request request, Client::OnReply on_reply);
  /// After the directory has changed.
  void follow_directory();

private:
  struct Job {
    std::weak_ptr<Sender> sender;
    std::string listener;
    Request request;
    Client::OnReply on_reply;
    bool expects_reply = true;
    bool is_brief = false;
    std::set<Directory::Way> tried;
    int sends = 0;
  };

  /// A connection to a broker, for one request at a time.
  struct Line {
    Line(Reactor& reactor, security::SecurityPtr security)
        : client(reactor, std::move(security)), watchdog(reactor) {}

    Client client;
    Timer watchdog;
    Directory::Choice to;
    std::optional<Job> job;
  };

  [[nodiscard]] std::deque<Job>& queue_of(const Job& job) { return job.is_brief ? brief_ : long_; }
  void start_waiting_jobs();
  /// False if the job has to wait for a line.
  [[nodiscard]] bool start(Job& job);
  [[nodiscard]] Line* free_line(const Directory::Choice& choice, bool is_brief);
  void send(Line& line);
  void conclude(Line& line, Result<wire::Bytes> outcome);
  void watch(Line& line, std::chrono::milliseconds waited);

  Reactor* reactor_;
  const Directory* directory_;
  RelayOptions options_;
  std::map<BrokerId, std::list<Line>> lines_;
  std::deque<Job> brief_;
  std::deque<Job> long_;
  std::size_t turn_ = 0;
};

} // namespace regent::network
