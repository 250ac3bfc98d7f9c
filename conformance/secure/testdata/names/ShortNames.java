import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.HadoopKerberosName;

/** For each line of mechanism, rules and principal, between tabs, prints Hadoop's short name or "refused". */
public class ShortNames {
  public static void main(String[] args) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      String[] fields = line.split("\t");
      Configuration conf = new Configuration(false);
      conf.set("hadoop.security.auth_to_local.mechanism", fields[0]);
      conf.set("hadoop.security.auth_to_local", fields[1]);
      try {
        HadoopKerberosName.setConfiguration(conf);
        System.out.println(new HadoopKerberosName(fields[2]).getShortName());
      } catch (Exception e) {
        System.out.println("refused");
      }
    }
  }
}
