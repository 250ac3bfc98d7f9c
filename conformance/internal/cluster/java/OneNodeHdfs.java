import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** Formats and runs a stock NameNode and DataNode in one JVM, which saves starting two more. */
public class OneNodeHdfs {
  public static void main(String[] args) {
    try {
      DefaultMetricsSystem.setMiniClusterMode(true);
      NameNode.format(new HdfsConfiguration());
      NameNode nameNode = NameNode.createNameNode(args, new HdfsConfiguration());
      DataNode.createDataNode(args, new HdfsConfiguration());
      while (nameNode.isInSafeMode() || nameNode.getNamesystem().getCapacityRemaining() == 0) {
        Thread.sleep(50);
      }
      System.out.println("ready");
      nameNode.join();
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }
}
