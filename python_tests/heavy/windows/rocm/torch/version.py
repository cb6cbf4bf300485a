__version__ = "2.9.0+rocmsdk20251116"
cuda = None
hip = "7.1.52802"
xpu = None
