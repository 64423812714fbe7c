# A node's sign of life, and any fault that it has met in an episode.

std_msgs/Header header
string node       # camera, features, fusion, planner or motion
string instance   # new at each start of the node
string episode    # the episode that the node takes to be running; empty for none
Error error
