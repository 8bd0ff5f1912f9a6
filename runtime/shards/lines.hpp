// An actor's connections to the nodes that it has something to say to.
#pragma once

#include "runtime/shards/letter.hpp"

#include <regent/caf_compat.hpp>

#include <map>

namespace regent::shard {

/// To the actor that has dialled. Those of a line that it has since dropped are to be ignored.
struct LineNews {
  BrokerId node;
  std::uint64_t line = 0;
  Letters letters;
  /// Set if the line has broken.
  std::string cause;
};

struct NewMembers {
  MembershipPtr members;
};

class Lines {
public:
  Lines(caf::event_based_actor* self, Dialer dial) : self_(self), dial_(std::move(dial)) {}

  [[nodiscard]] const Membership& members() const { return *members_; }
  /// Returns the nodes whose registration has ended. Their lines are dropped.
  BrokerList follow(MembershipPtr members);

  /// An Error means that nothing was sent.
  [[nodiscard]] Error send(BrokerId node, Letters letters);
  /// False if the news is to be ignored.
  [[nodiscard]] bool take(const LineNews& news);

private:
  struct Peer {
    Line line;
    std::uint64_t number = 0;
    /// Of the last break. It is not dialled again at once.
    std::string cause;
    caf::actor_clock::time_point broke;
  };

  caf::event_based_actor* self_;
  Dialer dial_;
  MembershipPtr members_ = std::make_shared<Membership>();
  std::map<BrokerId, Peer> peers_;
  std::uint64_t dialled_ = 0;
};

[[nodiscard]] inline Letters just(Letter letter) {
  Letters one;
  one.push_back(std::move(letter));
  return one;
}

} // namespace regent::shard

REGENT_MESSAGE(regent::shard::LineNews)
REGENT_MESSAGE(regent::shard::NewMembers)
REGENT_MESSAGE(regent::shard::Mail)
