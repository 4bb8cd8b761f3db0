"""The neural engine: a segmentation network finds lines and a CTC network reads them."""

import sys

# Importing OpenVINO imports its model converter, which sends a usage event. A None entry makes that import fail.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
