import java.util.Base64;
import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FileDescriptor;

/** Prints a line of base64 for each named generated class: its descriptor, with all that it imports. */
public class Descriptors {
  public static void main(String[] classes) throws Exception {
    for (String name : classes) {
      Set<FileDescriptor> files = new LinkedHashSet<>();
      add(files, (FileDescriptor) Class.forName(name).getMethod("getDescriptor").invoke(null));
      FileDescriptorSet.Builder set = FileDescriptorSet.newBuilder();
      files.forEach(file -> set.addFile(file.toProto()));
      System.out.println(Base64.getEncoder().encodeToString(set.build().toByteArray()));
    }
  }

  private static void add(Set<FileDescriptor> files, FileDescriptor file) {
    file.getDependencies().forEach(imported -> add(files, imported));
    files.add(file);
  }
}
