"""Constructed records of event files and lines of logs, written from the formats' descriptions."""

import struct


def _remainder(crc):
    for _ in range(8):
        crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc


REMAINDERS = [_remainder(byte) for byte in range(256)]


def checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ REMAINDERS[(crc ^ byte) & 0xFF]
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def record(data):
    length = struct.pack("<Q", len(data))
    return length + checksum(length) + data + checksum(data)


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, content):
    """An int is a varint, a float is a float32, and text or bytes have a length."""
    if isinstance(content, int):
        return varint(number << 3) + varint(content)
    if isinstance(content, float):
        return varint(number << 3 | 5) + struct.pack("<f", content)
    data = content.encode() if isinstance(content, str) else content
    return varint(number << 3 | 2) + varint(len(data)) + data


def event(step, content):
    return record(b"\x09" + struct.pack("<d", 1.7e9) + field(2, step) + content)


def summary(step, tag, content):
    return event(step, field(5, field(1, field(1, tag) + content)))


def scalar(step, tag, value):
    return summary(step, tag, field(2, float(value)))


def start(step):
    return event(step, field(7, field(1, 1)))


VERSION = event(0, field(3, "brain.Event:2"))


def losses(steps, value=2.0, tag="loss"):
    return [scalar(step, tag, value) for step in steps]


def megatron(step, loss=2.5, prefix="", time=""):
    fields = [
        f"{prefix} {time} iteration {step:8d}/{1000:8d}",
        f"consumed samples: {step * 8:12d}",
        "elapsed time per iteration (ms): 1500.0",
        "learning rate: 1.000000E-04",
        *([] if loss is None else [f"lm loss: {loss:.6E}"]),
        "grad norm: 0.500",
        "number of skipped iterations:   0",
    ]
    return " | ".join(fields) + " |\n"


def megatron_log(steps, loss=2.5, **parts):
    return "".join(megatron(step, loss, **parts) for step in steps)


def bar(step, total=100):
    return f"\r{100 * step // total:3d}%|█▌    | {step}/{total} [00:01<00:09, 9.50it/s]"


def trainer_line(loss, epoch=0.5):
    return f"\r      \r{ {'loss': loss, 'grad_norm': 0.5, 'epoch': epoch} }\n"
