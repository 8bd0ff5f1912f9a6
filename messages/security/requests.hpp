// What Regent's listeners ask of their own controller, on a client's behalf.
#pragma once

#include <regent/module_request.hpp>

namespace regent::security {

/// What is left of AlterUserScramCredentials once its rows have been checked.
struct StoreCredentials {
  static constexpr auto module = "regent";

  struct Change {
    std::string mechanism;
    /// In the stored form. Absent removes it.
    std::optional<std::string> credential;

    static auto fields(auto& self) { return std::tie(self.mechanism, self.credential); }
  };
  /// All of one user's changes are made, or none.
  struct User {
    std::string name;
    std::vector<Change> changes;

    static auto fields(auto& self) { return std::tie(self.name, self.changes); }
  };
  /// One for each user, in order.
  using Response = std::vector<ErrorCode>;

  std::vector<User> users;

  static auto fields(auto& self) { return std::tie(self.users); }
};

/// What it takes to judge a DeleteTopics.
struct NameDoomedTopics {
  static constexpr auto module = "regent";

  struct Response {
    bool deletion_is_enabled = true;
    /// One for each id, in order. Empty for one that is unknown.
    std::vector<std::string> names;

    static auto fields(auto& self) { return std::tie(self.deletion_is_enabled, self.names); }
  };

  std::vector<TopicId> ids;

  static auto fields(auto& self) { return std::tie(self.ids); }
};

} // namespace regent::security
