# A named array of numbers.

string name
string dtype     # NumPy's name for the element type, with its byte order, such as "<f4"
uint32[] shape
uint8[] data     # the elements, in row-major order
