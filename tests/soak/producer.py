"""Produces the numbers from 0 at a steady rate, to every partition in turn, with acks=all.

Usage: producer.py BOOTSTRAP TOPIC PARTITIONS

Prints each number once it has been acknowledged, and reports failures on standard error. When its
standard input closes, it waits for what is outstanding and prints "offered COUNT".
"""

import select
import sys
import time

from confluent_kafka import KafkaException, Producer

MESSAGES_PER_SECOND = 100
PATIENCE_SECONDS = 100


def report(error, message):
    if error:
        print(f"{message.value().decode()} failed: {error}", file=sys.stderr)
    else:
        print(message.value().decode())


def main(bootstrap, topic, partitions):
    producer = Producer(
        {
            "bootstrap.servers": bootstrap,
            "acks": "all",
            "message.timeout.ms": PATIENCE_SECONDS * 1000,
            "reconnect.backoff.max.ms": 1000,
        }
    )
    start = time.monotonic()
    offered = 0
    while not select.select([sys.stdin], [], [], 0.1)[0]:
        while offered < (time.monotonic() - start) * MESSAGES_PER_SECOND:
            try:
                producer.produce(
                    topic, str(offered), partition=offered % partitions, on_delivery=report
                )
            except (BufferError, KafkaException) as error:
                print(f"{offered} was refused: {error}", file=sys.stderr)
            offered += 1
        producer.poll(0)
        sys.stdout.flush()
    producer.flush()
    print("offered", offered)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
