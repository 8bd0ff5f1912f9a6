#include "tools/survey/acl_trial.hpp"

#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/scheduler_config.hpp"
#include "runtime/store/zookeeper_handle.hpp"
#include "tools/visitor.hpp"

#include <algorithm>
#include <future>

namespace regent::survey {
namespace {

/// Each trial is a round trip, and an entry in ZooKeeper's log.
constexpr std::size_t most_topics_tried = 100;
constexpr std::size_t most_denials_named = 5;

struct TrialWrite {
  store::Op op;
  std::string in_words;
};

std::vector<TrialWrite> trial_writes(const ClusterView& view) {
  // ZooKeeper looks at the ACL before the version, so the write need not be one that could land.
  constexpr store::Version no_such_version{-2};
  std::vector<TrialWrite> writes;
  const auto set = [&](const std::string& path) {
    writes.push_back({store::Op::set(path, {}, no_such_version), "write " + path});
  };
  const auto below = [](const std::string& parent) {
    return fmt::format("znodes under {}", parent.empty() ? "/" : parent);
  };
  const auto remove_below = [&](const std::string& parent) {
    writes.push_back(
        {store::Op::remove(parent + "/regent-check", no_such_version), "delete " + below(parent)});
  };
  const auto manage_below = [&](const std::string& parent) {
    writes.push_back({store::Op::create(parent + "/regent-check"), "create " + below(parent)});
    remove_below(parent);
  };

  for (const char* path : {paths::controller_epoch, paths::producer_id_block, paths::feature}) {
    set(path);
  }
  for (const char* parent : {"", paths::topics, "/config/topics", paths::deletion_markers,
                             paths::regent_root, paths::regent_ids}) {
    manage_below(parent);
  }
  for (const char* parent : {"/admin", paths::isr_notices, paths::log_dir_notices}) {
    remove_below(parent);
  }
  const std::size_t stride = (view.topics.size() + most_topics_tried - 1) / most_topics_tried;
  std::size_t index = 0;
  for (const auto& [name, topic] : view.topics) {
    if (index++ % stride == 0 && !topic.partitions.empty()) {
      set(paths::topic(name));
      set(paths::partition_state(topic.partitions.front().id));
    }
  }
  return writes;
}

/// As `run` does before it opens a session.
Error check_own_znodes(const Visit& visit) {
  std::promise<void> connected;
  std::once_flag told;
  const store::ZooKeeperHandle handle(
      *parse_zookeeper_address(visit.zookeeper), visit.patience, visit.security->zookeeper(),
      visit.log, [&](const store::ZooKeeperHandle::Event& event) {
        if (std::holds_alternative<store::ZooKeeperHandle::Connected>(event)) {
          std::call_once(told, [&] { connected.set_value(); });
        }
      });
  return connected.get_future().wait_for(visit.patience) == std::future_status::ready
             ? handle.check_own_znodes()
             : Error{ErrorCode::NetworkException, "the ACLs below /regent could not be read"};
}

} // namespace

void try_acls(Fitness& fitness, const Visit& visit, const ClusterView& view) {
  if (const Error error =
          visit.security->zookeeper().sets_acls ? check_own_znodes(visit) : Error{}) {
    (error.code == ErrorCode::InvalidConfig ? fitness.obstacles : fitness.doubts)
        .push_back(error.message);
  }
  caf::actor_system_config config;
  configure_scheduler(config);
  caf::actor_system system(config);
  const auto visitor =
      tools::Visitor::connect(system, visit.zookeeper, visit.patience, visit.log, visit.security);
  if (!visitor) {
    fitness.doubts.push_back("the ACLs were not tried: " + visitor.error().message);
    return;
  }
  std::vector<std::string> denied;
  for (auto& [op, in_words] : trial_writes(view)) {
    // No znode is at two versions.
    const auto result =
        visitor->write({{std::move(op), store::Op::check(paths::brokers, store::Version(0)),
                         store::Op::check(paths::brokers, store::Version(1))}});
    if (result.status == store::Status::ReplyLost ||
        result.status == store::Status::SessionExpired) {
      fitness.doubts.emplace_back("ZooKeeper went out of reach while its ACLs were being tried");
      break;
    }
    if (result.status == store::Status::Rejected && result.failed_op == 0) {
      denied.push_back(std::move(in_words));
    }
  }
  if (const std::size_t count = denied.size(); count > 0) {
    denied.resize(std::min(count, most_denials_named));
    fitness.obstacles.push_back(fmt::format(
        "ZooKeeper does not let Regent {}{}. Give Regent the brokers' identity in ZooKeeper, or "
        "have "
        "the ACLs admit its address",
        fmt::join(denied, ", nor "),
        count > denied.size() ? fmt::format(", nor {} more", count - denied.size()) : ""));
  }
}

} // namespace regent::survey
