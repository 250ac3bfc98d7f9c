import java.security.PrivilegedExceptionAction;
import java.util.concurrent.Callable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.util.ConverterUtils;

/** Takes a ResourceManager's delegation token through its life with stock clients, and prints each outcome. */
public class Delegate {
  static final YarnConfiguration conf = new YarnConfiguration();

  static YarnClient client() {
    YarnClient client = YarnClient.createYarnClient();
    client.init(conf);
    client.start();
    return client;
  }

  static void step(String name, Callable<Object> call) {
    try {
      System.out.println(name + ": " + call.call());
    } catch (Exception refusal) {
      refusal.printStackTrace();
      System.out.println(name + ": refused");
    }
  }

  /** Each call is a new user, and so a new connection. */
  static <T> T holding(Token<?> token, PrivilegedExceptionAction<T> action) throws Exception {
    UserGroupInformation holder = UserGroupInformation.createRemoteUser("somebody");
    holder.addToken(token);
    return holder.doAs(action);
  }

  public static void main(String[] args) throws Exception {
    Text self = new Text(UserGroupInformation.getCurrentUser().getUserName());
    Token<?> token = ConverterUtils.convertFromYarn(client().getRMDelegationToken(self), ClientRMProxy.getRMDelegationTokenService(conf));
    step("owner", () -> token.decodeIdentifier().getUser().getUserName());
    step("use", () -> holding(token, () -> client().getYarnClusterMetrics().getNumNodeManagers()));
    step("get another with it", () -> holding(token, () -> client().getRMDelegationToken(self)));
    step("renew with it", () -> holding(token, () -> token.renew(conf)));
    step("renew", () -> token.renew(conf) > System.currentTimeMillis());
    token.cancel(conf);
    step("use when cancelled", () -> holding(token, () -> client().getYarnClusterMetrics()));
    step("renew when cancelled", () -> token.renew(conf));
    System.exit(0);
  }
}
