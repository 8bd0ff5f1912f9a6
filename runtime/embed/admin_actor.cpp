#include "runtime/embed/admin_actor.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/owned.hpp"
#include "runtime/embed/actor_support.hpp"

#include <algorithm>
#include <map>

namespace regent::embed {
struct EnsureAgain {
  std::uint64_t id = 0;
};
struct FeedAgain {};
} // namespace regent::embed

REGENT_MESSAGE(regent::embed::EnsureAgain)
REGENT_MESSAGE(regent::embed::FeedAgain)

namespace regent::embed {
namespace {

using std::chrono::milliseconds;

/// Lets the controller's own account of a timeout arrive before the client's.
constexpr milliseconds reply_grace{1'000};
/// How long a subscription goes without a controller before it says so.
constexpr milliseconds outage_limit{5'000};
constexpr milliseconds first_pause{20};
constexpr milliseconds longest_pause{1'000};

template <class Request>
milliseconds limit_of(const Request& request) {
  if constexpr (requires { request.timeout; }) {
    if (request.timeout.count() > 0) {
      return bounded(request.timeout) + reply_grace;
    }
  }
  return default_request_timeout;
}

std::int32_t brokers_for_placement(const ClusterState& state) {
  return static_cast<std::int32_t>(
      std::ranges::count_if(state.members->brokers, [&](const BrokerInfo& broker) {
        return !contains(state.shutting_down, broker.id);
      }));
}

class AdminState {
public:
  using Handle = WholeAdmin::extend_with<compat::Actor<void(EnsureAgain)>>;

  AdminState(Handle::pointer self, const Result<ControllerClient>& client) : self_(self) {
    if (client) {
      client_ = Owned(*client);
      end_with(self_, *client_);
    } else {
      fault_ = client.error();
    }
  }

  Handle::behavior_type behavior() {
    return {[this](CreateTopics& request) { return pass(std::move(request)); },
            [this](EnsureTopic& request) { return ensure(std::move(request)); },
            [this](CreatePartitions& request) { return pass(std::move(request)); },
            [this](DeleteTopics& request) { return pass(std::move(request)); },
            [this](AlterPartitionReassignments& request) { return pass(std::move(request)); },
            [this](ListPartitionReassignments& request) { return pass(std::move(request)); },
            [this](ElectLeaders& request) { return pass(std::move(request)); },
            [this](ControlledShutdown request) { return pass(request); },
            [this](DescribeCluster request) { return pass(request); },
            [this](ExplainTopic& request) { return pass(std::move(request)); },
            [this](AwaitUpdate request) { return await_update(request); },
            [this](ModuleCall& request) { return pass(std::move(request)); },
            [this](EnsureAgain again) { inspect_for(again.id); }};
  }

private:
  struct Ensuring {
    EnsureTopic request;
    Answer<Result<EnsureTopic::Response>> answer;
    caf::actor_clock::time_point deadline;
    milliseconds pause = first_pause;
  };

  template <class Request, class OnResult>
  void call(Request request, milliseconds limit, const OnResult& on_result) {
    if (fault_) {
      on_result(Result<typename Request::Response>(fault_));
      return;
    }
    compat::ask(
        self_, *client_, RoutedCall{std::move(request), limit},
        [on_result](Reply& reply) { on_result(std::move(reply).to<Request>()); },
        [](const caf::error&) {});
  }

  template <class Request>
  caf::typed_response_promise<Result<typename Request::Response>> pass(Request request) {
    const Answer<Result<typename Request::Response>> answer(self_);
    auto later = answer.later();
    const milliseconds limit = limit_of(request);
    call(std::move(request), limit, answer);
    return later;
  }

  caf::typed_response_promise<Result<ClusterUpdate>> await_update(AwaitUpdate request) {
    const Answer<Result<ClusterUpdate>> answer(self_);
    auto later = answer.later();
    const milliseconds wait = bounded(request.max_wait);
    call(FetchChanges{request.after, wait}, wait + outage_limit,
         [answer](Result<FetchChanges::Response> fetched) {
           if (fetched) {
             answer(ClusterUpdate{std::move(fetched->snapshot), std::move(fetched->changes),
                                  fetched->next});
           } else {
             answer(fetched.error());
           }
         });
    return later;
  }

  caf::typed_response_promise<Result<EnsureTopic::Response>> ensure(EnsureTopic request) {
    const Answer<Result<EnsureTopic::Response>> answer(self_);
    auto later = answer.later();
    const auto deadline = self_->clock().now() + bounded(request.timeout);
    ensuring_.emplace(++last_ensuring_, Ensuring{std::move(request), answer, deadline});
    inspect_for(last_ensuring_);
    return later;
  }

  [[nodiscard]] milliseconds time_left(std::uint64_t id) const {
    return std::chrono::ceil<milliseconds>(ensuring_.at(id).deadline - self_->clock().now());
  }

  void inspect_for(std::uint64_t id) {
    const auto limit = std::max(time_left(id), reply_grace);
    call(DescribeCluster{}, limit, [this, id](const Result<ClusterState>& state) {
      if (!state) {
        finish(id, state.error());
        return;
      }
      const EnsureTopic& request = ensuring_.at(id).request;
      const std::int32_t live = brokers_for_placement(*state);
      const std::int32_t wanted =
          std::max(request.min_brokers, request.topic.replication_factor.value_or(1));
      if (find_partition(*state, {request.topic.name, PartitionId{0}})) {
        finish(id, EnsureTopic::Response{false});
      } else if (live < wanted) {
        pause(id, fmt::format("{} of the {} brokers that it waits for are live", live, wanted));
      } else {
        create_for(id);
      }
    });
  }

  void create_for(std::uint64_t id) {
    CreateTopics create{{ensuring_.at(id).request.topic}, std::max(time_left(id), reply_grace)};
    const milliseconds limit = limit_of(create);
    call(std::move(create), limit, [this, id](const Result<CreateTopics::Response>& response) {
      const Error error = response ? response->topics.at(0).error : response.error();
      switch (error.code) {
      case ErrorCode::None: finish(id, EnsureTopic::Response{true}); break;
      // Another caller was first, the topic is being deleted, or the outcome is unknown.
      case ErrorCode::TopicAlreadyExists:
      case ErrorCode::NetworkException:
      case ErrorCode::NotController: pause(id, to_string(error)); break;
      default: finish(id, error);
      }
    });
  }

  void pause(std::uint64_t id, const std::string& cause) {
    Ensuring& ensuring = ensuring_.at(id);
    const milliseconds left = time_left(id);
    if (left.count() <= 0) {
      finish(id, failure(ErrorCode::RequestTimedOut, "topic {} is not there after {} ms: {}",
                         ensuring.request.topic.name, ensuring.request.timeout.count(), cause));
      return;
    }
    compat::send_after(self_, std::min(ensuring.pause, left), Handle(self_), EnsureAgain{id});
    ensuring.pause = std::min(2 * ensuring.pause, longest_pause);
  }

  void finish(std::uint64_t id, Result<EnsureTopic::Response> result) {
    ensuring_.at(id).answer(std::move(result));
    ensuring_.erase(id);
  }

  Handle::pointer self_;
  Owned<ControllerClient> client_;
  Error fault_;
  std::map<std::uint64_t, Ensuring> ensuring_;
  std::uint64_t last_ensuring_ = 0;
};

/// Has either one fetch or one update outstanding, never both.
class Feed {
public:
  using Handle = compat::Actor<void(FeedAgain)>;

  Feed(Handle::pointer self, AdminActor admin, Subscriber subscriber)
      : self_(self), admin_(std::move(admin)), subscriber_(std::move(subscriber)) {
    end_with(self_, admin_);
    end_with(self_, subscriber_);
    fetch();
  }

  Handle::behavior_type behavior() {
    return {[this](FeedAgain) { fetch(); }};
  }

private:
  void fetch() {
    // After an outage, even the news that nothing has changed is wanted at once.
    const AwaitUpdate request{cursor_, in_outage_ ? milliseconds{0} : AwaitUpdate{}.max_wait};
    compat::ask(
        self_, admin_, request, [this](Result<ClusterUpdate>& update) { on_fetched(update); },
        [this](const caf::error& error) { self_->quit(error); });
  }

  void on_fetched(Result<ClusterUpdate>& update) {
    const bool was_in_outage = std::exchange(in_outage_, !update);
    if (!update && was_in_outage) {
      compat::send_after(self_, longest_pause, Handle(self_), FeedAgain{});
    } else if (!update) {
      tell({.next = cursor_, .outage = update.error()});
    } else {
      cursor_ = update->next;
      if (was_in_outage || update->snapshot || !update->changes.empty()) {
        tell(std::move(*update));
      } else {
        fetch();
      }
    }
  }

  void tell(ClusterUpdate update) {
    compat::ask(
        self_, subscriber_, std::move(update), [this] { fetch(); },
        [this](const caf::error& error) { self_->quit(error); });
  }

  Handle::pointer self_;
  AdminActor admin_;
  Subscriber subscriber_;
  Cursor cursor_;
  bool in_outage_ = false;
};

} // namespace
} // namespace regent::embed

namespace regent {

WholeAdmin spawn_admin(caf::actor_system& system, Result<ControllerClient> client) {
  return embed::spawn_state<embed::AdminState::Handle, embed::AdminState>(system,
                                                                          std::move(client));
}

caf::actor spawn_feed(caf::actor_system& system, AdminActor admin, Subscriber subscriber) {
  return caf::actor_cast<caf::actor>(embed::spawn_state<embed::Feed::Handle, embed::Feed>(
      system, std::move(admin), std::move(subscriber)));
}

} // namespace regent
