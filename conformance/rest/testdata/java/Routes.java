import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import javax.ws.rs.HttpMethod;
import javax.ws.rs.Path;
import org.apache.hadoop.yarn.server.resourcemanager.webapp.RMWebServices;

/** Prints each route of Hadoop's ResourceManager as "METHOD path". */
public class Routes {
  public static void main(String[] args) {
    for (Method method : RMWebServices.class.getMethods()) {
      Path path = method.getAnnotation(Path.class);
      for (Annotation annotation : method.getAnnotations()) {
        HttpMethod verb = annotation.annotationType().getAnnotation(HttpMethod.class);
        if (verb != null) {
          System.out.println(verb.value() + " " + (path == null ? "/" : path.value()));
        }
      }
    }
  }
}
