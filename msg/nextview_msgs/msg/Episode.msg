# The goal being served, and how it ended. The planner publishes it, latched, at each change of state.

uint8 IDLE=0
uint8 RUNNING=1
uint8 FINISHED=2
uint8 FAILED=3

std_msgs/Header header
string id
uint8 state
bool teaching                       # a Teach goal: frames are saved, and nothing is described or fused
string model                        # the hash of the planner's model
string model_path
string mover                        # the instance of the motion node that may move; no other does
string settings                     # JSON: the planner's parameters with the goal's choices applied; angles in rad
float64[5] framing                  # the model's window: x, y, side (1 is a frame's shorter side), fill, pixels
geometry_msgs/PointStamped centre   # m: the object's centre; an empty frame_id leaves it to the rig's file
sensor_msgs/RegionOfInterest roi    # px: where the object is in every frame; zero width for the model's window
string truth                        # the object's real name, where the goal gives it

Estimate estimate                   # the result, once the state is FINISHED or FAILED
Error error
