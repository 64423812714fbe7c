"""With use_sim_time, the nodes receive /clock only while they need the time."""

from harness import wait_for
from nextview_msgs.action import Recognize
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from nextview_ros import topics
from nextview_ros.launcher import NODES, rig_path
from nextview_ros.messages import seconds


def test_an_idle_graph_leaves_the_clock_alone_and_takes_it_up_wherever_it_has_got_to(graph, model_file):
    clock, now = graph.node.create_publisher(Clock, "clock", 10), [1000.0]

    def tick():
        now[0] += 0.02
        clock.publish(Clock(clock=Time(seconds=now[0]).to_msg()))

    def listeners():
        return {each.node_name for each in graph.node.get_subscriptions_info_by_topic(clock.topic_name)}

    graph.node.create_timer(0.02, tick)
    motions, remap = graph.listen(topics.MOTION_RESULT), ["--ros-args", "-r", "/clock:=clock", "--"]
    common = {"rig": rig_path("loopback"), "use_sim_time": True}
    graph.start("graph", common | {"model": model_file, "lag": 0, "peer_timeout": 15}, arguments=remap)
    graph.start("display", {"use_sim_time": True}, arguments=remap)
    graph.start("loopback", common | {"object": "lamp"}, arguments=remap)
    graph.wait_alive(*NODES, "display")
    wait_for(lambda: graph.node.count_publishers("image_raw"))
    for start in (2000.0, 5.0):  # The second is a simulator's reset.
        wait_for(lambda: listeners() == {"loopback"}, "the nodes to leave /clock", timeout=20)
        graph.node.executor.create_task(now.__setitem__, 0, start)
        wait_for(lambda: 0.5 < now[0] - start < 100)  # noqa: B023
        assert graph.client.send(Recognize).result().estimate.name == "lamp"
        assert start < seconds(motions[-1].header) <= now[0]
