#include "runtime/store/rights_follower.hpp"

#include "messages/overloaded.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent::store {

/// One session's rounds, on that session's thread. A round lists the notices and sets the watches,
/// learns which znodes to read, from the new notices or else by listing them all, and reads those.
class RightsFollower::Reader {
public:
  Reader(ZooKeeperSession::Options options, const security::Security& security)
      : security_(&security), rights_(security.rights().get()),
        session_(with_heartbeat(std::move(options)),
                 [this](ZooKeeperSession::Report report) { take(report); }) {
    if (rights_->has_authorizer()) {
      boards_.insert(boards_.end(), {{security::literal_notices}, {security::prefixed_notices}});
    }
  }

  [[nodiscard]] ZooKeeperSession& session() { return session_; }

private:
  using Nodes = std::vector<Node>;
  using Step = void (Reader::*)(const Nodes&);

  struct Board {
    std::string path;
    /// Sorted.
    std::vector<std::string> seen;
  };

  static constexpr std::chrono::seconds retry_pause{2};

  ZooKeeperSession::Options with_heartbeat(ZooKeeperSession::Options options) {
    options.on_heard = [this] {
      if (std::chrono::steady_clock::now() >= retry_at_) {
        begin();
      }
    };
    return options;
  }

  void take(ZooKeeperSession::Report& report) {
    std::visit(Overloaded{[this](SessionOpened) { begin(); },
                          [this](const ZooKeeperSession::Fired&) { begin(); },
                          [this](const ReadResults& results) {
                            if (results.status == Status::Ok) {
                              (this->*std::exchange(next_, nullptr))(results.nodes);
                            }
                          },
                          [this](ZooKeeperSession::Ended) { rights_->unload(); },
                          [](MultiResult) {}},
               report);
  }

  void read(std::vector<Read> reads, Step next) {
    next_ = next;
    session_.submit(ZooKeeperSession::ReadRequest{{std::move(reads), true}, watcher_});
  }

  void begin() {
    retry_at_ = std::chrono::steady_clock::time_point::max();
    again_ = next_ != nullptr;
    if (again_) {
      return;
    }
    std::vector<Read> reads;
    for (const Board& board : boards_) {
      // Only this leaves a watch on a znode that is yet to be made.
      reads.push_back({Read::Kind::Exists, board.path, Watch::Yes});
      reads.push_back({Read::Kind::Children, board.path, Watch::Yes});
    }
    read(std::move(reads), &Reader::on_boards);
  }

  void on_boards(const Nodes& nodes) {
    std::vector<Read> notices;
    for (std::size_t index = 0; index < boards_.size(); ++index) {
      Board& board = boards_[index];
      const Node& listing = nodes[(2 * index) + 1];
      if (listing.status == Status::Rejected) {
        give_up(board.path);
        return;
      }
      for (const std::string& name : listing.children) {
        if (!std::ranges::binary_search(board.seen, name)) {
          notices.push_back({Read::Kind::Data, paths::child(board.path, name)});
        }
      }
      board.seen = listing.children;
      config_notices_ = index == 0 ? notices.size() : config_notices_;
    }
    loaded_ ? read(std::move(notices), &Reader::on_notices) : list_all();
  }

  void on_notices(const Nodes& nodes) {
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      const auto note = [&](auto decode, auto& stale) {
        const auto subject = decode(nodes[index].data);
        if (subject && *subject) {
          stale.insert(**subject);
        }
        return nodes[index].exists() && subject;
      };
      // A notice that cannot be read may have been about anything.
      if (!(index < config_notices_ ? note(security::decode_user_notice, users_)
                                    : note(security::decode_acl_notice, patterns_))) {
        list_all();
        return;
      }
    }
    read_stale();
  }

  [[nodiscard]] std::vector<security::AclPattern> families() const {
    std::vector<security::AclPattern> all;
    for (const security::ResourceKind kind : security::resource_kinds) {
      all.insert(all.end(), {{kind, false}, {kind, true}});
    }
    all.resize(rights_->has_authorizer() ? all.size() : 0);
    return all;
  }

  void list_all() {
    loaded_ = false;
    std::vector<Read> reads;
    for (const security::AclPattern& family : families()) {
      reads.push_back({Read::Kind::Children, path_of(family)});
    }
    reads.push_back({Read::Kind::Children, security::users_path});
    read(std::move(reads), &Reader::on_listings);
  }

  void on_listings(const Nodes& nodes) {
    patterns_.clear();
    auto node = nodes.begin();
    for (const security::AclPattern& family : families()) {
      if (node->status == Status::Rejected) {
        give_up(path_of(family));
        return;
      }
      for (const std::string& name : (node++)->children) {
        patterns_.insert({family.kind, family.is_prefix, name});
      }
    }
    users_ = {node->children.begin(), node->children.end()};
    users_unlisted_ = node->status == Status::Rejected;
    if (users_unlisted_) {
      security_->complain("ZooKeeper's ACLs forbid reading /config/users, so nobody can log in by "
                          "SCRAM; give Regent the brokers' identity in ZooKeeper");
    }
    read_stale();
  }

  void read_stale() {
    std::vector<Read> reads;
    reads.reserve(patterns_.size() + users_.size());
    for (const security::AclPattern& pattern : patterns_) {
      reads.push_back({Read::Kind::Data, path_of(pattern)});
    }
    for (const std::string& user : users_) {
      reads.push_back({Read::Kind::Data, paths::child(security::users_path, user)});
    }
    read(std::move(reads), &Reader::on_znodes);
  }

  /// Absent if the znode is there and cannot be used.
  template <class Value>
  static std::optional<Value> content(const Node& node, Result<Value> (*decode)(std::string_view)) {
    if (node.status == Status::NoNode) {
      return Value();
    }
    auto value = decode(node.data);
    return node.exists() && value ? std::optional(*std::move(value)) : std::nullopt;
  }

  /// What cannot be used stays among the stale, and is tried again.
  void on_znodes(const Nodes& nodes) {
    security::Rights::Changes changes;
    auto node = nodes.begin();
    std::erase_if(patterns_, [&](const security::AclPattern& pattern) {
      const auto entries = content(*node++, security::decode_acls);
      changes.acls.emplace(pattern, entries.value_or(security::deny_all()));
      if (!entries) {
        security_->complain(path_of(pattern) + " cannot be read or is malformed, so only super "
                                               "users may use what it covers");
      }
      return entries.has_value();
    });
    std::erase_if(users_, [&](const std::string& user) {
      const auto config = content(*node++, znodes::decode_config);
      changes.users.emplace(user, config.value_or(ConfigMap()));
      if (!config) {
        security_->complain(paths::child(security::users_path, user) +
                            " cannot be read or is malformed, so that user cannot log in");
      }
      return config.has_value();
    });
    loaded_ ? rights_->apply(std::move(changes)) : rights_->load(std::move(changes));
    loaded_ = !users_unlisted_;
    end_round(!loaded_ || !patterns_.empty() || !users_.empty());
  }

  void give_up(const std::string& path) {
    security_->complain(fmt::format("ZooKeeper's ACLs forbid reading {}, so only super users are "
                                    "served, and nobody can log in by SCRAM",
                                    path));
    loaded_ = false;
    rights_->unload();
    end_round(true);
  }

  void end_round(bool retries) {
    if (again_) {
      begin();
    } else if (retries) {
      retry_at_ = std::chrono::steady_clock::now() + retry_pause;
    }
  }

  const security::Security* security_;
  security::Rights* rights_;
  WatchHandlerPtr watcher_ = std::make_shared<const WatchHandler>([](const std::string&) {});
  /// The configs' is the first.
  std::vector<Board> boards_{{paths::config_notices}};
  /// How many of the notices in hand are from there.
  std::size_t config_notices_ = 0;
  std::set<security::AclPattern> patterns_;
  std::set<std::string> users_;
  bool loaded_ = false;
  bool users_unlisted_ = false;
  /// Null between rounds.
  Step next_ = nullptr;
  bool again_ = false;
  std::chrono::steady_clock::time_point retry_at_ = std::chrono::steady_clock::time_point::max();
  ZooKeeperSession session_;
};

RightsFollower::RightsFollower(ZooKeeperAddress address, std::chrono::milliseconds session_timeout,
                               std::shared_ptr<spdlog::logger> log, security::SecurityPtr security)
    : security_(std::move(security)),
      thread_(&RightsFollower::follow, this,
              ZooKeeperSession::Options{.address = std::move(address),
                                        .timeout = session_timeout,
                                        .logger = std::move(log),
                                        .access = security_->zookeeper()}) {}

RightsFollower::~RightsFollower() {
  {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    if (session_ != nullptr) {
      session_->close();
    }
  }
  thread_.join();
}

/// Brokers purge their notices, so each session reads everything.
void RightsFollower::follow(const ZooKeeperSession::Options& options) {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    Reader reader(options, *security_);
    session_ = &reader.session();
    lock.unlock();
    reader.session().run();
    lock.lock();
    session_ = nullptr;
  }
}

} // namespace regent::store
