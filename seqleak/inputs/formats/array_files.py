"""The named arrays in a .npy, .npz or HDF5 file, each of which can be read a few items at a time."""

import os
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from seqleak.core.errors import InputError
from seqleak.inputs.files import InputPath


@dataclass(frozen=True)
class Array:
    shape: tuple[int, ...]
    dtype: np.dtype
    slices: Callable[[int, int], Iterator[np.ndarray]]  # along an axis, so many items at a time


def in_memory(values: np.ndarray) -> Array:
    return Array(values.shape, values.dtype, partial(_slices, values))


def numpy_arrays(path: InputPath) -> dict[str, Array]:
    """The one array of a .npy has the name ""."""
    with open(path, "rb") as file:
        if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
            file.seek(0)
            shape, _, dtype = _npy_header(path, file)
            return {"": Array(shape, dtype, partial(_mapped_slices, path, shape))}
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for member in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(member) as packed:
                shape, _, dtype = _npy_header(path, packed)
            arrays[member.removesuffix(".npy")] = Array(shape, dtype, partial(_zipped_slices, path, member))
    return arrays


def hdf5_arrays(path: InputPath) -> dict[str, Array]:
    try:
        import h5py
    except ImportError:
        raise InputError(f"{path} is HDF5, which needs h5py. Install it, or seqleak with its extra `hdf5`.") from None
    arrays = {}

    def visit(name: str, node: Any) -> None:
        if isinstance(node, h5py.Dataset) and node.shape:
            dtype = np.dtype("S") if h5py.check_string_dtype(node.dtype) else node.dtype
            arrays[name] = Array(node.shape, dtype, partial(_hdf5_slices, path, name))

    with h5py.File(os.fspath(path), "r") as file:
        file.visititems(visit)
    return arrays


def _npy_header(path: InputPath, file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, is_fortran, dtype = read(file)
    if dtype.hasobject:
        raise InputError(f"{path} holds pickled objects, which are unsafe to load. Save them with .astype(str).")
    return shape, is_fortran, dtype


def _slices(values: Any, axis: int, items: int) -> Iterator[np.ndarray]:
    for start in range(0, values.shape[axis], items):
        yield values[(slice(None),) * axis + (slice(start, start + items),)]


def _mapped_slices(path: InputPath, shape: tuple[int, ...], axis: int, items: int) -> Iterator[np.ndarray]:
    for start in range(0, shape[axis], items):  # mapped anew each time, so that what was read leaves memory
        yield np.load(os.fspath(path), mmap_mode="r")[(slice(None),) * axis + (slice(start, start + items),)]


def _zipped_slices(path: InputPath, member: str, axis: int, items: int) -> Iterator[np.ndarray]:
    with zipfile.ZipFile(path) as archive, archive.open(member) as file:
        shape, is_fortran, dtype = _npy_header(path, file)
        if is_fortran or axis:  # the values of one item are spread over the whole member
            whole = np.frombuffer(file.read(), dtype).reshape(shape, order="F" if is_fortran else "C")
            yield from _slices(whole, axis, items)
            return
        item_bytes = dtype.itemsize * int(np.prod(shape[1:]))
        for start in range(0, shape[0], items):
            count = min(items, shape[0] - start)
            yield np.frombuffer(file.read(count * item_bytes), dtype).reshape(count, *shape[1:])


def _hdf5_slices(path: InputPath, name: str, axis: int, items: int) -> Iterator[np.ndarray]:
    import h5py

    # The cache holds a row of chunks, which would otherwise be decompressed again for every slice.
    with h5py.File(os.fspath(path), "r", rdcc_nbytes=64 << 20) as file:
        yield from _slices(file[name], axis, items)
