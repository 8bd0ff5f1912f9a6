// A store as its user sees it, for a test's own thread.
#pragma once

#include "messages/format.hpp"
#include "messages/owned.hpp"
#include "messages/protocols.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <catch2/catch.hpp>

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

template <>
struct Catch::StringMaker<regent::store::Status> {
  static std::string convert(regent::store::Status status) { return to_string(status); }
};

namespace regent::test {

using Paths = std::vector<std::string>;

/// With two workers.
[[nodiscard]] std::unique_ptr<caf::actor_system> store_test_system();

/// For the tests that leave their server running.
[[nodiscard]] ZooKeeperServer& shared_zookeeper();
/// Another at each call.
[[nodiscard]] std::string fresh_chroot();

/// An answer that may be yet to come. get() throws on a CAF error, and if none comes.
template <class T>
class Pending {
public:
  explicit Pending(std::future<T> future) : future_(std::move(future)) {}

  [[nodiscard]] bool ready() const {
    return future_.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
  }

  T get() {
    if (future_.wait_for(patience) != std::future_status::ready) {
      throw std::runtime_error("the store did not answer");
    }
    return future_.get();
  }

private:
  std::future<T> future_;
};

/// One actor sends all requests, and is the watcher and the observer too. So once an answer has
/// come, so has all that the store sent before it.
class StoreClient {
public:
  StoreClient(caf::actor_system& system, StoreActor store);

  Pending<store::SessionOpened> start_open();
  Pending<store::ReadResults> start_read(store::ReadBatch batch);
  Pending<store::MultiResult> start_multi(std::vector<store::Op> ops);

  store::SessionId open() { return start_open().get().session; }
  void close();
  void end_store() { store_ = {}; }
  store::ReadResults read(store::ReadBatch batch) { return start_read(std::move(batch)).get(); }
  store::MultiResult multi(std::vector<store::Op> ops) { return start_multi(std::move(ops)).get(); }

  /// These require success of the request.
  void write(std::vector<store::Op> ops);
  store::Node get(std::string path, store::Read::Kind kind = store::Read::Kind::Data,
                  store::Watch watch = store::Watch::No);

  /// The watches that changes made until now have fired, since the last call.
  Paths fired();
  /// Of each watch that has fired, how many reads had been answered by then.
  [[nodiscard]] std::vector<std::size_t> reads_before_firing() const;
  [[nodiscard]] std::vector<store::SessionId> expired() const;

  struct Heard;

private:
  template <class Answer, class Make>
  Pending<Answer> ask(Make make);

  std::shared_ptr<Heard> heard_;
  Owned<StoreActor> store_;
  Owned<caf::actor> actor_;
};

} // namespace regent::test
