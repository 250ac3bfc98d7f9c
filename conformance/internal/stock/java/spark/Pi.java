import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Integrates 4 / (1 + x * x) from 0 to 1 on the executors, so the answer is always 3.141593. */
public class Pi {
  private static final int SLICES = 8;
  private static final int STEPS = 100_000;

  public static void main(String[] args) {
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      List<Integer> slices = IntStream.range(0, SLICES).boxed().toList();
      double pi = spark.parallelize(slices, SLICES).map(Pi::area).reduce(Double::sum);
      System.out.printf(java.util.Locale.ROOT, "Pi is roughly %.6f%n", pi);
    }
  }

  private static double area(int slice) {
    double width = 1.0 / SLICES / STEPS;
    double area = 0;
    for (int step = slice * STEPS; step < (slice + 1) * STEPS; step++) {
      double x = (step + 0.5) * width;
      area += width * 4 / (1 + x * x);
    }
    return area;
  }
}
