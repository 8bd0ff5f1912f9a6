// Messages as a scenario shows them.
#pragma once

#include "testkit/scenario/script.hpp"

#include <regent/testkit/messages.hpp>

#include <set>

namespace regent::scenario {

/// What the messages come to, by receiver: one entry for each sender and type, with the last word
/// on each partition. So neither their order nor how they were batched shows, nor any wording.
[[nodiscard]] Lines digest(const std::vector<testkit::Message>& messages);

/// The first error in the answer to a request that the client sent among these messages.
[[nodiscard]] Error refusal_among(const std::vector<testkit::Message>& messages);

/// The messages in the order in which they arrived, as a Mermaid sequence diagram.
class Diagram {
public:
  void add(const std::string& command, const std::vector<testkit::Message>& messages);
  [[nodiscard]] std::string text() const;

private:
  std::set<testkit::Node> nodes_{testkit::the_client};
  std::string body_;
};

} // namespace regent::scenario
