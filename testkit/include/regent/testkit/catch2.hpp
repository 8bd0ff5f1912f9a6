// Lets Catch2 print Regent's values and check a transcript. Include it after Catch2's own header.
#pragma once

#include <regent/testkit/cluster.hpp>

#include <string>

/// Cluster::expect and Cluster::forbid as assertions, reported at the line that they stand on.
#define REQUIRE_SENT(cluster, ...) REQUIRE_NOTHROW((cluster).expect(__VA_ARGS__))
#define REQUIRE_NOT_SENT(cluster, ...) REQUIRE_NOTHROW((cluster).forbid(__VA_ARGS__))
/// Cluster::expect_event likewise.
#define REQUIRE_HANDLED(cluster, ...) REQUIRE_NOTHROW((cluster).expect_event(__VA_ARGS__))

namespace regent::testkit {

template <class T>
struct PrintByToString {
  static std::string convert(const T& value) { return std::string(to_string(value)); }
};

} // namespace regent::testkit

namespace Catch {

template <class Tag, class Rep>
struct StringMaker<regent::Strong<Tag, Rep>> {
  static std::string convert(regent::Strong<Tag, Rep> id) { return std::to_string(id.value()); }
};

template <>
struct StringMaker<regent::Leadership> {
  static std::string convert(const regent::Leadership& leadership) {
    return regent::testkit::to_string(leadership);
  }
};

template <>
struct StringMaker<regent::PartitionState> {
  static std::string convert(const regent::PartitionState& state) {
    return regent::testkit::to_string(state);
  }
};

template <>
struct StringMaker<regent::Error> : regent::testkit::PrintByToString<regent::Error> {};
template <>
struct StringMaker<regent::ErrorCode> : regent::testkit::PrintByToString<regent::ErrorCode> {};
template <>
struct StringMaker<regent::TopicId> : regent::testkit::PrintByToString<regent::TopicId> {};
template <>
struct StringMaker<regent::TopicPartition>
    : regent::testkit::PrintByToString<regent::TopicPartition> {};
template <>
struct StringMaker<regent::testkit::Node>
    : regent::testkit::PrintByToString<regent::testkit::Node> {};
template <>
struct StringMaker<regent::testkit::Message>
    : regent::testkit::PrintByToString<regent::testkit::Message> {};
template <>
struct StringMaker<regent::testkit::SeenEvent>
    : regent::testkit::PrintByToString<regent::testkit::SeenEvent> {};
template <>
struct StringMaker<regent::PartitionTransition>
    : regent::testkit::PrintByToString<regent::PartitionTransition> {};
template <>
struct StringMaker<regent::ReplicaTransition>
    : regent::testkit::PrintByToString<regent::ReplicaTransition> {};
template <>
struct StringMaker<regent::PartitionStatus>
    : regent::testkit::PrintByToString<regent::PartitionStatus> {};
template <>
struct StringMaker<regent::ReplicaStatus>
    : regent::testkit::PrintByToString<regent::ReplicaStatus> {};

template <>
struct StringMaker<regent::ControllerEvent> {
  static std::string convert(const regent::ControllerEvent& event) { return event.text(); }
};

} // namespace Catch
