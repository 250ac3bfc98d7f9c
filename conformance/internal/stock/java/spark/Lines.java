import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Lines FILE IN OUT waits until FILE exists, and only then starts executors, which copy IN to OUT in capitals. */
public class Lines {
  public static void main(String[] args) throws InterruptedException {
    System.out.println("waiting");
    while (!Files.exists(Path.of(args[0]))) {
      Thread.sleep(100);
    }
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      spark.textFile(args[1], 1).map(String::toUpperCase).saveAsTextFile(args[2]);
    }
  }
}
