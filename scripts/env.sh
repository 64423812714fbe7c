# Sourced by the other scripts. Chooses the virtual environment, and says whether ROS 2 comes from the system.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ -z ${NEXTVIEW_ROS:-} ]]; then
  if [[ -n ${ROS_DISTRO:-} && -n ${AMENT_PREFIX_PATH:-} ]]; then NEXTVIEW_ROS=system; else NEXTVIEW_ROS=jazzy; fi
fi
if [[ $NEXTVIEW_ROS == jazzy ]]; then venv=$root/.venv; else venv=$root/.venv-$NEXTVIEW_ROS; fi
venv=${NEXTVIEW_VENV:-$venv}
workspace=$venv/workspace
export NEXTVIEW_ROS NEXTVIEW_VENV=$venv

export PATH=$venv/bin:$PATH
if [[ $NEXTVIEW_ROS != system ]]; then
  export AMENT_PREFIX_PATH=$venv${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH} CMAKE_PREFIX_PATH=$venv
  unset _ROS_WHEELS_BOOTSTRAP_COMPLETE # The wheels then set LD_LIBRARY_PATH for this environment.
fi
