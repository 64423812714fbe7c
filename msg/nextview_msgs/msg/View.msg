# The one frame taken after a move.

std_msgs/Header header    # the frame's own
string episode
uint32 step
MotionResult motion       # the move that led here
sensor_msgs/Image image   # bgr8: on `view` the model's window, 192 to 768 pixels a side; on `frame` the whole frame
bool located              # cut round the goal's region rather than through the model's window
