import org.apache.hadoop.yarn.api.records.*;

/** Asks for four containers and ends each in another way. */
public class RunContainers {
  public static void main(String[] args) throws Exception {
    Master master = new Master();
    master.ask(4, 200);
    master.allocate();
    System.out.println("first reply: " + master.granted.size() + " containers");
    master.await(() -> master.granted.size() >= 4);
    Container succeeds = master.granted.get(0);
    Container fails = master.granted.get(1);
    Container stopped = master.granted.get(2);
    Container released = master.granted.get(3);
    System.out.println("size: " + succeeds.getResource().getMemorySize() + " MB");

    master.start(succeeds, "echo $GREETING from $CONTAINER_ID");
    master.start(fails, "exit 7");
    master.start(stopped, "sleep 3600");
    master.start(released, "sleep 3600");
    System.out.println("succeeds: " + master.awaitExit(succeeds));
    System.out.println("fails: " + master.awaitExit(fails));

    master.await(() -> master.statusOnNode(stopped).getState() == ContainerState.RUNNING);
    master.nodes.stopContainer(stopped.getId(), stopped.getNodeId());
    System.out.println("stopped: " + master.awaitExit(stopped));
    master.rm.releaseAssignedContainer(released.getId());
    System.out.println("released: " + master.awaitExit(released));
    master.finish(FinalApplicationStatus.SUCCEEDED, "all four have ended");
  }
}
