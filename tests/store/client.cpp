#include "tests/store/client.hpp"

#include <algorithm>
#include <type_traits>

namespace regent::test {

struct ClientTask;

} // namespace regent::test

REGENT_MESSAGE(regent::test::ClientTask)

namespace regent::test {

using ClientActor =
    compat::Actor<void(ClientTask), void(store::WatchFired), void(store::SessionExpired)>;

struct ClientTask {
  std::function<void(ClientActor::pointer)> run;
};

struct StoreClient::Heard {
  std::mutex mutex;
  Paths fired;
  std::size_t reads = 0;
  std::vector<std::size_t> reads_before_firing;
  std::vector<store::SessionId> expired;
};

namespace {

ClientActor::behavior_type client_actor(ClientActor::pointer self,
                                        const std::shared_ptr<StoreClient::Heard>& heard) {
  return {
      [self](const ClientTask& task) { task.run(self); },
      [heard](const store::WatchFired& watch) {
        const std::scoped_lock lock(heard->mutex);
        heard->fired.push_back(watch.path);
        heard->reads_before_firing.push_back(heard->reads);
      },
      [heard](store::SessionExpired news) {
        const std::scoped_lock lock(heard->mutex);
        heard->expired.push_back(news.session);
      },
  };
}

} // namespace

std::unique_ptr<caf::actor_system> store_test_system() {
  struct Config : caf::actor_system_config {
    Config() {
      compat::set_scheduler_policy(*this, "sharing");
      compat::set_scheduler_limit(*this, "max-threads", 2);
    }
  };
  static Config config;
  return std::make_unique<caf::actor_system>(config);
}

ZooKeeperServer& shared_zookeeper() {
  static ZooKeeperServer server;
  return server;
}

std::string fresh_chroot() {
  static int count = 0;
  return fmt::format("/test/{}", ++count);
}

StoreClient::StoreClient(caf::actor_system& system, StoreActor store)
    : heard_(std::make_shared<Heard>()), store_(std::move(store)),
      actor_(caf::actor_cast<caf::actor>(system.spawn(client_actor, heard_))) {}

template <class Answer, class Make>
Pending<Answer> StoreClient::ask(Make make) {
  const auto promise = std::make_shared<std::promise<Answer>>();
  Pending<Answer> pending(promise->get_future());
  const auto me = caf::actor_cast<ClientActor>(*actor_);
  const auto task = [promise, heard = heard_, store = *store_,
                     request = make(me)](ClientActor::pointer self) {
    compat::ask(
        self, store, request,
        [promise, heard](Answer& answer) {
          const std::scoped_lock lock(heard->mutex);
          heard->reads += std::is_same_v<Answer, store::ReadResults> ? 1 : 0;
          promise->set_value(std::move(answer));
        },
        [promise, self](caf::error& error) {
          promise->set_exception(
              std::make_exception_ptr(std::runtime_error(compat::describe(self->system(), error))));
        });
  };
  compat::post(me, ClientTask{task});
  return pending;
}

Pending<store::SessionOpened> StoreClient::start_open() {
  return ask<store::SessionOpened>([](const ClientActor& me) { return store::OpenSession{me}; });
}

Pending<store::ReadResults> StoreClient::start_read(store::ReadBatch batch) {
  if (std::ranges::all_of(batch.reads,
                          [](const auto& read) { return read.watch == store::Watch::No; })) {
    return ask<store::ReadResults>([&](const ClientActor&) { return std::move(batch); });
  }
  return ask<store::ReadResults>(
      [&](const ClientActor& me) { return store::WatchedRead{std::move(batch), me}; });
}

Pending<store::MultiResult> StoreClient::start_multi(std::vector<store::Op> ops) {
  return ask<store::MultiResult>([&](const ClientActor&) { return store::Multi{std::move(ops)}; });
}

void StoreClient::close() {
  ask<store::SessionClosed>([](const ClientActor&) { return store::CloseSession{}; }).get();
}

void StoreClient::write(std::vector<store::Op> ops) {
  const store::MultiResult result = multi(std::move(ops));
  CAPTURE(result.failed_op);
  REQUIRE(result.status == store::Status::Ok);
}

store::Node StoreClient::get(std::string path, store::Read::Kind kind, store::Watch watch) {
  store::ReadResults results = read({{{kind, std::move(path), watch}}});
  REQUIRE(results.status == store::Status::Ok);
  REQUIRE(results.nodes.size() == 1);
  return std::move(results.nodes.front());
}

Paths StoreClient::fired() {
  read({{}, true});
  const std::scoped_lock lock(heard_->mutex);
  return std::exchange(heard_->fired, {});
}

std::vector<std::size_t> StoreClient::reads_before_firing() const {
  const std::scoped_lock lock(heard_->mutex);
  return heard_->reads_before_firing;
}

std::vector<store::SessionId> StoreClient::expired() const {
  const std::scoped_lock lock(heard_->mutex);
  return heard_->expired;
}

} // namespace regent::test
