"""gazebo.launch.py brings up a robot that answers a goal, and ends in good order."""

import unittest

import pytest
from launched import description

from nextview.errors import InputError
from nextview_gazebo.session import is_right, keep_gazebo_local, wait_for_picture
from nextview_gazebo.world import bridge
from nextview_ros.client import Client

launch_testing = pytest.importorskip("launch_testing")
try:
    bridge()
except InputError as error:
    pytest.skip(str(error), allow_module_level=True)


@pytest.mark.launch_test
def generate_test_description():
    keep_gazebo_local()
    return description("gazebo", robot="base", toy="lamp", namespace="simulated")


class WhileRunning(unittest.TestCase):
    def test_the_toy_is_named(self):
        with Client("simulated", connect_timeout=300, peer_timeout=20) as client:
            client.connect()
            wait_for_picture(client.node)
            estimate = client.recognize()
        assert is_right(estimate, "lamp"), estimate


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_all_ended_well(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
