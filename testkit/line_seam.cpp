// The connections of routers and shards, over the kit's network.
#include "runtime/shards/lines.hpp"
#include "testkit/seams.hpp"

namespace regent::testkit {

class Wire : public std::enable_shared_from_this<Wire> {
public:
  Wire(World& world, Node from, Node to, shard::Caller caller)
      : world_(&world), from_(from), to_(to), caller_(std::move(caller)),
        out_(world.network().open_stream()), back_(world.network().open_stream()) {}

  void send(const caf::actor& node, shard::Letters letters) {
    carry(from_, to_, out_, std::move(letters), [node](Wire& wire, shard::Letters arrived) {
      compat::post(node, shard::Mail{std::move(arrived),
                                     std::bind_front(&Wire::reply, wire.shared_from_this())});
    });
  }

  void snap() {
    if (!std::exchange(broken_, true)) {
      caller_.on_break("the connection broke");
    }
  }

private:
  void reply(shard::Letters letters) {
    carry(to_, from_, back_, std::move(letters),
          [](Wire& wire, shard::Letters arrived) { wire.caller_.on_letters(std::move(arrived)); });
  }

  template <class Arrive>
  void carry(Node from, Node to, Stream stream, shard::Letters letters, const Arrive& arrive) {
    if (broken_) {
      return;
    }
    const auto self = shared_from_this();
    world_->network().send({from, to, stream, std::nullopt,
                            [self, arrive, letters = std::move(letters)](Packet&) mutable {
                              if (!self->broken_) {
                                arrive(*self, std::move(letters));
                              }
                            },
                            [self] { self->snap(); }});
  }

  World* world_;
  Node from_;
  Node to_;
  shard::Caller caller_;
  Stream out_;
  Stream back_;
  bool broken_ = false;
};

shard::Dialer line_seams(World& world, LifePtr life) {
  return [&world, life = std::move(life)](const BrokerInfo& broker,
                                          shard::Caller caller) -> shard::Line {
    const auto wire = std::make_shared<Wire>(world, life->node, Node(broker.id), std::move(caller));
    const Machine* peer = world.find(broker.id);
    if (life->over || peer == nullptr || !peer->hosts_shards || !peer->running()) {
      wire->snap();
      return [](const shard::Letters&) {};
    }
    for (Life* end : {life.get(), peer->life.get()}) {
      std::erase_if(end->wires, std::mem_fn(&std::weak_ptr<Wire>::expired));
      end->wires.push_back(wire);
    }
    return std::bind_front(&Wire::send, wire, caf::actor_cast<caf::actor>(peer->hosted.actor));
  };
}

void hang_up(Life& life) {
  for (const auto& weak : std::exchange(life.wires, {})) {
    if (const auto wire = weak.lock()) {
      wire->snap();
    }
  }
}

} // namespace regent::testkit
