"""Installs the world, the robots and their nodes in a colcon workspace."""

from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="nextview_gazebo",
    version="0.1.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/nextview_gazebo"]),
        ("share/nextview_gazebo", ["package.xml"]),
        *((f"share/nextview_gazebo/{folder}", list(map(str, Path(folder).iterdir()))) for folder in ("urdf", "worlds")),
    ],
    entry_points={
        "console_scripts": [f"{name} = nextview_gazebo.{name}:main" for name in ("simulator", "relay", "scene", "demo")]
    },
)
