"""Installs the nodes in a colcon workspace."""

from setuptools import find_packages, setup

EXECUTABLES = {
    "camera": "camera.node",
    "features": "features",
    "fusion": "fusion",
    "planner": "planner.node",
    "motion": "motion",
    "graph": "graph",
    "display": "display",
    "loopback": "loopback.node",
    "hand": "hand",
    "recorder": "recorder",
    "player": "player",
    "sandbox": "sandbox",
    "recognize": "tools.recognize",
    "teach": "tools.teach",
    "doctor": "tools.doctor",
    "demo": "tools.demo",
}

setup(
    name="nextview_ros",
    version="0.1.0",
    packages=find_packages(),
    package_data={"": ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/nextview_ros"]),
        ("share/nextview_ros", ["package.xml"]),
    ],
    entry_points={"console_scripts": [f"{name} = nextview_ros.{module}:main" for name, module in EXECUTABLES.items()]},
)
