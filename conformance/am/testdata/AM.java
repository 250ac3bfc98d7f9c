import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.AMRMClient.ContainerRequest;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** A registered ApplicationMaster that keeps what the ResourceManager tells it. */
class AM {
  final AMRMClient<ContainerRequest> rm = AMRMClient.createAMRMClient();
  final NMClient nodes = NMClient.createNMClient();
  final List<Container> inherited;
  final List<Container> granted = new ArrayList<>();
  final List<UpdatedContainer> updated = new ArrayList<>();
  final List<UpdateContainerError> updateErrors = new ArrayList<>();
  private final List<ContainerRequest> asks = new ArrayList<>();
  private final Map<ContainerId, ContainerStatus> completed = new HashMap<>();

  AM() throws Exception {
    YarnConfiguration conf = new YarnConfiguration();
    rm.init(conf);
    rm.start();
    nodes.init(conf);
    nodes.start();
    inherited = rm.registerApplicationMaster("", -1, "").getContainersFromPreviousAttempts();
  }

  void ask(int count, int memory) {
    for (int i = 0; i < count; i++) {
      ContainerRequest ask = new ContainerRequest(Resource.newInstance(memory, 1), null, null, Priority.newInstance(1));
      asks.add(ask);
      rm.addContainerRequest(ask);
    }
  }

  void allocate() throws Exception {
    AllocateResponse reply = rm.allocate(0.5f);
    for (Container container : reply.getAllocatedContainers()) {
      granted.add(container);
      if (!asks.isEmpty()) {
        rm.removeContainerRequest(asks.remove(0));
      }
    }
    reply.getCompletedContainersStatuses().forEach(status -> completed.put(status.getContainerId(), status));
    updated.addAll(reply.getUpdatedContainers());
    updateErrors.addAll(reply.getUpdateErrors());
  }

  /** Keeps calling allocate until the condition holds. */
  void await(Callable<Boolean> done) throws Exception {
    while (!done.call()) {
      allocate();
      Thread.sleep(50);
    }
  }

  int awaitExit(Container container) throws Exception {
    await(() -> completed.containsKey(container.getId()));
    return completed.get(container.getId()).getExitStatus();
  }

  void start(Container container, String command) throws Exception {
    List<String> commands = List.of("(" + command + ") 1><LOG_DIR>/output 2>&1");
    nodes.startContainer(container,
        ContainerLaunchContext.newInstance(Map.of(), Map.of("GREETING", "hello"), commands, null, null, null));
  }

  ContainerStatus statusOnNode(Container container) throws Exception {
    return nodes.getContainerStatus(container.getId(), container.getNodeId());
  }

  void finish(FinalApplicationStatus status, String diagnostics) throws Exception {
    rm.unregisterApplicationMaster(status, diagnostics, null);
    System.exit(0);
  }
}
