"""Lists, submits and kills through yarn-api-client, and prints what it saw as JSON."""
import json
import sys
import time

from yarn_api_client import ResourceManager
from yarn_api_client.auth import SimpleAuth


def submit(rm, name, command):
    app = rm.cluster_new_application().data["application-id"]
    rm.cluster_submit_application({
        "application-id": app,
        "application-name": name,
        "application-type": "SHELL",
        "application-tags": {"tag": ["python"]},
        "max-app-attempts": 1,
        "resource": {"memory": 256, "vCores": 1},
        "am-container-spec": {
            "commands": {"command": command},
            "environment": {"entry": [{"key": "GREETING", "value": "hello from python"}]},
        },
    })
    return app


anonymous = ResourceManager([sys.argv[1]])
bob = ResourceManager([sys.argv[1]], auth=SimpleAuth("bob"))
bob.cluster_information()  # SimpleAuth signs in with a GET of the first address that it is used on.
first = submit(bob, "greeter", "echo $GREETING > <LOG_DIR>/stdout")
while anonymous.cluster_application_state(first).data["state"] == "ACCEPTED":
    time.sleep(0.1)

alice = ResourceManager([sys.argv[1]], auth=SimpleAuth("alice"))
alice.cluster_information()
second = submit(alice, "sleeper", "sleep 600")
waiting = alice.cluster_applications(states=["ACCEPTED"], application_tags=["python"]).data["apps"]["app"]
alice.cluster_application_kill(second)

print(json.dumps({
    "first": first,
    "waiting": [[app["name"], app["user"]] for app in waiting],
    "all": [[app["name"], app["user"], app["state"]] for app in anonymous.cluster_applications().data["apps"]["app"]],
    "nodes": len(anonymous.cluster_nodes(states=["RUNNING"]).data["nodes"]["node"]),
    "queue": anonymous.cluster_scheduler().data["scheduler"]["schedulerInfo"]["rootQueue"]["queueName"],
}))
