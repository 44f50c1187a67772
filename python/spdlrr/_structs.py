"""The structs of spdlrr.h, field for field."""

from ctypes import POINTER, Structure, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p

from numpy.typing import ArrayLike

from ._library import InputError, doubles


class Points(Structure):
    _fields_ = [("count", c_size_t), ("dimension", c_size_t), ("matrices", c_void_p)]


class PointSet(Structure):
    _fields_ = [
        ("points", Points),
        ("labels", POINTER(c_char_p)),
        ("ids", c_void_p),
        ("frames", c_void_p),
        ("times", c_void_p),
        ("sources", POINTER(c_char_p)),
        ("warnings", POINTER(c_char_p)),
    ]


class Image(Structure):
    _fields_ = [
        ("height", c_size_t),
        ("width", c_size_t),
        ("channels", c_size_t),
        ("type", c_int),
        ("bgr", c_bool),
        ("pixels", c_void_p),
    ]


class Descriptor(Structure):
    _fields_ = [("kind", c_char_p), ("block", c_size_t), ("uncentred", c_bool), ("area", c_size_t)]


class ReadSettings(Structure):
    _fields_ = [
        ("descriptor", Descriptor),
        ("variable", c_char_p),
        ("label_variable", c_char_p),
        ("labels_from", c_char_p),
        ("layout", c_char_p),
        ("channels", c_char_p),
        ("window", c_size_t),
        ("hop", c_size_t),
        ("shrinkage", c_double),
        ("skip_invalid", c_bool),
    ]


class Settings(Structure):
    _fields_ = [
        ("lam", c_double),
        ("tolerance", c_double),
        ("dictionary", c_size_t),
        ("keep", c_int),
    ]


class ModelInfo(Structure):
    _fields_ = [
        ("dimension", c_size_t),
        ("atoms", c_size_t),
        ("rank", c_size_t),
        ("passes", c_size_t),
        ("lam", c_double),
        ("objective", c_double),
        ("gap", c_double),
        ("converged", c_bool),
        ("ids", c_void_p),
        ("codes", c_void_p),
    ]


class Samples(Structure):
    _fields_ = [("count", c_size_t), ("length", c_size_t), ("points", c_bool), ("values", c_void_p)]


class LatentSettings(Structure):
    _fields_ = [
        ("model", c_int),
        ("whole_samples", c_bool),
        ("lam", c_double),
        ("tolerance", c_double),
        ("beta", c_double),
        ("gamma", c_double),
        ("neighbours", c_size_t),
    ]


class Map(Structure):
    _fields_ = [
        ("length", c_size_t),
        ("rank", c_size_t),
        ("first", c_void_p),
        ("second", c_void_p),
        ("dimension", c_size_t),
        ("base", c_void_p),
    ]


class Parts(Structure):
    _fields_ = [
        ("principal", c_void_p),
        ("salient", c_void_p),
        ("errors", c_void_p),
        ("rank", c_size_t),
        ("codes", c_void_p),
        ("map", Map),
        ("lam", c_double),
        ("objective", c_double),
        ("gap", c_double),
        ("converged", c_bool),
    ]


class Connection(Structure):
    _fields_ = [("key", c_char_p), ("server_key", c_char_p), ("wait", c_double)]


class Message(Structure):
    _fields_ = [("header", c_char_p), ("payload", c_void_p), ("size", c_size_t)]


def points_of(matrices: ArrayLike) -> Points:
    """The struct keeps the array that it points to alive."""
    array = doubles(matrices)
    if array.ndim != 3 or array.shape[1] != array.shape[2]:
        raise InputError(f"the matrices must have the shape (n, d, d), not {array.shape}")
    points = Points(len(array), array.shape[1], array.ctypes.data)
    points.array = array
    return points


def samples_of(values: ArrayLike) -> Samples:
    array = doubles(values)
    if array.ndim != 2 and (array.ndim != 3 or array.shape[1] != array.shape[2]):
        raise InputError(f"the samples must have the shape (n, m) or (n, d, d), not {array.shape}")
    samples = Samples(len(array), array.shape[1], array.ndim == 3, array.ctypes.data)
    samples.array = array
    return samples
