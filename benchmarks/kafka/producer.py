"""Produces to every partition in turn, and times each acknowledgement.

Usage: producer.py BOOTSTRAP TOPIC PARTITIONS

Prints "ready" once every partition has taken a message. It then measures until its
standard input closes, and prints the 99th percentile and the longest wait in seconds.
"""

import itertools
import select
import sys
import time

from confluent_kafka import Producer

MESSAGES_PER_SECOND = 200
PATIENCE_SECONDS = 600


def main():
    bootstrap, topic, partitions = sys.argv[1], sys.argv[2], int(sys.argv[3])
    producer = Producer(
        {
            "bootstrap.servers": bootstrap,
            "acks": "all",
            "message.timeout.ms": PATIENCE_SECONDS * 1000,
        }
    )
    waits, errors = [], []

    def acknowledged(error, message):
        if error:
            errors.append(error)
        else:
            waits.append(message.latency())

    def send(partition):
        producer.produce(topic, b"x" * 100, partition=partition, on_delivery=acknowledged)
        producer.poll(0)

    def drain():
        if producer.flush(PATIENCE_SECONDS) > 0 or errors:
            sys.exit(f"messages were not delivered: {errors[:3]}")

    # A broker may still be loading the topic, and a partition that it omits is refused.
    while len(producer.list_topics(topic).topics[topic].partitions) < partitions:
        time.sleep(0.2)
    for partition in range(partitions):
        send(partition)
    drain()
    waits.clear()
    print("ready", flush=True)

    for partition in itertools.cycle(range(partitions)):
        send(partition)
        if select.select([sys.stdin], [], [], 1 / MESSAGES_PER_SECOND)[0]:
            break
    drain()
    waits.sort()
    print(waits[len(waits) * 99 // 100], waits[-1])


if __name__ == "__main__":
    main()
