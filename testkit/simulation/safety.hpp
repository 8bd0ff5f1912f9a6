// The rules that hold at every step. Each looks only at what has just happened.
#pragma once

#include "testkit/simulation/scene.hpp"

#include <memory>

namespace regent::testkit {

class SafetyRule {
public:
  SafetyRule(Scene& scene, const char* name) : scene_(&scene), name_(name) {}
  SafetyRule(const SafetyRule&) = delete;
  SafetyRule& operator=(const SafetyRule&) = delete;
  virtual ~SafetyRule() = default;

  [[nodiscard]] const char* name() const { return name_; }

  virtual Complaint on_commit(const StoreChange& /*change*/) { return {}; }
  /// For each partition of that commit.
  virtual Complaint on_change(const StoreChange::Partition& /*change*/) { return {}; }
  virtual Complaint on_sent(const Message& /*message*/) { return {}; }
  virtual Complaint on_arrived(const Message& /*message*/) { return {}; }
  virtual Complaint on_acknowledged(const TopicPartition& /*id*/, const ModelReplica& /*leader*/,
                                    ModelReplica::Acknowledged /*record*/) {
    return {};
  }

protected:
  [[nodiscard]] Scene& scene() const { return *scene_; }

private:
  Scene* scene_;
  const char* name_;
};

[[nodiscard]] std::vector<std::unique_ptr<SafetyRule>> safety_rules(Scene& scene);

} // namespace regent::testkit
