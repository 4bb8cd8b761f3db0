"""The neural engine: a segmentation network finds lines and a CTC network reads them."""
