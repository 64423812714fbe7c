# What the filter believes after a view. The pose is the camera's, in the frame of the likeliest object.

std_msgs/Header header      # the frame's own
string episode
uint32 step
MotionResult motion         # the move that led here

string[] names              # the taught objects
float64[] probabilities     # one for each name; with `unknown` they sum to 1
float64 unknown             # the probability that it is none of them
float64 entropy             # nats, of the object's identity
float64 azimuth             # rad
float64 elevation           # rad
float64 azimuth_spread      # rad, root mean square
float64 elevation_spread    # rad, root mean square

# What the planner needs. `grid` is the probability of each (object, elevation, azimuth) for the at most 16 likeliest
# `grid_objects`, at `grid_elevations` (rad) and 72 azimuths from 0. `path` is each view's (pan, rise) from the first (rad).
Tensor[] arrays
float32[] particles         # at most 2,000 of (object index, azimuth in rad, elevation in rad, weight), for display
