"""Writers of .npy and .pt files, and msprobe's element metrics worked out in plain Python."""

import io
import json
import math
import struct
import zipfile

from builders import write

CODES = {
    **{"f2": "e", "f4": "f", "f8": "d", "c8": "f", "c16": "d", "b1": "?"},
    **{"i1": "b", "i2": "h", "i4": "i", "i8": "q", "u1": "B", "u2": "H", "u4": "I", "u8": "Q"},
}


def packed(numbers, descr="<f4"):
    return struct.pack(f"{descr[0].replace('|', '<')}{len(numbers)}{CODES[descr[1:]]}", *numbers)


def npy_header(text, version=1):
    length = struct.pack("<H" if version == 1 else "<I", len(text) + 1)
    return b"\x93NUMPY" + bytes([version, 0]) + length + text.encode() + b"\n"


def write_npy(path, numbers, shape=None, descr="<f4", fortran=False, version=1):
    """`numbers` are in the order of the file."""
    shape = (len(numbers),) if shape is None else tuple(shape)
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape})
    return write(path, npy_header(header, version) + packed(numbers, descr))


def named(dotted):
    return b"c" + "\n".join(dotted.rsplit(".", 1)).encode() + b"\n"


def pickled(item):
    """Bytes are taken as pickled already."""
    if isinstance(item, int):
        size = item.bit_length() // 8 + 1
        return b"\x8a" + bytes([size]) + item.to_bytes(size, "little", signed=True)
    if isinstance(item, str):
        return b"X" + struct.pack("<I", len(item)) + item.encode()
    return item if isinstance(item, bytes) else b"(" + b"".join(map(pickled, item)) + b"t"


def call(function, *arguments):
    return named(function) + pickled(arguments) + b"R"


def tensor_pickle(shape, stride, offset=0, dtype="FloatStorage"):
    is_typed = dtype.endswith("Storage")
    kind = named(f"torch.{dtype}" if is_typed else "torch.storage.UntypedStorage")
    storage = pickled(("storage", kind, "0", "npu:0", 1)) + b"Q"
    arguments = [storage, offset, shape, stride, b"\x89", call("collections.OrderedDict")]
    if is_typed:
        return call("torch._utils._rebuild_tensor_v2", *arguments)
    return call("torch._utils._rebuild_tensor_v3", *arguments, named(f"torch.{dtype}"))


def write_archive(path, members, compression=zipfile.ZIP_STORED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        for name, member in members.items():
            archive.writestr(f"any name/{name}", member)
    return write(path, content.getvalue())


def pt_members(storage, *layout, **options):
    return {"data.pkl": b"\x80\x02" + tensor_pickle(*layout, **options) + b".", "data/0": storage}


def write_pt(path, storage, *layout, **options):
    return write_archive(path, pt_members(storage, *layout, **options))


def viewed(numbers, shape, stride, offset=0):
    """The elements of a strided view, in row-major order."""
    places = [offset]
    for length, step in zip(shape, stride, strict=True):
        places = [place + i * step for place in places for i in range(length)]
    return [numbers[place] for place in places]


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def metrics(target, golden, is_single=True):
    """The six metrics and the two norms of finite numbers."""
    narrow, epsilon = (single, 2**-23) if is_single else (float, 2**-52)
    pairs = list(zip(target, golden, strict=True))
    nudged = [(narrow(a + epsilon), epsilon) if b == 0 else (a, b) for a, b in pairs]
    errors = [abs(narrow(narrow(a - b) / b)) for a, b in nudged]
    norms = math.hypot(*target), math.hypot(*golden)
    cosine = math.fsum(a * b for a, b in pairs) / math.prod(norms)
    return (
        round(cosine, 6 if cosine > 0.9999 else 12),
        math.dist(target, golden),
        max(abs(a - b) for a, b in pairs),
        max(errors),
        *(sum(error < narrow(limit) for error in errors) / len(errors) for limit in (1e-3, 5e-3)),
        *norms,
    )


def write_safetensors(path, tensors):
    """Each tensor is its dtype, its shape and its bytes."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (dtype, shape, content) in tensors.items():
        ends = [len(data), len(data) + len(content)]
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": ends}
        data += content
    text = json.dumps(header).encode() + b"  "
    return write(path, struct.pack("<Q", len(text)) + text + data)
