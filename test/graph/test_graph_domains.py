import os
import subprocess
import sys

from nextview_ros.launcher import keep_local

SAME_FIRST_CHOICE = """
import os
from nextview_ros.launcher import keep_local
os.getpid = os.getppid
keep_local()
print(os.environ["ROS_DOMAIN_ID"])
"""


def test_a_process_keeps_its_domain_and_no_other_takes_it():
    ours = os.environ["ROS_DOMAIN_ID"]
    keep_local()
    assert os.environ["ROS_DOMAIN_ID"] == ours
    assert int(subprocess.check_output([sys.executable, "-c", SAME_FIRST_CHOICE])) != int(ours)
