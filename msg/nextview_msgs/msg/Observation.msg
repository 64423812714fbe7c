# The descriptors of one view. They do not depend on the belief.

std_msgs/Header header    # the frame's own
string episode
uint32 step
MotionResult motion       # the move that led here
Tensor[] descriptors      # named "<feature>/<array>"
