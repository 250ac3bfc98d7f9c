import org.apache.hadoop.yarn.api.records.*;

/** Starts a container and dies. The next attempt finds that container and stops it. */
public class Inherit {
  public static void main(String[] args) throws Exception {
    Master master = new Master();
    if (master.inherited.isEmpty()) {
      master.ask(1, 256);
      master.await(() -> !master.granted.isEmpty());
      Container kept = master.granted.get(0);
      master.start(kept, "sleep 3600");
      // Only a container that its node has reported is kept. The heartbeat that brings the end of a
      // later one on the same node reports it for certain.
      Container later;
      do {
        int count = master.granted.size();
        master.ask(1, 256);
        master.await(() -> master.granted.size() > count);
        later = master.granted.get(count);
      } while (!later.getNodeId().equals(kept.getNodeId()));
      master.start(later, "true");
      master.awaitExit(later);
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
