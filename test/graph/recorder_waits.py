"""Waiting on the recorder node."""

from harness import wait_for

from nextview.bags.reader import Bag


def wait_for_recorder(graph, label="recorder"):
    wait_for(lambda: "recording to" in graph.log(label), "the recorder to start")
    heard = graph.node.get_subscriptions_info_by_topic
    wait_for(lambda: any(info.node_name == "recorder" for info in heard(f"{graph.namespace}/frame")), "discovery")


def wait_until_saved(graph, path, episodes):
    """Until the bag, which is still being written, holds the results of so many episodes."""

    def saved():
        with Bag(path) as bag:
            messages = bag.messages([f"{graph.namespace}/episode"])
            return sum(message.state == message.FINISHED for _, _, message in messages) == episodes

    wait_for(saved, "the recorder to save")
