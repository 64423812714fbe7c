cmake_minimum_required(VERSION 3.20)
project(nextview_bringup NONE)

find_package(ament_cmake REQUIRED)

get_filename_component(root ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)
install(DIRECTORY ${root}/launch ${root}/config DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_package()
