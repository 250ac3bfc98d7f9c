import java.io.File;
import org.apache.hadoop.yarn.api.records.*;

/** Resize DIR grows a running container, then shrinks it. After each step it waits for a file in DIR. */
public class Resize {
  public static void main(String[] args) throws Exception {
    Master master = new Master();
    master.ask(1, 512);
    master.await(() -> !master.granted.isEmpty());
    Container first = master.granted.get(0);
    master.start(first, "sleep 3600");
    master.await(() -> new File(args[0], "started").exists());

    Container grown = resize(master, first, ContainerUpdateType.INCREASE_RESOURCE, 1024);
    master.await(() -> new File(args[0], "grown").exists());
    Container shrunk = resize(master, grown, ContainerUpdateType.DECREASE_RESOURCE, 256);
    master.await(() -> new File(args[0], "shrunk").exists());

    request(master, first, ContainerUpdateType.INCREASE_RESOURCE, 768);
    master.await(() -> !master.updateErrors.isEmpty());
    System.out.println("with an old version: " + master.updateErrors.get(0).getReason());
    System.out.println("still " + master.statusOnNode(shrunk).getState());
    master.finish(FinalApplicationStatus.SUCCEEDED, "");
  }

  private static Container resize(Master master, Container container, ContainerUpdateType type, int memory) throws Exception {
    request(master, container, type, memory);
    master.await(() -> !master.updated.isEmpty());
    UpdatedContainer update = master.updated.remove(0);
    Container resized = update.getContainer();
    if (type == ContainerUpdateType.INCREASE_RESOURCE) { // Of a decrease, the ResourceManager tells the node.
      master.nodes.updateContainerResource(resized);
    }
    master.await(() -> master.statusOnNode(resized).getCapability().getMemorySize() == memory);
    System.out.printf("%s: %d MB, version %d%n",
        update.getUpdateType(), resized.getResource().getMemorySize(), resized.getVersion());
    return resized;
  }

  private static void request(Master master, Container container, ContainerUpdateType type, int memory) {
    master.rm.requestContainerUpdate(container, UpdateContainerRequest.newInstance(
        container.getVersion(), container.getId(), type, Resource.newInstance(memory, 1), null));
  }
}
