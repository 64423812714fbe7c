"""Recording, reading and replaying bags, with or without a ROS installation."""
