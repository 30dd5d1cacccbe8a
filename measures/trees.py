"""Fitted gradient-boosted trees, evaluated through XGBoost's C API.

`import xgboost` also imports scikit-learn, pandas and scipy.stats, which take longer than the rest of an
answer and which only fitting needs. The C API (c_api.h) runs the same code, so it gives the same numbers.
"""

import json
import weakref
from ctypes import CDLL, POINTER, byref, c_char_p, c_float, c_uint64, c_void_p
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from measures.arrays import Values

MARGINS, SHAP_VALUES = 1, 2
"""XGBoost's numbers for these types of prediction."""
EVERY_TREE = {"training": False, "iteration_begin": 0, "iteration_end": 0, "strict_shape": False}
MISSING = {"missing": np.nan}


class Trees:
    """`model` is what `xgboost.Booster.save_raw` returns: binary JSON, which holds no code."""

    def __init__(self, model: bytes | bytearray) -> None:
        self.model, self._booster = bytes(model), c_void_p()
        _call("XGBoosterCreate", None, c_uint64(0), byref(self._booster))
        weakref.finalize(self, _call, "XGBoosterFree", self._booster).atexit = False
        _call("XGBoosterLoadModelFromBuffer", self._booster, self.model, c_uint64(len(model)))
        count, names = c_uint64(), POINTER(c_char_p)()
        _call("XGBoosterGetStrFeatureInfo", self._booster, b"feature_name", byref(count), byref(names))
        self.feature_names: list[str] = [name.decode() for name in names[: count.value]]

    def margins(self, values: Values) -> Values:
        """The uncalibrated log-odds of each row of `values`, whose columns are `feature_names`."""
        values = np.ascontiguousarray(values, dtype=np.float32)
        options = EVERY_TREE | MISSING | {"type": MARGINS, "cache_id": 0}
        return self._predict("XGBoosterPredictFromDense", values.__array_interface__, options, None)

    def shap_values(self, values: Values) -> Values:
        """Each feature's tree SHAP value, and in a last column the bias. A row sums to its margin."""
        values, matrix = np.ascontiguousarray(values, dtype=np.float32), c_void_p()
        _call("XGDMatrixCreateFromDense", values.__array_interface__, MISSING | {"nthread": 0}, byref(matrix))
        try:
            return self._predict("XGBoosterPredictFromDMatrix", matrix, EVERY_TREE | {"type": SHAP_VALUES})
        finally:
            _call("XGDMatrixFree", matrix)

    def _predict(self, function: str, *arguments: object) -> Values:
        shape, dimensions, result = POINTER(c_uint64)(), c_uint64(), POINTER(c_float)()
        _call(function, self._booster, *arguments, byref(shape), byref(dimensions), byref(result))
        # Copied, because XGBoost reuses the buffer for this thread's next prediction.
        return np.ctypeslib.as_array(result, tuple(shape[: dimensions.value])).copy()


def _call(function: str, *arguments: object) -> None:
    """Call a function of the C API, which takes options and array descriptions as JSON."""
    encoded = (json.dumps(value).encode() if isinstance(value, dict) else value for value in arguments)
    if getattr(_library(), function)(*encoded):
        raise RuntimeError(_library().XGBGetLastError().decode())


@cache
def _library() -> CDLL:
    package = find_spec("xgboost")
    paths = [str(path) for path in Path((package and package.origin) or "").parent.glob("lib/*xgboost.*")]
    if not paths:  # Wheels hold the library. Conda and Debian put it elsewhere, and XGBoost knows where.
        from xgboost.libpath import find_lib_path

        paths = find_lib_path()
    library = CDLL(paths[0])
    library.XGBGetLastError.restype = c_char_p
    return library
