"""Runs an export through the C++ loader and session that TF Serving is built on.

It imports neither TensorFlow nor this project, so nothing that Python registers can help the
export. Use it in a process that has not imported TensorFlow; it needs the Linux wheel.

    echo '[{"inputs": {"text": ["Hi"], "speaker": ["A"], "history": [""]}}]' |
        python tests/cpp_loader.py exports/acts/1 [--text_ops]

The script reads a list of requests in the REST API's columnar form, where `{"b64": ...}` stands
for raw bytes, and prints a list of `{"outputs": ...}` or `{"error": ...}`.
"""

import argparse
import base64
import ctypes
import functools
import importlib.util
import json
import math
import sys
import weakref
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

_STRING, _STRING_BYTES = 7, 24  # TF_STRING, and the size of a TF_TString
_NUMBERS = {1: ctypes.c_float, 3: ctypes.c_int32, 9: c_int64, 10: ctypes.c_bool}
_PORTS = (c_void_p, c_void_p, c_int)  # the ports, their tensors, and how many
# The result's type, then the arguments'. Undeclared, ctypes would cut pointers to 32 bits.
_FUNCTIONS = {
    "TF_NewStatus": [c_void_p],
    "TF_DeleteStatus": [None, c_void_p],
    "TF_GetCode": [c_int, c_void_p],
    "TF_Message": [c_char_p, c_void_p],
    "TF_NewGraph": [c_void_p],
    "TF_NewBuffer": [c_void_p],
    "TF_NewSessionOptions": [c_void_p],
    "TF_LoadLibrary": [c_void_p, c_char_p, c_void_p],
    "TF_LoadSessionFromSavedModel": [c_void_p, *[c_void_p] * 4, c_int, *[c_void_p] * 3],
    "TF_GraphOperationByName": [c_void_p, c_void_p, c_char_p],
    "TF_SessionRun": [None, *[c_void_p] * 2, *_PORTS, *_PORTS, c_void_p, c_int, *[c_void_p] * 2],
    "TF_AllocateTensor": [c_void_p, c_int, c_void_p, c_int, c_size_t],
    "TF_DeleteTensor": [None, c_void_p],
    "TF_TensorData": [c_void_p, c_void_p],
    "TF_TensorType": [c_int, c_void_p],
    "TF_NumDims": [c_int, c_void_p],
    "TF_Dim": [c_int64, c_void_p, c_int],
    "TF_StringInit": [None, c_void_p],
    "TF_StringCopy": [None, c_void_p, c_char_p, c_size_t],
    "TF_StringDealloc": [None, c_void_p],
    "TF_StringGetDataPointer": [c_void_p, c_void_p],
    "TF_StringGetSize": [c_size_t, c_void_p],
}


class GraphError(Exception):
    """A load or a request failed, with the message that the server would pass on."""


class _Port(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


class _Buffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("length", c_size_t))


class Model:
    """One version folder, loaded after the op `libraries`. Threads may share it."""

    def __init__(self, path, libraries=()):
        api = _api()
        for library in libraries:
            _checked(api.TF_LoadLibrary, bytes(Path(library)))
        self._graph, meta_graph = api.TF_NewGraph(), api.TF_NewBuffer()
        self._session = _checked(
            api.TF_LoadSessionFromSavedModel,
            *(api.TF_NewSessionOptions(), None, bytes(Path(path)), (c_char_p * 1)(b"serve"), 1),
            *(self._graph, meta_graph),
        )
        buffer = _Buffer.from_address(meta_graph)
        self._signatures = _map(ctypes.string_at(buffer.data, buffer.length), 5)

    def run(self, inputs, signature="serving_default"):
        """Returns each output as nested lists, given lists of `str` or `bytes`."""
        return self.prepare(inputs, signature)(read=True)

    def prepare(self, inputs, signature="serving_default"):
        """Returns a function that only runs the session and frees the outputs, for timing."""
        api = _api()
        input_names, feeds = self._ports(signature, 1)
        output_names, fetches = self._ports(signature, 2)
        values = (c_void_p * len(feeds))(*[_string_tensor(inputs[name]) for name in input_names])

        def request(read=False):
            results = (c_void_p * len(fetches))()
            _checked(
                api.TF_SessionRun,
                *(self._session, None, feeds, values, len(feeds)),
                *(fetches, results, len(fetches), None, 0, None),
            )
            outputs = dict(zip(output_names, map(_read, results), strict=True)) if read else None
            for tensor in results:
                api.TF_DeleteTensor(tensor)
            return outputs

        weakref.finalize(request, _free_inputs, values)
        return request

    def _ports(self, signature, field):
        """Returns the names and graph ports of a SignatureDef's inputs (1) or outputs (2)."""
        tensors = _map(self._signatures[signature], field)
        ports = (_Port * len(tensors))()
        for port, tensor in zip(ports, tensors.values(), strict=True):
            name, index = _fields(tensor, 1)[0].split(b":")
            port.operation = _api().TF_GraphOperationByName(self._graph, name)
            port.index = int(index)
        return list(tensors), ports


def text_libraries():
    """Returns TF Text's op libraries, which the stock server has built in."""
    return sorted((_package("tensorflow_text") / "python" / "ops").glob("_*.so"))


def _package(name):
    return Path(importlib.util.find_spec(name).origin).parent


@functools.cache
def _api():
    folder = _package("tensorflow")
    framework = ctypes.CDLL(str(folder / "libtensorflow_framework.so.2"), ctypes.RTLD_GLOBAL)
    api = ctypes.CDLL(str(folder / "libtensorflow_cc.so.2"), ctypes.RTLD_GLOBAL)
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(api, name)
        function.restype, function.argtypes = result, arguments
    # The server starts with XLA switched off. The symbol is C++, so a release may rename it.
    for library in (api, framework):
        getattr(library, "_ZN10tensorflow21DisableXlaCompilationEv", lambda: None)()
    return api


def _checked(function, *arguments):
    api = _api()
    status = api.TF_NewStatus()
    try:
        result = function(*arguments, status)
        if api.TF_GetCode(status):
            raise GraphError(api.TF_Message(status).decode(errors="replace"))
        return result
    finally:
        api.TF_DeleteStatus(status)


def _string_tensor(values):
    """The shape is that of the nesting, whatever the signature says, as on the server."""
    api, shape, values = _api(), [], [values]
    while values and isinstance(values[0], list | tuple):
        shape.append(len(values[0]))
        values = [value for row in values for value in row]
    dimensions = (c_int64 * len(shape))(*shape)
    tensor = api.TF_AllocateTensor(_STRING, dimensions, len(shape), len(values) * _STRING_BYTES)
    for cell, value in zip(_string_cells(tensor), values, strict=True):
        encoded = value.encode() if isinstance(value, str) else value
        api.TF_StringInit(cell)
        api.TF_StringCopy(cell, encoded, len(encoded))
    return tensor


def _free_inputs(tensors):
    for tensor in tensors:
        for cell in _string_cells(tensor):
            _api().TF_StringDealloc(cell)
        _api().TF_DeleteTensor(tensor)


def _shape(tensor):
    return [_api().TF_Dim(tensor, axis) for axis in range(_api().TF_NumDims(tensor))]


def _string_cells(tensor):
    start = _api().TF_TensorData(tensor) or 0
    return range(start, start + math.prod(_shape(tensor)) * _STRING_BYTES, _STRING_BYTES)


def _read(tensor):
    api, shape = _api(), _shape(tensor)
    if (kind := api.TF_TensorType(tensor)) == _STRING:
        values = [
            ctypes.string_at(api.TF_StringGetDataPointer(cell), api.TF_StringGetSize(cell)).decode()
            for cell in _string_cells(tensor)
        ]
    else:
        array = _NUMBERS[kind] * math.prod(shape)
        values = array.from_address(api.TF_TensorData(tensor) or 0)[:]
    return _nested(values, shape)


def _nested(values, shape):
    if len(shape) < 2:
        return values if shape else values[0]
    size = math.prod(shape[1:])
    return [_nested(values[row * size : (row + 1) * size], shape[1:]) for row in range(shape[0])]


def _map(message, number):
    """Returns a protobuf map from names to messages. TensorFlow's classes would import it."""
    entries = _fields(message, number)
    return {_fields(entry, 1)[0].decode(): _fields(entry, 2)[0] for entry in entries}


def _fields(message, number):
    """Returns a field's payloads, from a message of only varints and length-delimited fields."""
    payloads, at = [], 0
    while at < len(message):
        key, at = _varint(message, at)
        size, at = _varint(message, at)
        if key & 7 == 2:
            if key >> 3 == number:
                payloads.append(message[at : at + size])
            at += size
    return payloads


def _varint(message, at):
    value = shift = 0
    while True:
        value |= (message[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if message[at - 1] < 0x80:
            return value, at


def _answer(model, request):
    signature = request.get("signature_name", "serving_default")
    try:
        return {"outputs": model.run(request["inputs"], signature)}
    except GraphError as error:
        return {"error": str(error)}


def _raw_bytes(record):
    return base64.b64decode(record["b64"]) if list(record) == ["b64"] else record


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("version", help="an export's version folder")
    parser.add_argument("--text_ops", action="store_true", help="load TF Text, for the encoder")
    arguments = parser.parse_args()
    model = Model(arguments.version, text_libraries() if arguments.text_ops else ())
    requests = json.load(sys.stdin.buffer, object_hook=_raw_bytes)
    print(json.dumps([_answer(model, request) for request in requests]))
    assert not {"tensorflow", "keras", "dstc5_slu"} & sys.modules.keys()


if __name__ == "__main__":
    main()
