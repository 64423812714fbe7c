# The topics between Gazebo and ROS, for ros_gz_bridge or, where that is not installed, nextview_gazebo's relay.
# Each gives its direction, since the bridge's default is both ways.
- topic_name: /clock
  ros_type_name: rosgraph_msgs/msg/Clock
  gz_type_name: gz.msgs.Clock
  direction: GZ_TO_ROS
- topic_name: image_raw
  ros_type_name: sensor_msgs/msg/Image
  gz_type_name: gz.msgs.Image
  direction: GZ_TO_ROS
- topic_name: joint_states
  ros_type_name: sensor_msgs/msg/JointState
  gz_type_name: gz.msgs.Model
  direction: GZ_TO_ROS
- topic_name: joint_trajectory
  ros_type_name: trajectory_msgs/msg/JointTrajectory
  gz_type_name: gz.msgs.JointTrajectory
  direction: ROS_TO_GZ
- topic_name: odom
  ros_type_name: nav_msgs/msg/Odometry
  gz_type_name: gz.msgs.Odometry
  direction: GZ_TO_ROS
- topic_name: cmd_vel
  ros_type_name: geometry_msgs/msg/Twist
  gz_type_name: gz.msgs.Twist
  direction: ROS_TO_GZ
