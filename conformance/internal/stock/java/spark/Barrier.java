import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Function1;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/** Barrier TASKS runs a barrier stage, which starts only when all its tasks can run at once. */
public class Barrier {
  public static void main(String[] args) {
    int count = Integer.parseInt(args[0]);
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      List<Integer> tasks = IntStream.range(0, count).boxed().toList();
      long met = spark.parallelize(tasks, count).rdd().barrier()
          .mapPartitions(new Meet(), false, ClassTag.apply(Integer.class)).count();
      System.out.println(met + " tasks met at the barrier");
    }
  }

  private static class Meet implements Function1<Iterator<Integer>, Iterator<Integer>>, Serializable {
    @Override
    public Iterator<Integer> apply(Iterator<Integer> tasks) {
      BarrierTaskContext.get().barrier();
      return tasks;
    }
  }
}
