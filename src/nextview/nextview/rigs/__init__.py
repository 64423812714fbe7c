"""The geometry and control of rigs, with no ROS: a `Pilot` makes an episode's moves through one kind of `Driver`."""
