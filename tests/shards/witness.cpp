#include "tests/shards/witness.hpp"

#include "messages/format.hpp"
#include "runtime/embed/actor_support.hpp"

namespace regent::test {
struct Finished {};
} // namespace regent::test

REGENT_MESSAGE(regent::test::Finished)

namespace regent::test {
namespace {

class Witness {
public:
  using Handle = ShardActorWith<Echo, EchoAgain>::extend_with<compat::Actor<void(Finished)>>;

  Witness(Handle::pointer self, const Testimony* testimony, ShardContext place)
      : self_(self), testimony_(testimony), place_(std::move(place)) {}
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness() { end_lead(); }

  Handle::behavior_type behavior() {
    return {[this](const Lead& lead) {
              end_lead();
              followers_ = lead.followers;
              testimony_->on_lead(place_, token_.emplace(lead.token));
            },
            [this](Follow follow) { return stop(fmt::format("follow {}", follow.leader)); },
            [this](CatchUp lagging) { followers_.caught_up(lagging.follower); },
            [this](StopShard order) { return stop(order.drop ? "drop" : "stop"); },
            [this](const Echo& echo) { return answer(echo.text); },
            [this](const EchoAgain& echo) { return answer(echo.text); },
            [this](Finished) { finish(); }};
  }

private:
  caf::typed_response_promise<Done> stop(const std::string& notice) {
    testimony_->on_other(place_, notice);
    auto later = done_.emplace(self_).later();
    if (const auto time = testimony_->stop_time(place_); token_ && time.count() > 0) {
      compat::send_after(self_, time, Handle(self_), Finished{});
    } else {
      finish();
    }
    return later;
  }

  void finish() {
    end_lead();
    done_.value()({});
  }

  void end_lead() {
    if (const auto token = std::exchange(token_, std::nullopt)) {
      testimony_->on_end(place_, *token);
    }
  }

  caf::typed_response_promise<std::string> answer(const std::string& text) {
    testimony_->on_other(place_, token_ ? text : "unled " + text);
    auto promise = self_->make_response_promise<std::string>();
    if (text == "die") {
      self_->quit(caf::make_error(caf::sec::runtime_error));
    }
    if (text == "refuse") {
      promise.deliver(refusal({ErrorCode::PolicyViolation, "not today"}));
    } else if (text == "silence") {
      unanswered_.push_back(promise);
    } else {
      promise.deliver(fmt::format("{}@{}", text, place_.node));
    }
    return promise;
  }

  Handle::pointer self_;
  const Testimony* testimony_;
  ShardContext place_;
  std::optional<Token> token_;
  Followers followers_;
  std::optional<embed::Answer<Done>> done_;
  std::vector<caf::typed_response_promise<std::string>> unanswered_;
};

} // namespace

Shards witnesses(std::string topics, const Testimony& testimony) {
  return shards(std::move(topics),
                [&testimony](caf::actor_system& system, const ShardContext& place) {
                  return embed::spawn_state<Witness::Handle, Witness>(system, &testimony, place);
                });
}

} // namespace regent::test
