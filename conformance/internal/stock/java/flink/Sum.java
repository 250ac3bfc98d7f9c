import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Adds the numbers from 1 to 1000. */
public class Sum {
  public static void main(String[] args) throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    env.setRuntimeMode(RuntimeExecutionMode.BATCH);
    env.fromSequence(1, 1000).keyBy(n -> 0).reduce((a, b) -> a + b).map(sum -> "sum=" + sum).print();
    env.execute("Sum");
  }
}
