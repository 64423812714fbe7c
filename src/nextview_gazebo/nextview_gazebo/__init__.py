"""Two robots and the toy figures in Gazebo."""
