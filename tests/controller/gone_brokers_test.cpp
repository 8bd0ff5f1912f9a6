// Deletions that name brokers which never were, or will not come back.
#include "tests/controller/cluster.hpp"

#include <regent/module_request.hpp>

namespace regent::test {

TEST_CASE_METHOD(TestCluster, "KAFKA-7382: a partition that never had a state is not waited for") {
  given({{71, 72}, {1, 2}});
  write(marker_path("t"));
  check_deleted();
}

TEST_CASE_METHOD(TestCluster, "a partition whose state is lost may have data, and is waited for") {
  given({{1, 2}});
  crash(100);
  crash(1);
  crash(2);
  remove(state_path("t", 0));
  write(marker_path("t"));
  restart(100);
  advance(1min);
  CHECK(read(topic_path("t")));
}

TEST_CASE_METHOD(TestCluster, "no deletion waits for a broker that is gone for good") {
  const ForgetBroker forget{BrokerId(3)};
  given({{1, 3}, {3, 2}, {1, 2}});
  CHECK(call(forget).error().code == Code::InvalidRequest);
  CHECK(call(ForgetBroker{BrokerId(-1)}).error().code == Code::InvalidRequest);

  SECTION("one that has begun") {
    crash(3);
    write(marker_path("t"));
    CHECK_THAT(call(ExplainTopic{"t"})->waits.at(0).remedy,
               Catch::Contains("regent forget-broker 3"));
    CHECK_FALSE(call(forget).error());
  }
  SECTION("one under a later controller") {
    crash(3);
    CHECK_FALSE(call(forget).error());
    CHECK_FALSE(call(forget).error());
    bounce(100);
    call(DeleteTopics{{{.name = "t"}}});
  }
  SECTION("one that waits for a move to it") {
    move(ids({1, 3}), 2);
    crash(3);
    write(marker_path("t"));
    REQUIRE(stored("t", 2).assignment.moving());
    CHECK_FALSE(call(forget).error());
  }
  SECTION("unless it has been back since") {
    crash(3);
    CHECK_FALSE(call(forget).error());
    restart(3);
    crash(3);
    write(marker_path("t"));
    advance(1min);
    CHECK(read(topic_path("t")));
    restart(3);
  }
  check_deleted();
  CHECK(statistics().replicas_ineligible_to_delete == 0);
}

} // namespace regent::test
