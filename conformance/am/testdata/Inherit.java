import org.apache.hadoop.yarn.api.records.*;

/** Starts a container and dies. The next attempt finds that container and stops it. */
public class Inherit {
  public static void main(String[] args) throws Exception {
    AM am = new AM();
    if (am.inherited.isEmpty()) {
      am.ask(1, 256);
      am.await(() -> !am.granted.isEmpty());
      Container kept = am.granted.get(0);
      am.start(kept, "sleep 3600");
      // Only a container that its node has reported is kept. The heartbeat that brings the end of a
      // later one on the same node reports it for certain.
      Container later;
      do {
        int count = am.granted.size();
        am.ask(1, 256);
        am.await(() -> am.granted.size() > count);
        later = am.granted.get(count);
      } while (!later.getNodeId().equals(kept.getNodeId()));
      am.start(later, "true");
      am.awaitExit(later);
      Runtime.getRuntime().halt(1);
    }
    // Both calls to the node need the NMToken that came with the registration.
    Container container = am.inherited.get(0);
    System.out.println("inherited " + container.getId() + ", " + am.statusOnNode(container).getState());
    am.nodes.stopContainer(container.getId(), container.getNodeId());
    System.out.println("stopped: " + am.awaitExit(container));
    am.finish(FinalApplicationStatus.SUCCEEDED, "");
  }
}
