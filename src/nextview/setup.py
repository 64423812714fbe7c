"""Installs the core in a colcon workspace. Without ROS, pip installs it from the repository's pyproject.toml."""

from setuptools import find_packages, setup

setup(
    name="nextview",
    version="0.1.0",
    packages=find_packages(),
    package_data={"": ["py.typed", "*.html", "*.json"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/nextview"]),
        ("share/nextview", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["nextview = nextview.cli.main:main"]},
)
