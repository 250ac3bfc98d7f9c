import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Hold TASKS FILE keeps that many tasks running until the file exists. Each prints "holding" first. */
public class Hold {
  public static void main(String[] args) {
    int count = Integer.parseInt(args[0]);
    String release = args[1];
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      List<Integer> tasks = IntStream.range(0, count).boxed().toList();
      long finished = spark.parallelize(tasks, count).map(task -> {
        System.out.println("holding");
        while (!Files.exists(Path.of(release))) {
          Thread.sleep(100);
        }
        return task;
      }).count();
      System.out.println(finished + " tasks finished");
    }
  }
}
