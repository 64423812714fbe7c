# The move that the planner asks for, before any limit is applied. Step 0 is a zero move.

std_msgs/Header header
string episode
uint32 step
float64 azimuth     # rad, relative; counter-clockwise round the object seen from above
float64 elevation   # rad, relative; upwards
