// What shares a commit, what does not, and when its callers hear.
#include "tests/sharing/backlog.hpp"

namespace regent::test {
namespace {

constexpr int many = 40;

std::vector<Calls::Request> each_of_many(const std::function<Calls::Request(int)>& make) {
  std::vector<Calls::Request> requests;
  requests.reserve(many);
  for (int number = 0; number < many; ++number) {
    requests.push_back(make(number));
  }
  return requests;
}

Calls::Request move_of(int number) {
  return AlterPartitionReassignments{{{partition("t", number), ids({1, 2, 4})}}};
}

struct WideTopic : Backlog {
  WideTopic() { create_topic("t", std::vector<std::vector<int>>(many, {1, 2, 3})); }
};

// The first of a backlog finds the controller idle, and waits for no other.

TEST_CASE_METHOD(WideTopic, "elections share a commit") {
  bounce(1);
  replicate();
  submit_all(each_of_many(
      [](int number) { return ElectLeaders{.partitions = std::vector{partition("t", number)}}; }));
  CHECK(commits_below("/brokers") == 2);
  CHECK(leader("t", many - 1) == 1);
}

TEST_CASE_METHOD(WideTopic, "moves share commits with the ISR changes that end them in between") {
  std::vector<Calls::Request> requests;
  for (int number = 0; number < many; ++number) {
    PartitionState moving = stored("t", number);
    moving.leadership.leader_epoch = moving.leadership.leader_epoch.next();
    moving.leadership.partition_epoch = moving.leadership.partition_epoch.next();
    requests.push_back(move_of(number));
    requests.emplace_back(proposal(moving, ids({1, 2, 3, 4})));
  }
  submit_all(requests);
  CHECK(commits_below("/brokers") <= 5);
  CHECK(replicas("t", many - 1) == std::vector{1, 2, 4});
}

TEST_CASE_METHOD(Backlog, "creations, growths and deletions share commits") {
  const auto name = [](int number) { return fmt::format("t{}", number); };
  submit_all(each_of_many([&](int number) { return CreateTopics{{{.name = name(number)}}}; }));
  CHECK(commits_below("/brokers") == 4);
  CHECK(children("/brokers/topics").size() == many);

  submit_all(each_of_many([&](int number) { return CreatePartitions{{{name(number), 2}}}; }));
  CHECK(commits_below("/brokers") == 3);
  CHECK(leader(name(many - 1), 1) > 0);

  submit_all(each_of_many([&](int number) { return DeleteTopics{{{.name = name(number)}}}; }));
  CHECK(received(Match<Commit>().containing("create /admin")).size() == 2);
  CHECK(children("/brokers/topics").empty());
}

TEST_CASE_METHOD(WideTopic, "nobody hears of a shared commit before it has landed") {
  hold(Match<Commit>().containing("/partitions/7/state"));
  submit_all(each_of_many(move_of));
  CHECK(std::ranges::count(answers, "no answer") == many - 1);
  REQUIRE_NOT_SENT(*this, Match<LeaderAndIsr>().containing("t-8 "));

  release();
  CHECK(std::ranges::count(answers, "no answer") == 0);
}

TEST_CASE_METHOD(Backlog, "a turn's share of a backlog is bounded") {
  submit_all(each_of_many([](int number) {
    return CreateTopics{{{.name = fmt::format("t{}", number), .partitions = 499}}};
  }));
  CHECK(commits_below("/config/topics") == 1 + (many / 4));
}

TEST_CASE_METHOD(Backlog, "a module's requests share a commit, and each sees the one before") {
  submit_all(each_of_many([](int) { return ModuleCall::of(Count{"n"}); }));
  CHECK(commits_below("/regent/modules/counter/n") == 2);
  CHECK(read("/regent/modules/counter/n") == std::to_string(many));
}

TEST_CASE_METHOD(Backlog, "a module's events share a commit") {
  pause();
  for (int number = 0; number < many; ++number) {
    inject(Jot{"last", std::to_string(number)}, {}, "notes");
  }
  resume();
  settle();
  CHECK(commits_below("/regent/modules/notes/last") == 2);
  CHECK(read("/regent/modules/notes/last") == std::to_string(many - 1));
}

TEST_CASE_METHOD(Backlog, "a proposal that rests on a refused one is refused too") {
  submit_all({ModuleCall::of(Count{"n"})});
  write("/regent/modules/counter/n", "100");
  submit_all(
      {ModuleCall::of(Count{"other"}), ModuleCall::of(Count{"n"}), ModuleCall::of(Count{"n"})});

  CHECK_THAT(answers[1], Catch::Contains("someone else has changed a record"));
  CHECK_THAT(answers[2], Catch::Contains("an earlier proposal, which was refused"));
  submit_all({ModuleCall::of(Count{"n"})});
  CHECK(read("/regent/modules/counter/n") == "101");
}

TEST_CASE_METHOD(Backlog, "another's change to the topics is not lost among the controller's own") {
  create_topic("doomed", {{1}});
  create_topic("ours", {{1}});
  hold(Match<Notification>());
  create_topic("theirs", {{2}});
  write("/admin/delete_topics/doomed");
  submit_all({CreateTopics{{{.name = "new"}}}, DeleteTopics{{{.name = "ours"}}}});
  release();

  CHECK(leader("theirs", 0) == 2);
  CHECK(children("/brokers/topics") == std::vector<std::string>{"new", "theirs"});
}

} // namespace
} // namespace regent::test
