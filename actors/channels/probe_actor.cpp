#include "actors/channels/probe_actor.hpp"

#include "messages/owned.hpp"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>

namespace regent {

namespace {

class Probe {
public:
  Probe(ProbeActor::pointer self, ProbeSpec spec, LinkFactory links, EventSink controller)
      : self_(self), spec_(std::move(spec)), controller_(std::move(controller)),
        links_(std::move(links)) {}

  static ProbeActor::behavior_type behavior(ProbeActor::pointer self, ProbeSpec spec,
                                            const LinkFactory& links, EventSink controller) {
    auto probe = std::make_shared<Probe>(self, std::move(spec), links, std::move(controller));
    probe->send_after(probe->spec_.patience, PatienceEnded{});
    probe->ask();
    return {
        [probe](ProbeAgain) { probe->ask(); },
        [probe](PatienceEnded) {
          if (probe->known_ == Known::Nothing) {
            probe->report(Known::Silent);
          }
        },
    };
  }

private:
  enum class Known : std::uint8_t { Nothing, Unreachable, Silent, Config };

  static constexpr std::chrono::milliseconds longest_pause{10'000};

  void ask() {
    if (!link_) {
      link_ = Owned(links_(self_->system(), spec_.broker));
      // A request that dies with its link may never be answered.
      compat::monitor(self_, *link_, [this](const caf::down_msg& down) { on_down(down); });
    }
    asking_ = true;
    compat::ask(
        self_, *link_, DescribeBroker{spec_.listener},
        [this](BrokerConfig& answer) {
          link_ = {};
          report(Known::Config, std::move(answer.config));
        },
        [this](const caf::error& error) {
          fail(error == caf::sec::cannot_connect_to_node ? Known::Unreachable : Known::Silent);
        });
  }

  void on_down(const caf::down_msg& down) {
    if (link_ && down.source == (*link_).address()) {
      link_ = {};
      fail(Known::Unreachable);
    }
  }

  void fail(Known known) {
    if (std::exchange(asking_, false)) {
      report(known);
      send_after(pause_, ProbeAgain{});
      pause_ = std::min(pause_ * 3 / 2, longest_pause);
    }
  }

  /// The controller hears only of progress.
  void report(Known known, std::optional<ConfigMap> config = std::nullopt) {
    if (known > known_) {
      known_ = known;
      compat::send(self_, controller_,
                   Event{event::BrokerProbed{spec_.broker.id, spec_.broker.epoch, std::move(config),
                                             known == Known::Unreachable}});
    }
  }

  template <class Message>
  void send_after(std::chrono::milliseconds delay, Message message) {
    compat::send_after(self_, delay, caf::actor_cast<ProbeActor>(self_), message);
  }

  ProbeActor::pointer self_;
  ProbeSpec spec_;
  EventSink controller_;
  LinkFactory links_;
  Owned<BrokerLink> link_;
  bool asking_ = false;
  std::chrono::milliseconds pause_{100};
  Known known_ = Known::Nothing;
};

} // namespace

ProbeActor spawn_probe(caf::actor_system& system, ProbeSpec spec, LinkFactory links,
                       EventSink controller) {
  return system.spawn(Probe::behavior, std::move(spec), std::move(links), std::move(controller));
}

} // namespace regent
