import org.apache.hadoop.yarn.api.records.*;

/** Fail N STATUS exits with code 3 on the first N attempts. A later one finishes with that status. */
public class Fail {
  public static void main(String[] args) throws Exception {
    int attempt = ContainerId.fromString(System.getenv("CONTAINER_ID")).getApplicationAttemptId().getAttemptId();
    AM am = new AM();
    System.out.println("attempt " + attempt);
    if (attempt <= Integer.parseInt(args[0])) {
      System.err.println("last words of attempt " + attempt);
      System.exit(3);
    }
    am.finish(FinalApplicationStatus.valueOf(args[1]), "verdict of attempt " + attempt);
  }
}
