#include "tools/plans/plan_file.hpp"

#include "actors/modules/balance/intake.hpp"
#include "messages/format.hpp"
#include "messages/znodes/codecs.hpp"
#include "runtime/monitor/json.hpp"

#include <regent/admin.hpp>

#include <fstream>
#include <set>

namespace regent::tools {
namespace {

constexpr std::size_t max_plan_bytes = std::size_t{32} << 20U;

/// What a znode of this form may have, and a file that is to be obeyed may not.
Error check_entries(std::string_view text) {
  const auto document = monitor::Json::parse(text, nullptr, false);
  if (!document.is_object() || document.value("version", monitor::Json(1)) != 1) {
    return {ErrorCode::InvalidRequest, "it is no plan of version 1"};
  }
  std::set<std::string> named;
  for (const monitor::Json& entry : document.at("partitions")) {
    const std::string name =
        fmt::format("{}-{}", entry.at("topic").get<std::string>(), entry.at("partition").dump());
    if (!named.insert(name).second) {
      return failure(ErrorCode::InvalidRequest, "it names {} twice", name);
    }
    for (const monitor::Json& folder : entry.value("log_dirs", monitor::Json::array())) {
      if (folder != "any") {
        return failure(ErrorCode::InvalidRequest,
                       "it gives log_dirs for {}, and only kafka-reassign-partitions moves those",
                       name);
      }
    }
  }
  return {};
}

Error file_error(std::string_view verb, const std::string& path) {
  return failure(ErrorCode::InvalidRequest, "cannot {} {}: {}", verb, path,
                 std::generic_category().message(errno));
}

} // namespace

Result<MovePlan> parse_plan(std::string_view text, const ClusterState& cluster,
                            const BrokerList& draining) {
  const auto targets = znodes::decode_plan(text);
  if (Error error = targets ? check_entries(text) : targets.error()) {
    return error;
  }
  MovePlan plan;
  for (const auto& [id, target] : *targets) {
    const PartitionPtr state = find_partition(cluster, id);
    PlannedMove move{id, state ? state->assignment.target() : BrokerList(), target};
    if (Error error = upkeep::check_move(move, state, *cluster.members, draining)) {
      return error;
    }
    if (move.from != move.to) {
      plan.moves.push_back(std::move(move));
    }
  }
  return plan;
}

Result<std::string> read_plan_file(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string text(max_plan_bytes + 1, '\0');
  stream.read(text.data(), std::ssize(text));
  text.resize(static_cast<std::size_t>(stream.gcount()));
  if (text.size() > max_plan_bytes) {
    return failure(ErrorCode::InvalidRequest, "{} is larger than {} MiB", path,
                   max_plan_bytes >> 20U);
  }
  return stream.eof() ? Result(std::move(text)) : file_error("read", path);
}

Error write_plan_file(const std::string& path, const MovePlan& plan) {
  znodes::ReassignmentPlan targets;
  for (const PlannedMove& move : plan.moves) {
    targets[move.partition] = move.to;
  }
  std::ofstream stream(path, std::ios::binary);
  stream << znodes::encode_plan(targets) << '\n';
  return stream.flush() ? Error() : file_error("write", path);
}

} // namespace regent::tools
