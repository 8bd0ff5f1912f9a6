// A page of /regent/journal. Each state is one list of numbers: the partition, its epoch, the
// leader, its epoch, the controller's epoch, the recovery state, and then the ISR.
#include "messages/limits.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/json.hpp"

#include <absl/container/inlined_vector.h>

namespace regent::znodes {
namespace {

constexpr json::Range any_int{"a number", std::numeric_limits<std::int32_t>::min()};
constexpr std::size_t numbers_before_isr = 6;

std::pair<PartitionId, Leadership> read_journal_row(const json::Field& row) {
  absl::InlinedVector<std::int32_t, 2 * numbers_before_isr> numbers;
  row.each_item([&](const json::Field& item) {
    numbers.push_back(static_cast<std::int32_t>(item.integer(any_int)));
  });
  if (numbers.size() < numbers_before_isr ||
      numbers.size() > numbers_before_isr + max_listed_brokers || numbers[1] < 0) {
    row.fail("is no state");
  }
  return {PartitionId{numbers[0]},
          {.leader = BrokerId{numbers[2]},
           .leader_epoch = LeaderEpoch{numbers[3]},
           .isr = BrokerList(numbers.begin() + numbers_before_isr, numbers.end()),
           .recovery = numbers[5] == 0 ? LeaderRecovery::Recovered : LeaderRecovery::Recovering,
           .controller_epoch = ControllerEpoch{numbers[4]},
           .partition_epoch = PartitionEpoch{numbers[1]}}};
}

void append_journal_row(std::string& out, PartitionId partition, const Leadership& state) {
  const auto append = [&out](std::int32_t number) {
    json::separate(out);
    json::append_number(out, number);
  };
  json::separate(out);
  out += '[';
  for (const std::int32_t number :
       {partition.value(), state.partition_epoch.value(), state.leader.value(),
        state.leader_epoch.value(), state.controller_epoch.value(),
        static_cast<std::int32_t>(state.recovery)}) {
    append(number);
  }
  for (const BrokerId member : state.isr) {
    append(member.value());
  }
  out += ']';
}

} // namespace

std::string encode_journal_page(const JournalPage& page) {
  std::string out = fmt::format(R"({{"version":1,"fence":{},"topics":[)", page.fence.value());
  for (const JournalPage::Topic& topic : page.topics) {
    json::separate(out);
    fmt::format_to(std::back_inserter(out), R"({{"name":{},"created":{},"version":{},"states":[)",
                   json::quote(topic.name), topic.created.value(), topic.version.value());
    for (const auto& [partition, state] : topic.states) {
      append_journal_row(out, partition, state);
    }
    out += "]}";
  }
  return out + "]}";
}

Result<JournalPage> decode_journal_page(std::string_view data) {
  return json::decode(data, [](const json::Field& root) {
    // A later release's page may mean something else.
    std::ignore = root.at("version").integer({"version 1", 1, 1});
    JournalPage page{root.at("fence").id<store::Version>(any_int)};
    root.at("topics").each_item([&](const json::Field& entry) {
      JournalPage::Topic& topic = page.topics.emplace_back();
      topic.name = entry.at("name").text();
      topic.created = entry.at("created").id<store::Zxid>(
          {"a zxid", 0, std::numeric_limits<std::int64_t>::max()});
      topic.version = entry.at("version").id<store::Version>(any_int);
      entry.at("states").each_item(
          [&](const json::Field& row) { topic.states.push_back(read_journal_row(row)); });
    });
    return page;
  });
}

} // namespace regent::znodes
