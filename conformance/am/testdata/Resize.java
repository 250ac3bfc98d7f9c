import java.io.File;
import org.apache.hadoop.yarn.api.records.*;

/** Resize DIR grows a running container, then shrinks it. After each step it waits for a file in DIR. */
public class Resize {
  public static void main(String[] args) throws Exception {
    AM am = new AM();
    am.ask(1, 512);
    am.await(() -> !am.granted.isEmpty());
    Container first = am.granted.get(0);
    am.start(first, "sleep 3600");
    am.await(() -> new File(args[0], "started").exists());

    Container grown = resize(am, first, ContainerUpdateType.INCREASE_RESOURCE, 1024);
    am.await(() -> new File(args[0], "grown").exists());
    Container shrunk = resize(am, grown, ContainerUpdateType.DECREASE_RESOURCE, 256);
    am.await(() -> new File(args[0], "shrunk").exists());

    request(am, first, ContainerUpdateType.INCREASE_RESOURCE, 768);
    am.await(() -> !am.updateErrors.isEmpty());
    System.out.println("with an old version: " + am.updateErrors.get(0).getReason());
    System.out.println("still " + am.statusOnNode(shrunk).getState());
    am.finish(FinalApplicationStatus.SUCCEEDED, "");
  }

  private static Container resize(AM am, Container container, ContainerUpdateType type, int memory) throws Exception {
    request(am, container, type, memory);
    am.await(() -> !am.updated.isEmpty());
    UpdatedContainer update = am.updated.remove(0);
    Container resized = update.getContainer();
    if (type == ContainerUpdateType.INCREASE_RESOURCE) { // Of a decrease, the ResourceManager tells the node.
      am.nodes.updateContainerResource(resized);
    }
    am.await(() -> am.statusOnNode(resized).getCapability().getMemorySize() == memory);
    System.out.printf("%s: %d MB, version %d%n",
        update.getUpdateType(), resized.getResource().getMemorySize(), resized.getVersion());
    return resized;
  }

  private static void request(AM am, Container container, ContainerUpdateType type, int memory) {
    am.rm.requestContainerUpdate(container, UpdateContainerRequest.newInstance(
        container.getVersion(), container.getId(), type, Resource.newInstance(memory, 1), null));
  }
}
