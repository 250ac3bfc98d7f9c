import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** Prints "FILE KEY VALUE", URL-encoded, for each key that each given site file sets. */
public class PrintSite {
  public static void main(String[] files) {
    for (String file : files) {
      Configuration withDefaults = new YarnConfiguration(new Configuration(false));
      withDefaults.addResource("core-default.xml");
      withDefaults.addResource("yarn-default.xml");
      withDefaults.addResource(new Path(file));
      Configuration alone = new Configuration(false);
      alone.addResource(new Path(file));
      for (Map.Entry<String, String> entry : alone) {
        String key = entry.getKey();
        System.out.println(encode(file) + " " + encode(key) + " " + encode(withDefaults.get(key)));
      }
    }
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8);
  }
}
