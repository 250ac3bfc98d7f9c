import org.apache.hadoop.yarn.api.records.*;

/** Starts a container and dies. The next attempt finds that container and stops it. */
public class Inherit {
  public static void main(String[] args) throws Exception {
    Master master = new Master();
    if (master.inherited.isEmpty()) {
      master.ask(1, 256);
      master.await(() -> !master.granted.isEmpty());
      master.start(master.granted.get(0), "sleep 3600");
      master.await(() -> master.statusOnNode(master.granted.get(0)).getState() == ContainerState.RUNNING);
      Runtime.getRuntime().halt(1);
    }
    // Both calls to the node need the NMToken that came with the registration.
    Container container = master.inherited.get(0);
    System.out.println("inherited " + container.getId() + ", " + master.statusOnNode(container).getState());
    master.nodes.stopContainer(container.getId(), container.getNodeId());
    System.out.println("stopped: " + master.awaitExit(container));
    master.finish(FinalApplicationStatus.SUCCEEDED, "");
  }
}
