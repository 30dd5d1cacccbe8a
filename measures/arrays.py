"""Names for the arrays that hold one entry for each row of a batch."""

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.floating]
Mask = NDArray[np.bool_]
Indices = NDArray[np.integer]
Names = NDArray[np.str_]
