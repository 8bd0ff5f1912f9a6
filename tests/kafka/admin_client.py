"""Takes a topic through its life with librdkafka's admin client.

Usage: admin_client.py BOOTSTRAP NEW_TOPIC EXISTING_GROUP [KEY=VALUE...]
"""

import sys
import time

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, ConfigResource, NewPartitions, NewTopic

LIMIT = 60
BROKERS = {1, 2, 3}


def result(futures):
    (future,) = futures.values()
    return future.result(LIMIT)


def expect_error(code, futures):
    try:
        result(futures)
    except KafkaException as error:
        assert error.args[0].code() == code, error
    else:
        raise AssertionError(f"expected error {code}")


def eventually(condition):
    deadline = time.monotonic() + LIMIT
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.2)


def main(bootstrap, topic, group, *settings):
    config = dict(setting.split("=", 1) for setting in settings)
    admin = AdminClient({"bootstrap.servers": bootstrap, **config})

    def create(new_topic, **options):
        return admin.create_topics([new_topic], operation_timeout=LIMIT / 2, **options)

    def partitions():
        seen = admin.list_topics(timeout=LIMIT).topics.get(topic)
        return list(seen.partitions.values()) if seen else []

    def retention():
        return result(admin.describe_configs([ConfigResource("topic", topic)]))["retention.ms"]

    wanted = NewTopic(topic, 4, 3, config={"retention.ms": "1234567"})
    result(create(wanted, validate_only=True))
    result(create(wanted))
    expect_error(KafkaError.TOPIC_ALREADY_EXISTS, create(wanted))
    expect_error(KafkaError.INVALID_REPLICATION_FACTOR, create(NewTopic("wide", 1, 4)))
    expect_error(KafkaError.INVALID_CONFIG, create(NewTopic("odd", 1, 1, config={"colour": "red"})))

    result(admin.create_partitions([NewPartitions(topic, 6)], operation_timeout=LIMIT / 2))
    expect_error(KafkaError.INVALID_PARTITIONS, admin.create_partitions([NewPartitions(topic, 5)]))
    eventually(lambda: len(partitions()) == 6)
    for partition in partitions():
        assert set(partition.replicas) == BROKERS and partition.leader in BROKERS, partition

    # librdkafka sends these to the controller, so Regent has to relay them.
    assert retention().value == "1234567"
    result(admin.alter_configs([ConfigResource("topic", topic, {"retention.ms": "7654321"})]))
    eventually(lambda: retention().value == "7654321")
    assert result(admin.describe_configs([ConfigResource("broker", "2")]))["broker.id"].value == "2"

    # And this to every node.
    groups = [found.id for found in admin.list_groups(timeout=LIMIT)]
    assert groups.count(group) == 1, groups

    result(admin.delete_topics([topic], operation_timeout=LIMIT / 2))
    eventually(lambda: not partitions())
    expect_error(KafkaError.UNKNOWN_TOPIC_OR_PART, admin.delete_topics(["never-made"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
