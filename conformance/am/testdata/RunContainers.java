import org.apache.hadoop.yarn.api.records.*;

/** Asks for four containers and ends each in another way. */
public class RunContainers {
  public static void main(String[] args) throws Exception {
    AM am = new AM();
    am.ask(4, 200);
    am.allocate();
    System.out.println("first reply: " + am.granted.size() + " containers");
    am.await(() -> am.granted.size() >= 4);
    Container succeeds = am.granted.get(0);
    Container fails = am.granted.get(1);
    Container stopped = am.granted.get(2);
    Container released = am.granted.get(3);
    System.out.println("size: " + succeeds.getResource().getMemorySize() + " MB");

    am.start(succeeds, "echo $GREETING from $CONTAINER_ID");
    am.start(fails, "exit 7");
    am.start(stopped, "sleep 3600");
    am.start(released, "sleep 3600");
    System.out.println("succeeds: " + am.awaitExit(succeeds));
    System.out.println("fails: " + am.awaitExit(fails));

    am.await(() -> am.statusOnNode(stopped).getState() == ContainerState.RUNNING);
    am.nodes.stopContainer(stopped.getId(), stopped.getNodeId());
    System.out.println("stopped: " + am.awaitExit(stopped));
    am.rm.releaseAssignedContainer(released.getId());
    System.out.println("released: " + am.awaitExit(released));
    am.finish(FinalApplicationStatus.SUCCEEDED, "all four have ended");
  }
}
