"""Prints the rows and changes in a daybreak topic, whose format is in docs/formats.md.

    pip install pyarrow kafka-python
    python read_topic.py BROKER TOPIC

It reads from the topic's start to its present end, and leaves checksums to Kafka. Values stay as they
are stored: text is bytes, and dates and times are integers.
"""

import json
import struct
import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pyarrow as pa
from kafka import KafkaConsumer, TopicPartition

TYPES = {"c": "int8", "s": "int16", "i": "int32", "l": "int64", "g": "double", "z": "binary", "C": "uint8", "b": "bool"}
NUMERIC = 1700


def records(broker: str, topic: str) -> Iterator[bytes]:
    consumer = KafkaConsumer(bootstrap_servers=broker, auto_offset_reset="earliest", allow_auto_create_topics=False)
    partition = TopicPartition(topic, 0)
    consumer.assign([partition])
    end = consumer.end_offsets([partition])[partition]
    for message in consumer if end else []:
        yield message.value
        if message.offset + 1 >= end:
            break
    consumer.close()


def entries(frames: Iterator[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Yields the tag and the bytes of each entry that a mark has vouched for."""
    in_force, due, body = 0, 0, b""
    pending: list[tuple[bytes, bytes]] = []
    for frame in frames:
        kind, epoch, sequence, part, parts = struct.unpack_from("<3xc4xIQHH", frame)
        if kind == b"F" and epoch > in_force:
            in_force, due, body, pending = epoch, 0, b"", []
        if kind == b"F" or (epoch, sequence) < (in_force, due):
            continue  # A deposed writer's, or a repeat.
        if (epoch, sequence) > (in_force, due):
            sys.exit("frames are missing: the topic's start is gone, or it has a gap")
        due, body = due + 1, (body if part else b"") + frame[24:]
        while kind == b"E" and part + 1 == parts and body:
            tag, size = struct.unpack_from("<cI", body)
            pending.append((tag, body[5 : 5 + size]))
            body = body[5 + size :]
            if tag == b"M":
                yield from pending
                pending = []


def fields(batch: bytes, numeric: list[bool]) -> list[list[Any]]:
    """Returns the values of each field. A large value that an update kept is given as an ellipsis."""
    (count,) = struct.unpack_from("<H", batch, 8)
    layout = [(chr(code), extra) for code, extra in struct.iter_unpack("BB", batch[10 : 10 + 2 * count])]
    schema = pa.schema(("", pa.binary(extra) if code == "w" else TYPES[code]) for code, extra in layout)
    arrays = pa.ipc.read_record_batch(pa.py_buffer(batch[10 + 2 * count :]), schema).columns
    result: list[list[Any]] = []
    for (code, scale), array in zip(layout, arrays, strict=True):
        values = array.to_pylist()
        if code == "b":
            result[-1] = [... if kept else v for v, kept in zip(result[-1], values, strict=True)]
        elif code == "C":
            result[-1] = [v if v is None else round(v, own) for v, own in zip(result[-1], values, strict=True)]
        elif code in "csil" and numeric[len(result)]:
            result.append([v if v is None else Decimal(v).scaleb(-scale) for v in values])
        else:
            result.append(values)
    return result


def main(broker: str, topic: str) -> None:
    tables: dict[int, dict[str, Any]] = {}
    for tag, entry in entries(records(broker, topic)):
        if tag == b"T":
            table = json.loads(entry)
            if "Shard" in table:
                sys.exit("the topic has sharded tables, whose rows are on other partitions: use daybreak tail")
            stem = tables[table["From"]["Table"]] if "From" in table else {}
            tables[table["ID"]] = stem | table
        elif tag in b"RC":
            table = tables[int.from_bytes(entry[:8], "little")]
            if tag == b"R" and "From" in table:
                continue  # The values that added columns have in the old rows.
            head = 4 if tag == b"C" else 0  # The operation, LSN, ordinal and time.
            names = [column["Name"] for column in table["Columns"]]
            numeric = [False] * head + [column["Type"]["OID"] == NUMERIC for column in table["Columns"]]
            for row in zip(*fields(entry, numeric), strict=True):
                print(chr(row[0]) if head else "copy", table["Names"][0]["Name"], dict(zip(names, row[head:], strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
